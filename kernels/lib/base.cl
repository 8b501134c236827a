// What every point and kernel can use. The host defines, for each of them:
//
//   InPixel, OutPixel        int4 for 8-bit and 16-bit samples, float4 for float ones. Gray fills x, y and z.
//                            Alpha is in w, and is white when the image has none.
//   IN_CHANNELS, IN_BYTES    the layout in memory; IN_WHITE is 255.0f, 65535.0f or 1.0f. OUT_ likewise.
//   IN_LABELS, OUT_LABELS    1 for 32-bit labels, which are int4 too. Only filters that take labels meet them.
//   BGR                      1 when x is blue
//   CPU                      1 on a CPU device
//
// Between steps a pixel travels as the int4 of its bits, so one set of functions serves every depth. Their
// `channels` and `bytes` are always constants, and fold away.

// Contraction across two fused steps would change pixels. Kernels write mad() where they want it.
#pragma OPENCL FP_CONTRACT OFF

// Inlining a function that takes restrict pointers or returns a struct leaves an intrinsic that Oclgrind cannot run.
#if defined(__SPIR__) && !defined(__OPTIMIZE__)
#define INLINE static inline
#else
#define INLINE static inline __attribute__((always_inline))
#endif
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define JOIN_EXPANDED(a, b) a##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)

// The strip and the frame being filtered.
typedef struct {
  int first_row;
  int missing_rows;
  // The strip's rows that a measurement counts. The others are there as neighbours.
  int own_top;
  int own_end;
  int frame;
  float seconds;
  // The image's work-groups. In a batch, the launch may have more.
  int groups_x;
  int groups_y;
} Region;

#define FIXED_PARAMS                                                                                \
  Region region, int2 in_size, int2 out_size, global const uchar *restrict src, uint src_step, \
      global uchar *restrict dst, uint dst_step
#define FIXED_ARGS region, in_size, out_size, src, src_step, dst, dst_step

// Where a pixel is in the whole image, and when. It may lie in a row's padding, to the right of the image.
typedef struct {
  int2 xy;
  int2 size;
  int frame;
  float time;
  // Where the strip starts.
  int first_row;
} Position;

INLINE Position position_of(int2 xy, int2 size, Region region) {
  const Position at = {xy + (int2)(0, region.first_row), size + (int2)(0, region.missing_rows),
                    region.frame, region.seconds, region.first_row};
  return at;
}

#define row_of(image, step, y) ((image) + (size_t)(uint)(y) * (step))

INLINE int white_bits(int bytes) {
  return bytes == 1 ? 255 : bytes == 2 ? 65535 : as_int(1.0f);
}

// The pixel as it would come back from memory, so that fusing never changes one.
INLINE int4 as_stored(int4 p, int channels, int bytes) {
  return (int4)(channels < 3 ? p.xxx : p.xyz, channels % 2 == 0 ? p.w : white_bits(bytes));
}

INLINE int4 pixel_of(const int* samples, int channels, int bytes) {
  return as_stored((int4)(samples[0], samples[1 % channels], samples[2 % channels], samples[channels - 1]),
                   channels, bytes);
}

INLINE int channel_of(int4 p, int channel, int channels) {
  return channel == 0 ? p.x : channel == 3 || channels == 2 ? p.w : channel == 1 ? p.y : p.z;
}

INLINE int4 load_pixel(global const uchar* row, int x, int channels, int bytes) {
  if (channels == 4 && bytes == 1) return convert_int4(((global const uchar4*)row)[x]);
  if (channels == 4 && bytes == 2) return convert_int4(((global const ushort4*)row)[x]);
  if (channels == 4) return ((global const int4*)row)[x];
  int samples[4];
  UNROLL for (int c = 0; c < channels; ++c) {
    const int i = x * channels + c;
    samples[c] = bytes == 1 ? row[i] : bytes == 2 ? ((global const ushort*)row)[i] : ((global const int*)row)[i];
  }
  return pixel_of(samples, channels, bytes);
}

// Word `i` of `count` at an address that is a multiple of their size, by the widest access that this allows.
// The compiler shares that access between its words.
INLINE uint load_word(global const uchar* from, int i, int count) {
  if (count % 4 == 0) {
    const uint4 four = ((global const uint4*)from)[i / 4];
    return i % 4 == 0 ? four.x : i % 4 == 1 ? four.y : i % 4 == 2 ? four.z : four.w;
  }
  if (count % 2 == 0) {
    const uint2 two = ((global const uint2*)from)[i / 2];
    return i % 2 == 0 ? two.x : two.y;
  }
  return ((global const uint*)from)[i];
}

// Sample `i` of a list of words, given the word that holds it.
INLINE int sample_in(uint word, int i, int bytes) {
  return bytes == 1 ? (word >> 8 * (i % 4)) & 0xff : bytes == 2 ? (word >> 16 * (i % 2)) & 0xffff : word;
}

// Pixel `i` of the `run` pixels at `x`, which is a multiple of that.
INLINE int4 load_pixel_of_run(global const uchar* row, int x, int i, int run, int channels, int bytes) {
  if (run * channels * bytes % 4 != 0) return load_pixel(row, x + i, channels, bytes);
  int samples[4];
  UNROLL for (int c = 0; c < channels; ++c) {
    const int at = i * channels + c;
    samples[c] = sample_in(load_word(row + x * (channels * bytes), at * bytes / 4, run * channels * bytes / 4), at, bytes);
  }
  return pixel_of(samples, channels, bytes);
}

// Adding this leaves a float's nearest integer (ties to even) in its low bits. It is several times faster
// than a conversion on GPUs, and than rint() on CPU runtimes. Valid up to 2^22 either way.
#define ROUNDER 12582912.0f

INLINE int4 nearest4(float4 value) {
  return as_int4(value + ROUNDER) - as_int(ROUNDER);
}

// A pixel's bits as numbers. For integers, the same trick backwards.
INLINE float4 floats_of(int4 bits, int bytes) {
  return bytes == 4 ? as_float4(bits) : as_float4(bits + as_int(ROUNDER)) - ROUNDER;
}

// Values in the output's scale as an OutPixel: rounded and saturated unless the output is float.
#define to_out_pixel(values) JOIN(saturated_, OutPixel)(values, OUT_WHITE)

INLINE int4 saturated_int4(float4 values, float white) {
  return nearest4(fmin(fmax(values, 0.0f), white));
}

INLINE float4 saturated_float4(float4 values, float white) {
  return values;
}

// OpenCV's 15-bit weights for integers, so that gray is the CPU's gray.
#define luma_of(p) JOIN(luma_of_, InPixel)(BGR ? (p).zyxw : (p))

INLINE int luma_of_int4(int4 rgba) {
  return (9798 * rgba.x + 19235 * rgba.y + 3735 * rgba.z + 16384) >> 15;
}

INLINE float luma_of_float4(float4 rgba) {
  return 0.299f * rgba.x + 0.587f * rgba.y + 0.114f * rgba.z;
}

// Borders: the index inside 0..count-1 that stands for `i`. This one is OpenCV's BORDER_REFLECT_101.
// It has no branch and no division: the nearest multiple of the period need only be nearly right.
INLINE int reflect(int i, int count) {
  const int period = 2 * count - 2;
  const int periods = as_int(mad((float)i, native_recip((float)max(period, 1)), ROUNDER)) - as_int(ROUNDER);
  const int distance = abs(i - periods * period);
  return max(min(distance, period - distance), 0);
}

INLINE int replicate(int i, int count) {
  return min(max(i, 0), count - 1);
}
