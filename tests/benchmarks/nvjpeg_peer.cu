// Decodes every JPEG of a folder to RGB and encodes it again, all with nvJPEG, for scripts/benchmark-codecs.
//
//   nvcc -O2 -std=c++17 nvjpeg_peer.cu -lnvjpeg -o nvjpeg_peer
//
// Each thread has its own stream and buffers, so that one thread's file access overlaps the others' kernels.

#include <cuda_runtime.h>
#include <nvjpeg.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

namespace {

using Path = std::filesystem::path;

constexpr const char* kUsage =
    "usage: nvjpeg_peer FROM TO DECODER THREADS BATCH [QUALITY [420|444]]\n"
    "DECODER takes batches, with Huffman codes read by the CPU (hybrid), by kernels (gpu, for batches\n"
    "over 50) or by the JPEG engines (hardware); or single files, by kernels if they are large (phased).";

/// Ends all threads at once. Nothing is released, here or on success, since that would only add time.
[[noreturn]] void fail(const std::string& message) {
  std::fprintf(stderr, "%s\n", message.c_str());
  std::_Exit(1);
}

void require(int status, const char* call) {
  if (status != 0) fail(std::string(call) + " returned " + std::to_string(status));
}

#define CALL(function, ...) require(function(__VA_ARGS__), #function)

struct Settings {
  Path from;
  Path to;
  nvjpegBackend_t backend = NVJPEG_BACKEND_DEFAULT;
  bool phased = false;
  int threads = 1;
  size_t batch = 1;
  int quality = 90;
  nvjpegChromaSubsampling_t sampling = NVJPEG_CSS_420;
};

int positive(const std::string& text) {
  const int value = std::atoi(text.c_str());
  if (value < 1) fail("'" + text + "' is not a positive number\n" + kUsage);
  return value;
}

Settings parse(const std::vector<std::string>& words) {
  const std::map<std::string, nvjpegBackend_t> backends{{"hybrid", NVJPEG_BACKEND_HYBRID},
                                                        {"gpu", NVJPEG_BACKEND_GPU_HYBRID},
                                                        {"hardware", NVJPEG_BACKEND_HARDWARE},
                                                        {"phased", NVJPEG_BACKEND_DEFAULT}};
  if (words.size() < 5 || words.size() > 7 || backends.count(words[2]) == 0) fail(kUsage);
  Settings settings{words[0], words[1], backends.at(words[2]), words[2] == "phased"};
  settings.threads = positive(words[3]);
  settings.batch = positive(words[4]);
  if (words.size() > 5) settings.quality = positive(words[5]);
  if (words.size() > 6 && words[6] != "420") {
    if (words[6] != "444") fail(kUsage);
    settings.sampling = NVJPEG_CSS_444;
  }
  return settings;
}

/// Memory that only grows, and by more than is asked, because CUDA stalls every stream to free it.
template <cudaError_t (*Allocate)(void**, size_t), cudaError_t (*Release)(void*)>
class Scratch {
 public:
  unsigned char* at_least(size_t bytes) {
    if (bytes > capacity_) {
      if (data_ != nullptr) CALL(Release, data_);
      capacity_ = std::max(bytes + bytes / 4, 2 * capacity_);
      CALL(Allocate, &data_, capacity_);
    }
    return static_cast<unsigned char*>(data_);
  }

 private:
  void* data_ = nullptr;
  size_t capacity_ = 0;
};

struct Picture {
  std::vector<unsigned char> file;
  int width = 0;
  int height = 0;
  nvjpegImage_t rgb{};

  size_t pitch() const { return (size_t{3} * width + 255) / 256 * 256; }
  size_t bytes() const { return pitch() * height; }
};

void load(nvjpegHandle_t library, const Path& path, Picture& picture) {
  std::FILE* stream = std::fopen(path.c_str(), "rb");
  if (stream == nullptr) fail("cannot open " + path.string());
  auto& file = picture.file;
  file.resize(std::filesystem::file_size(path));
  if (std::fread(file.data(), 1, file.size(), stream) != file.size()) fail("cannot read " + path.string());
  std::fclose(stream);

  int planes = 0;
  nvjpegChromaSubsampling_t sampling{};
  int plane_widths[NVJPEG_MAX_COMPONENT]{};
  int plane_heights[NVJPEG_MAX_COMPONENT]{};
  CALL(nvjpegGetImageInfo, library, file.data(), file.size(), &planes, &sampling, plane_widths,
       plane_heights);
  picture.width = plane_widths[0];
  picture.height = plane_heights[0];
}

void save(const Path& path, const unsigned char* data, size_t size) {
  std::FILE* stream = std::fopen(path.c_str(), "wb");
  if (stream == nullptr) fail("cannot create " + path.string());
  std::setvbuf(stream, nullptr, _IONBF, 0);
  if (std::fwrite(data, 1, size, stream) != size || std::fclose(stream) != 0)
    fail("cannot write " + path.string());
}

class Decoder {
 public:
  virtual ~Decoder() = default;
  /// Queues the work that fills each picture's `rgb`.
  virtual void decode(std::vector<Picture>& pictures) = 0;
};

class BatchDecoder : public Decoder {
 public:
  BatchDecoder(nvjpegHandle_t library, cudaStream_t stream) : library_(library), stream_(stream) {
    CALL(nvjpegJpegStateCreate, library, &state_);
  }

  void decode(std::vector<Picture>& pictures) override {
    if (pictures.size() != files_.size()) {
      CALL(nvjpegDecodeBatchedInitialize, library_, state_, static_cast<int>(pictures.size()), 1,
           NVJPEG_OUTPUT_RGBI);
    }
    files_.clear();
    lengths_.clear();
    targets_.clear();
    for (const Picture& picture : pictures) {
      files_.push_back(picture.file.data());
      lengths_.push_back(picture.file.size());
      targets_.push_back(picture.rgb);
    }
    CALL(nvjpegDecodeBatched, library_, state_, files_.data(), lengths_.data(), targets_.data(), stream_);
  }

 private:
  nvjpegHandle_t library_;
  cudaStream_t stream_;
  nvjpegJpegState_t state_{};
  std::vector<const unsigned char*> files_;
  std::vector<size_t> lengths_;
  std::vector<nvjpegImage_t> targets_;
};

/// nvJPEG's three-phase interface, the only one that reads a single file's Huffman codes in kernels.
class PhasedDecoder : public Decoder {
 public:
  PhasedDecoder(nvjpegHandle_t library, cudaStream_t stream)
      : library_(library),
        stream_(stream),
        on_host_(open(library, NVJPEG_BACKEND_HYBRID)),
        in_kernels_(open(library, NVJPEG_BACKEND_GPU_HYBRID)) {
    CALL(nvjpegJpegStreamCreate, library, &parsed_);
    CALL(nvjpegDecodeParamsCreate, library, &params_);
    CALL(nvjpegDecodeParamsSetOutputFormat, params_, NVJPEG_OUTPUT_RGBI);
  }

  void decode(std::vector<Picture>& pictures) override {
    for (Picture& picture : pictures) {
      // The picture before may still be on its way out of the pinned buffer.
      if (&picture != &pictures.front()) CALL(cudaStreamSynchronize, stream_);
      CALL(nvjpegJpegStreamParse, library_, picture.file.data(), picture.file.size(), 0, 0, parsed_);
      nvjpegJpegEncoding_t encoding{};
      CALL(nvjpegJpegStreamGetJpegEncoding, parsed_, &encoding);
      const bool large = picture.bytes() >= kBytesWorthKernels;
      const Huffman& huffman = large && encoding == NVJPEG_ENCODING_BASELINE_DCT ? in_kernels_ : on_host_;
      CALL(nvjpegDecodeJpegHost, library_, huffman.decoder, huffman.state, params_, parsed_);
      CALL(nvjpegDecodeJpegTransferToDevice, library_, huffman.decoder, huffman.state, parsed_, stream_);
      CALL(nvjpegDecodeJpegDevice, library_, huffman.decoder, huffman.state, &picture.rgb, stream_);
    }
  }

 private:
  static constexpr size_t kBytesWorthKernels = 2'000'000;

  struct Huffman {
    nvjpegJpegDecoder_t decoder{};
    nvjpegJpegState_t state{};
  };

  static Huffman open(nvjpegHandle_t library, nvjpegBackend_t backend) {
    Huffman huffman;
    nvjpegBufferPinned_t pinned{};
    nvjpegBufferDevice_t device{};
    CALL(nvjpegDecoderCreate, library, backend, &huffman.decoder);
    CALL(nvjpegDecoderStateCreate, library, huffman.decoder, &huffman.state);
    CALL(nvjpegBufferPinnedCreate, library, nullptr, &pinned);
    CALL(nvjpegBufferDeviceCreate, library, nullptr, &device);
    CALL(nvjpegStateAttachPinnedBuffer, huffman.state, pinned);
    CALL(nvjpegStateAttachDeviceBuffer, huffman.state, device);
    return huffman;
  }

  nvjpegHandle_t library_;
  cudaStream_t stream_;
  Huffman on_host_;
  Huffman in_kernels_;
  nvjpegJpegStream_t parsed_{};
  nvjpegDecodeParams_t params_{};
};

class Encoder {
 public:
  Encoder(nvjpegHandle_t library, cudaStream_t stream, const Settings& settings)
      : library_(library), stream_(stream) {
    CALL(nvjpegEncoderStateCreate, library, &state_, stream);
    CALL(nvjpegEncoderParamsCreate, library, &params_, stream);
    CALL(nvjpegEncoderParamsSetQuality, params_, settings.quality, stream);
    CALL(nvjpegEncoderParamsSetOptimizedHuffman, params_, 0, stream);
    CALL(nvjpegEncoderParamsSetSamplingFactors, params_, settings.sampling, stream);
  }

  /// Leaves the stream idle.
  void write(const Picture& picture, const Path& path) {
    CALL(nvjpegEncodeImage, library_, state_, params_, &picture.rgb, NVJPEG_INPUT_RGBI, picture.width,
         picture.height, stream_);
    size_t size = 0;
    CALL(nvjpegEncodeRetrieveBitstream, library_, state_, nullptr, &size, stream_);
    CALL(cudaStreamSynchronize, stream_);
    unsigned char* const file = pinned_.at_least(size);
    CALL(nvjpegEncodeRetrieveBitstream, library_, state_, file, &size, stream_);
    CALL(cudaStreamSynchronize, stream_);
    save(path, file, size);
  }

 private:
  nvjpegHandle_t library_;
  cudaStream_t stream_;
  nvjpegEncoderState_t state_{};
  nvjpegEncoderParams_t params_{};
  Scratch<cudaMallocHost, cudaFreeHost> pinned_;
};

struct Job {
  Settings settings;
  nvjpegHandle_t library{};
  std::vector<Path> names;
  std::atomic<size_t> claimed{0};
};

void transcode(Job& job) {
  const Settings& settings = job.settings;
  cudaStream_t stream{};
  CALL(cudaStreamCreateWithFlags, &stream, cudaStreamNonBlocking);
  std::unique_ptr<Decoder> decoder;
  if (settings.phased) {
    decoder = std::make_unique<PhasedDecoder>(job.library, stream);
  } else {
    decoder = std::make_unique<BatchDecoder>(job.library, stream);
  }
  Encoder encoder(job.library, stream, settings);
  Scratch<cudaMalloc, cudaFree> pixels;
  std::vector<Picture> pictures;

  while (true) {
    const size_t start = job.claimed.fetch_add(settings.batch);
    if (start >= job.names.size()) return;
    pictures.resize(std::min(settings.batch, job.names.size() - start));
    size_t bytes = 0;
    for (size_t i = 0; i < pictures.size(); ++i) {
      load(job.library, settings.from / job.names[start + i], pictures[i]);
      bytes += pictures[i].bytes();
    }
    unsigned char* place = pixels.at_least(bytes);
    for (Picture& picture : pictures) {
      picture.rgb = {{place}, {picture.pitch()}};
      place += picture.bytes();
    }
    decoder->decode(pictures);
    for (size_t i = 0; i < pictures.size(); ++i)
      encoder.write(pictures[i], settings.to / job.names[start + i]);
  }
}

void run(const Settings& settings) {
  Job job;
  job.settings = settings;
  // The folder is listed while the driver starts.
  std::thread driver([&job] {
    CALL(cudaSetDevice, 0);
    CALL(nvjpegCreateEx, job.settings.backend, nullptr, nullptr, NVJPEG_FLAGS_DEFAULT, &job.library);
    // Files of slightly different lengths then fit the same buffers.
    CALL(nvjpegSetDeviceMemoryPadding, size_t{1} << 20, job.library);
    CALL(nvjpegSetPinnedMemoryPadding, size_t{1} << 18, job.library);
  });
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(settings.from, error)) {
    job.names.push_back(entry.path().filename());
  }
  if (error) fail("cannot list " + settings.from.string() + ": " + error.message());
  std::filesystem::create_directories(settings.to, error);
  if (error) fail("cannot create " + settings.to.string() + ": " + error.message());
  driver.join();

  const auto start = std::chrono::steady_clock::now();
  std::vector<std::thread> workers(settings.threads);
  for (std::thread& worker : workers) worker = std::thread(transcode, std::ref(job));
  for (std::thread& worker : workers) worker.join();
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  std::printf("%.0f images/s without start-up\n", static_cast<double>(job.names.size()) / seconds.count());
}

}  // namespace

int main(int argc, char** argv) {
  run(parse({argv + 1, argv + argc}));
  std::fflush(stdout);
  std::_Exit(0);
}
