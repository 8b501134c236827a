#pragma once

// The C interface of the optional module that runs NVIDIA's libraries beside cvocl's kernels.
// scripts/benchmark builds it with nvcc. Each function returns null, or a message that lasts until the next
// call.

extern "C" {

enum { kCvoclCudaInterface = 1 };

/// Holds one piece of work at a time, which a `prepare` replaces.
struct CvoclCuda {
  int interface;
  /// Chooses the CUDA device of this name.
  const char* (*open)(const char* device_name);
  /// Nonzero if an NPP call stands for this chain on 8-bit images with so many channels.
  int (*has_filter)(const char* chain, int channels);
  const char* (*prepare_filter)(const char* chain, const unsigned char* pixels, int width, int height,
                                int channels, int output_width, int output_height);
  /// Square, row-major matrices, in plain single precision.
  const char* (*prepare_matmul)(const float* a, const float* b, int side);
  /// Queues the work `count` times and waits. If `event_ms` is not null, it gets the time by device events.
  const char* (*run)(int count, double* event_ms);
  /// The result, with no gaps between rows.
  const char* (*download)(void* result);
};

const CvoclCuda* cvocl_cuda();
}
