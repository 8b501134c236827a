// For kernels that treat every channel alike. A row is a flat list of samples, a work-item holds SPAN of them
// in a vector, and the neighbouring pixel is IN_CHANNELS samples away. A CPU runs the vectors as they are.
// A GPU's compiler splits them, and shares the unpacking between overlapping vectors.

#define Floats JOIN(float, SPAN)
#define Ints JOIN(int, SPAN)
#define as_floats JOIN(as_float, SPAN)
#define as_ints JOIN(as_int, SPAN)
#define to_floats JOIN(convert_float, SPAN)
#define to_ints JOIN(convert_int, SPAN)
#define load_lanes JOIN(vload, SPAN)

// EACH_LANE(F) is F(0), F(1) and so on. Lanes past ITEM_SAMPLES are idle, and repeat the first.
#define EACH_LANE JOIN(LANES_, ITEM_SAMPLES)
#define LANES_4(F) F(0), F(1), F(2), F(3)
#define LANES_8(F) LANES_4(F), F(4), F(5), F(6), F(7)
#define LANES_12(F) LANES_8(F), F(8), F(9), F(10), F(11), LANES_4(F)
#define LANES_16(F) LANES_8(F), F(8), F(9), F(10), F(11), F(12), F(13), F(14), F(15)
#define LANE(vector, i) JOIN(LANE_, i)(vector)
#define LANE_0(v) (v).s0
#define LANE_1(v) (v).s1
#define LANE_2(v) (v).s2
#define LANE_3(v) (v).s3
#define LANE_4(v) (v).s4
#define LANE_5(v) (v).s5
#define LANE_6(v) (v).s6
#define LANE_7(v) (v).s7
#define LANE_8(v) (v).s8
#define LANE_9(v) (v).s9
#define LANE_10(v) (v).sa
#define LANE_11(v) (v).sb
#define LANE_12(v) (v).sc
#define LANE_13(v) (v).sd
#define LANE_14(v) (v).se
#define LANE_15(v) (v).sf

// Samples in the type that compares fastest, and the way from there to their bits.
#if IN_BYTES == 4
#define OrderedSample float
#define bits_of as_ints
#elif CPU
#define OrderedSample InSample
#define bits_of to_ints
#else
#define OrderedSample int
#define bits_of to_ints
#endif
#define Ordered JOIN(OrderedSample, SPAN)

#define IN_HAS_ALPHA (IN_CHANNELS % 2 == 0)

// `colours`, with the alpha lanes of `alphas`.
INLINE Ints with_alpha_of(Ints colours, Ints alphas) {
#define PICK(i) IN_HAS_ALPHA && i % IN_CHANNELS == IN_CHANNELS - 1 ? LANE(alphas, i) : LANE(colours, i)
  return (Ints)(EACH_LANE(PICK));
#undef PICK
}

// Sample `i` as a float, given the word that holds it.
INLINE float float_in(uint word, int i) {
  return IN_BYTES == 4 ? as_float(word) : (float)sample_in(word, i, IN_BYTES);
}

INLINE OrderedSample ordered_in(uint word, int i) {
  return IN_BYTES == 4 ? (OrderedSample)as_float(word) : (OrderedSample)sample_in(word, i, IN_BYTES);
}

// The work-item's first sample across, and its first row.
INLINE int2 lanes_origin(void) {
  return (int2)((int)get_global_id(0) * ITEM_SAMPLES, (int)get_global_id(1) * ROWS);
}

INLINE bool lanes_outside(PARAMS) {
  return lanes_origin().x >= out_size.x * OUT_CHANNELS || lanes_origin().y >= out_size.y;
}

// The work-item's samples in row `y` of an image that no point precedes.
#if CPU
#define DEFINE_READ(name, Type, sample_of)                                                                      \
  INLINE Type name(PARAMS, int y) {                                                                             \
    global const InSample* first = (global const InSample*)row_of(src, src_step, y) + lanes_origin().x;         \
    return JOIN(convert_, Type)(ITEM_SAMPLES == SPAN ? load_lanes(0, first) : (JOIN(InSample, SPAN))(EACH_LANE(READ_LANE))); \
  }
#define READ_LANE(i) first[i]
#else
#define DEFINE_READ(name, Type, sample_of)                                                         \
  INLINE Type name(PARAMS, int y) {                                                                \
    uint words[ITEM_SAMPLES];                                                                      \
    load_words(row_of(src, src_step, y) + lanes_origin().x * IN_BYTES, ITEM_SAMPLES * IN_BYTES / 4, words); \
    OF_##Type lanes[ITEM_SAMPLES];                                                                 \
    UNROLL for (int i = 0; i < ITEM_SAMPLES; ++i) lanes[i] = sample_of(words[i * IN_BYTES / 4], i); \
    return (Type)(EACH_LANE(READ_LANE));                                                           \
  }
#define READ_LANE(i) lanes[i]
#define OF_Floats float
#define OF_Ordered OrderedSample
#endif
DEFINE_READ(read_floats, Floats, float_in)
DEFINE_READ(read_ordered, Ordered, ordered_in)

// Writes the work-item's samples in row `y`, if the image has that row.
INLINE void write_bits(PARAMS, int y, Ints bits) {
  if (y >= out_size.y) return;
  const int first = lanes_origin().x;
#define OWN(i) LANE(bits, i)
  const int samples[SPAN] = {EACH_LANE(OWN)};
#undef OWN
#if HAS_AFTER
  OutPixel pixels[ITEM_SAMPLES / OUT_CHANNELS];
  UNROLL for (int i = 0; i < ITEM_SAMPLES / OUT_CHANNELS; ++i) {
    pixels[i] = JOIN(as_, OutPixel)(pixel_of(samples + i * OUT_CHANNELS, OUT_CHANNELS, OUT_BYTES));
  }
  write_run(ARGS, first / OUT_CHANNELS, y, ITEM_SAMPLES / OUT_CHANNELS, pixels);
#else
  global uchar* row = row_of(dst, dst_step, y);
  if (CPU && DST_BYTES == 1) {
    *(global JOIN(uchar, SPAN)*)(row + first) = JOIN(convert_uchar, SPAN)(bits);
  } else {
    store_samples(row, first, SPAN, samples);
  }
#endif
}

// The nearest integers to values + offset, where `offset` is a constant integer.
INLINE Ints nearest(Floats values, float offset) {
  return as_ints(values + (ROUNDER + offset)) - as_int(ROUNDER);
}

// The bits of output samples for values that are within the output's range, and for any values.
INLINE Ints rounded_bits(Floats values) {
  return OUT_BYTES == 4 ? as_ints(values) : nearest(values, 0);
}

INLINE Ints saturated_bits(Floats values) {
  return rounded_bits(OUT_BYTES == 4 ? values : fmin(fmax(values, 0.0f), OUT_WHITE));
}
