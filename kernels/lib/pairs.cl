// 8-bit samples of a tile as 16-bit numbers, two to a word, so that one addition serves two samples.
// Sums must stay under 65536.

#if SPAN == 4
#define Pairs uint2
#elif SPAN == 8
#define Pairs uint4
#else
#define Pairs uint8
#endif

#if WHOLE_VECTOR_LOADS
INLINE Pairs tile_pairs(Tile tile, int dx, int dy) {
  return JOIN(as_, Pairs)(JOIN(convert_ushort, SPAN)(tile_ordered(tile, dx, dy)));
}

INLINE Ints unpair(Pairs pairs) {
  return to_ints(JOIN(as_ushort, SPAN)(pairs));
}
#else
// Samples `i` and `i + 2`: the even or the odd bytes of a word, or of two words side by side.
INLINE uint tile_pair(Tile tile, int i, int dy) {
  const int byte = (TILE_MARGIN + i) % 4;
  uint word = tile_word(tile, i, dy);
  if (byte >= 2) word = upsample(tile_word(tile, i + 2, dy), word) >> 16;
  return (word >> 8 * (byte % 2)) & 0x00ff00ff;
}

INLINE Pairs tile_pairs(Tile tile, int dx, int dy) {
#define WORD(w) tile_pair(tile, dx * IN_CHANNELS + 4 * w % ITEM_SAMPLES, dy), tile_pair(tile, dx * IN_CHANNELS + 4 * w % ITEM_SAMPLES + 1, dy)
#if SPAN == 4
  return (Pairs)(WORD(0));
#elif SPAN == 8
  return (Pairs)(WORD(0), WORD(1));
#else
  return (Pairs)(WORD(0), WORD(1), WORD(2), WORD(3));
#endif
#undef WORD
}

INLINE Ints unpair(Pairs pairs) {
#define WORD(even, odd) even & 0xffff, odd & 0xffff, even >> 16, odd >> 16
#if SPAN == 4
  return (Ints)(WORD(pairs.s0, pairs.s1));
#elif SPAN == 8
  return (Ints)(WORD(pairs.s0, pairs.s1), WORD(pairs.s2, pairs.s3));
#else
  return (Ints)(WORD(pairs.s0, pairs.s1), WORD(pairs.s2, pairs.s3), WORD(pairs.s4, pairs.s5), WORD(pairs.s6, pairs.s7));
#endif
#undef WORD
}
#endif

// Writes pairs that hold 8-bit samples.
INLINE void write_pairs(PARAMS, int y, Pairs pairs) {
#if WHOLE_VECTOR_LOADS || HAS_AFTER
  write_bits(ARGS, y, unpair(pairs));
#else
  const union {
    Pairs vector;
    uint each[SPAN / 2];
  } halves = {pairs};
  uint words[SPAN / 4];
  UNROLL for (int w = 0; w < SPAN / 4; ++w) words[w] = halves.each[2 * w] | halves.each[2 * w + 1] << 8;
  if (y < out_size.y) store_words(row_of(dst, dst_step, y) + lanes_origin().x, SPAN / 4, words);
#endif
}
