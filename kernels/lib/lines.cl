// For the kernels of CPU devices. One work-item takes a whole block of the image, alone and with no barrier. It goes
// down the block, keeps the last few rows as *lines* of samples in private memory, where the cache holds them, and
// runs along them LANES samples at a time. The host defines REACH_X and REACH_Y, the pixels read around each output.
//
//   const Block block = own_block(out_size);
//   LINES(InSample, window, 3);                                     three lines, from the oldest to the newest
//   read_line(ARGS, block, y, advance(InSample, window, 3));        with its border, and the points before the kernel
//   OUTPUT_LINE(out, block, y);
//   for (int i = 0; i < block.samples; i += LANES) put(out + i, lanes_at(window[0] + i));
//   finish_line(ARGS, block, y, out);                               applies the points after the kernel

#ifndef BORDER
#define BORDER reflect
#endif

#if OUT_BYTES == 1
#define OutSample uchar
#elif OUT_BYTES == 2
#define OutSample ushort
#else
#define OutSample float
#endif

#define IN_HAS_ALPHA (IN_CHANNELS % 2 == 0)
#define Lanes(type) JOIN(type, _lanes)

// OpenCL's widest vector of bytes fills half an AVX2 register. Where Clang compiles straight to machine code, as in
// PoCL, it has wider ones. Only operators take those, so a kernel that calls built-in functions defines NARROW.
#if defined(__clang__) && !defined(__SPIR__) && (defined(__x86_64__) || defined(__aarch64__))
#if IN_BYTES == 1 && !defined(NARROW)
#define LANES 32
#else
#define LANES 16
#endif
#define DEFINE_ACCESS(space, type)                                                     \
  INLINE __attribute__((overloadable)) type##_lanes lanes_at(space const type* from) { \
    return *(space const type##_anywhere*)from;                                        \
  }                                                                                    \
  INLINE __attribute__((overloadable)) void put(space type* place, type##_lanes v) { *(space type##_anywhere*)place = v; }
#define DEFINE_LANES(type)                                           \
  typedef type type##_lanes __attribute__((ext_vector_type(LANES))); \
  typedef type##_lanes type##_anywhere __attribute__((aligned(1)));  \
  DEFINE_ACCESS(private, type) DEFINE_ACCESS(global, type)
#define to(type, v) __builtin_convertvector(v, Lanes(type))
#define as(type, v) __builtin_astype(v, Lanes(type))
#define fetch_soon(address) __builtin_prefetch(address)
#else
#define LANES 16
#define DEFINE_LANES(type) typedef type##16 type##_lanes;
#define lanes_at(from) vload16(0, from)
#define put(place, v) vstore16(v, 0, place)
#define to(type, v) JOIN(JOIN(convert_, type), 16)(v)
#define as(type, v) JOIN(JOIN(as_, type), 16)(v)
#define fetch_soon(address)
#endif
DEFINE_LANES(uchar) DEFINE_LANES(ushort) DEFINE_LANES(short) DEFINE_LANES(uint) DEFINE_LANES(int) DEFINE_LANES(float)

typedef Lanes(InSample) Samples;
typedef Lanes(OutSample) OutSamples;
typedef Lanes(float) Reals;

#define least(a, b) ((a) < (b) ? (a) : (b))
#define most(a, b) ((a) > (b) ? (a) : (b))

INLINE Reals multiply_add(Reals a, Reals b, Reals c) {
#pragma OPENCL FP_CONTRACT ON
  return a * b + c;
}

// Output samples for values in the output's scale. Integers are rounded and saturated.
INLINE OutSamples to_out_samples(Reals values) {
#if OUT_BYTES == 4
  return values;
#else
  values = most(values, (Reals)(0));
  return to(OutSample, as(int, least(values, (Reals)(OUT_WHITE)) + ROUNDER));
#endif
}

// Which channel each lane holds, when the first holds channel 0.
INLINE Lanes(int) lane_channels(void) {
  int channels[LANES];
  UNROLL for (int i = 0; i < LANES; ++i) channels[i] = i % IN_CHANNELS;
  return lanes_at(channels);
}

// `colours`, with the alpha lanes of `alphas`. Both are vectors of `type`.
#if IN_HAS_ALPHA
#define with_alpha_of(type, colours, alphas) (to(type, lane_channels()) == (type)(IN_CHANNELS - 1) ? (alphas) : (colours))
#else
#define with_alpha_of(type, colours, alphas) (colours)
#endif

// In pixels, apart from `samples`, which counts those of one row.
typedef struct {
  int left, width, samples, top, bottom;
} Block;

#define WIDEST_BLOCK (64 * SPAN)

// The launch's work-items share an image evenly. Blocks start on multiples of 32 pixels, as rows end, so that a last
// vector stays in its own block.
INLINE Block own_block(int2 size) {
  const int across = get_global_size(0), down = get_global_size(1);
  const int column = get_global_id(0), row = get_global_id(1);
  const long runs = (size.x + 31) / 32;
  Block block;
  block.left = 32 * (int)(runs * column / across);
  block.width = min(32 * (int)(runs * (column + 1) / across), size.x) - block.left;
  block.samples = block.width * OUT_CHANNELS;
  block.top = (long)size.y * row / down;
  block.bottom = (long)size.y * (row + 1) / down;
  return block;
}

// A line has room for a vector that starts at its last sample.
#define LINE_LENGTH(samples) (((samples) + 127) / 64 * 64)
#define LINE_SAMPLES LINE_LENGTH((WIDEST_BLOCK + 2 * REACH_X) * IN_CHANNELS)
#define ALIGNED __attribute__((aligned(64)))

#define LINES_OF(length, type, name, count)  \
  type name##_memory[count][length] ALIGNED; \
  type* name[count];                         \
  for (int i = 0; i < (count); ++i) name[i] = name##_memory[i]
#define LINES(type, name, count) LINES_OF(LINE_SAMPLES, type, name, count)

// Makes the oldest line the newest, and returns it.
#define DEFINE_ADVANCE(type)                                    \
  INLINE type* advance_##type(type** lines, int count) {        \
    type* oldest = lines[0];                                    \
    for (int i = 1; i < count; ++i) lines[i - 1] = lines[i];    \
    return lines[count - 1] = oldest;                           \
  }
DEFINE_ADVANCE(uchar) DEFINE_ADVANCE(ushort) DEFINE_ADVANCE(short) DEFINE_ADVANCE(float)
#define advance(type, lines, count) JOIN(advance_, type)(lines, count)

#define sample_of_bits(type, bits) (sizeof(type) == 4 ? (type)as_float(bits) : (type)(bits))
#define bits_of_sample(sample) (sizeof(sample) == 4 ? as_int((float)(sample)) : (int)(sample))

// `count` pixels from (x, y), all inside the image.
INLINE void read_inside(PARAMS, int x, int y, int count, InSample* line) {
  global const uchar* row = row_of(src, src_step, y);
#if HAS_BEFORE
  for (int i = 0; i < count; ++i) {
    const int4 p = before_kernel(ARGS, load_pixel(row + x * (SRC_CHANNELS * SRC_BYTES), i, SRC_CHANNELS, SRC_BYTES), (int2)(x + i, y), 0, 1);
    UNROLL for (int c = 0; c < IN_CHANNELS; ++c) line[i * IN_CHANNELS + c] = sample_of_bits(InSample, channel_of(p, c, IN_CHANNELS));
  }
#else
  global const InSample* first = (global const InSample*)row + x * IN_CHANNELS;
  const int last = count * IN_CHANNELS - LANES;
  if (last < 0) {
    NO_UNROLL for (int i = 0; i < count * IN_CHANNELS; ++i) line[i] = first[i];
    return;
  }
  NO_UNROLL for (int i = 0; i < last; i += LANES) put(line + i, lanes_at(first + i));
  put(line + last, lanes_at(first + last));
#endif
}

// `count` pixels from (x, y), with the border for those outside. What they mirror must be among them.
INLINE void read_pixels(PARAMS, int x, int y, int count, InSample* line) {
  const int first = max(-x, 0);
  const int end = min(count, in_size.x - x);
  read_inside(ARGS, x + first, BORDER(y, in_size.y), end - first, line + first * IN_CHANNELS);
  NO_UNROLL for (int k = 0; k < first + count - end; ++k) {
    const int i = k < first ? k : k - first + end;
    const int from = BORDER(x + i, in_size.x) - x;
    UNROLL for (int c = 0; c < IN_CHANNELS; ++c) line[i * IN_CHANNELS + c] = line[from * IN_CHANNELS + c];
  }
}

// The line starts REACH_X pixels to the left of the block.
INLINE void read_line(PARAMS, Block block, int y, InSample* line) {
  read_pixels(ARGS, block.left - REACH_X, y, block.width + 2 * REACH_X, line);
}

// Asks for the memory of LANES samples, from sample `i` of a line that will be read from (x, y).
INLINE void fetch_input(PARAMS, int x, int y, int i) {
  const int bytes = SRC_CHANNELS * SRC_BYTES;
  UNROLL for (int k = 0; k < LANES * bytes / IN_CHANNELS; k += 64) {
    fetch_soon(row_of(src, src_step, y) + x * bytes + (size_t)i * bytes / IN_CHANNELS + k);
  }
}

INLINE void fetch_output(PARAMS, int x, int y, int i) {
  const int bytes = DST_CHANNELS * DST_BYTES;
  UNROLL for (int k = 0; k < LANES * bytes / OUT_CHANNELS; k += 64) {
    fetch_soon(row_of(dst, dst_step, y) + x * bytes + (size_t)i * bytes / OUT_CHANNELS + k);
  }
}

// For the loop that makes row `y`. Memory then brings the next rows while it works, and not while it waits.
INLINE void fetch_next(PARAMS, Block block, int y, int i) {
  fetch_input(ARGS, block.left, y + REACH_Y + 1, i);
  fetch_output(ARGS, block.left, y + 1, i);
}

// With no point to apply, outputs go straight to the image.
#if HAS_AFTER
typedef OutSample* OutLine;
#define OUTPUT_LINE(name, block, y) OutSample name[WIDEST_BLOCK * OUT_CHANNELS] ALIGNED
#else
typedef global OutSample* OutLine;
#define OUTPUT_LINE(name, block, y) const OutLine name = (OutLine)row_of(dst, dst_step, y) + (block).left * OUT_CHANNELS
#endif

INLINE void finish_line(PARAMS, Block block, int y, OutLine line) {
#if HAS_AFTER
  global uchar* row = row_of(dst, dst_step, y) + block.left * (DST_CHANNELS * DST_BYTES);
  for (int i = 0; i < block.width; ++i) {
    int samples[4];
    UNROLL for (int c = 0; c < OUT_CHANNELS; ++c) samples[c] = bits_of_sample(line[i * OUT_CHANNELS + c]);
    const int4 p = after_kernel(ARGS, pixel_of(samples, OUT_CHANNELS, OUT_BYTES), (int2)(block.left + i, y), 0, 1);
    UNROLL for (int c = 0; c < DST_CHANNELS; ++c) {
      const int bits = channel_of(p, c, DST_CHANNELS);
      if (DST_BYTES == 1) row[i * DST_CHANNELS + c] = bits;
      if (DST_BYTES == 2) ((global ushort*)row)[i * DST_CHANNELS + c] = bits;
      if (DST_BYTES == 4) ((global int*)row)[i * DST_CHANNELS + c] = bits;
    }
  }
#endif
}
