// How a kernel reaches the image. These functions apply the points that are fused before and after it.
//
// The host also defines the tiling (SPAN, ROWS, GROUP_X, GROUP_Y). PARAMS declares everything a pass is given,
// the kernel's own arguments included, and ARGS passes it all on. `in_size` and `out_size` are in pixels.
//
// Rows are padded to 32 pixels. A run may reach into the padding, whose values mean nothing.

// Unless it is told that a work-item has vectors of its own, Intel's CPU runtime interleaves 16 work-items. For a
// median's network, that takes it forty times as long to compile. After a user's loop that work-items leave at
// different turns, it may give them all the same counter.
#if CPU && (SPAN > 1 || GROUP_X * GROUP_Y == 1 || defined(CVOCL_USERS_CODE))
#define OWN_VECTORS __attribute__((vec_type_hint(int4)))
#else
#define OWN_VECTORS
#endif
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP_X, GROUP_Y, 1))) OWN_VECTORS void
#define GROUP_SIZE (GROUP_X * GROUP_Y)
#define LONGEST_RUN 32

// A work-item that is alone waits for nobody. PoCL 5's compiler aborts on some loops that hold a barrier.
#if GROUP_SIZE == 1
#undef barrier
#define barrier(flags) ((void)0)
#endif

#if IN_BYTES == 1
#define InSample uchar
#elif IN_BYTES == 2
#define InSample ushort
#elif IN_LABELS
#define InSample int
#else
#define InSample float
#endif

// One component of an InPixel, and comparisons for it and its vectors.
#if IN_BYTES == 4 && !IN_LABELS
#define InNumber float
#define lesser fmin
#define greater fmax
#else
#define InNumber int
#define lesser min
#define greater max
#endif

#define COLOURS (IN_CHANNELS < 3 ? 1 : 3)
#define as_in_pixel JOIN(as_, InPixel)

// The work-item's index in its group, and the first pixel that it covers.
INLINE int item_index(void) {
  return get_local_id(1) * GROUP_X + get_local_id(0);
}

INLINE int2 item_origin(void) {
  return (int2)((int)get_global_id(0) * SPAN, (int)get_global_id(1) * ROWS);
}

INLINE void load_words(global const uchar* from, int count, uint* words) {
  UNROLL for (int i = 0; i < count; ++i) words[i] = load_word(from, i, count);
}

INLINE void store_words(global uchar* to, int count, const uint* words) {
  UNROLL for (int i = 0; i < count; ++i) {
    if (count % 4 == 0) {
      if (i % 4 == 0) ((global uint4*)to)[i / 4] = (uint4)(words[i], words[i + 1], words[i + 2], words[i + 3]);
    } else if (count % 2 == 0) {
      if (i % 2 == 0) ((global uint2*)to)[i / 2] = (uint2)(words[i], words[i + 1]);
    } else {
      ((global uint*)to)[i] = words[i];
    }
  }
}

// The word that holds samples `first` and onwards.
INLINE uint word_of(const int* samples, int first, int bytes) {
  const int* s = samples + first;
  if (bytes == 1) return s[0] + (s[1] << 8) + (s[2] << 16) + ((uint)s[3] << 24);
  return bytes == 2 ? s[0] + ((uint)s[1] << 16) : s[0];
}

// Stores `count` samples at sample `first` of a row, which is a multiple of `count`.
INLINE void store_samples(global uchar* row, int first, int count, const int* samples) {
  if (count * DST_BYTES % 4 == 0) {
    uint words[LONGEST_RUN * DST_CHANNELS];
    UNROLL for (int i = 0; i < count * DST_BYTES / 4; ++i) words[i] = word_of(samples, i * 4 / DST_BYTES, DST_BYTES);
    store_words(row + first * DST_BYTES, count * DST_BYTES / 4, words);
  } else {
    UNROLL for (int i = 0; i < count; ++i) {
      if (DST_BYTES == 1) row[first + i] = samples[i];
      if (DST_BYTES == 2) ((global ushort*)row)[first + i] = samples[i];
    }
  }
}

// Pixel `i` of the source words of a run that starts at (x, y).
INLINE int4 decode_pixel(PARAMS, const uint* words, int i, int run, int x, int y) {
  int samples[4];
  UNROLL for (int c = 0; c < SRC_CHANNELS; ++c) {
    const int at = i * SRC_CHANNELS + c;
    samples[c] = sample_in(words[at * SRC_BYTES / 4], at, SRC_BYTES);
  }
  return before_kernel(ARGS, pixel_of(samples, SRC_CHANNELS, SRC_BYTES), (int2)(x + i, y), i, run);
}

// (x, y) must be inside the image.
INLINE InPixel read_pixel(PARAMS, int x, int y) {
  return as_in_pixel(before_kernel(ARGS, load_pixel(row_of(src, src_step, y), x, SRC_CHANNELS, SRC_BYTES), (int2)(x, y), 0, 1));
}

// A run is `count` pixels, a constant power of two up to 32, at an x inside the image that is a multiple of it.
// Runs of 16 bytes or more move several times faster than single pixels do.
INLINE void read_run(PARAMS, int x, int y, int count, InPixel* pixels) {
  const int bytes = count * SRC_CHANNELS * SRC_BYTES;
  uint words[LONGEST_RUN * SRC_CHANNELS];
  if (bytes % 4 == 0) load_words(row_of(src, src_step, y) + x * (SRC_CHANNELS * SRC_BYTES), bytes / 4, words);
  UNROLL for (int i = 0; i < count; ++i) {
    pixels[i] = bytes % 4 == 0 ? as_in_pixel(decode_pixel(ARGS, words, i, count, x, y)) : read_pixel(ARGS, x + i, y);
  }
}

// Integer samples must be within their range.
INLINE void write_run(PARAMS, int x, int y, int count, const OutPixel* pixels) {
  int samples[LONGEST_RUN * DST_CHANNELS];
  UNROLL for (int i = 0; i < count; ++i) {
    const int4 p = after_kernel(ARGS, as_stored(as_int4(pixels[i]), OUT_CHANNELS, OUT_BYTES), (int2)(x + i, y), i, count);
    UNROLL for (int c = 0; c < DST_CHANNELS; ++c) samples[i * DST_CHANNELS + c] = channel_of(p, c, DST_CHANNELS);
  }
  store_samples(row_of(dst, dst_step, y), x * DST_CHANNELS, count * DST_CHANNELS, samples);
}

INLINE void write_pixel(PARAMS, int x, int y, OutPixel pixel) {
  write_run(ARGS, x, y, 1, &pixel);
}
