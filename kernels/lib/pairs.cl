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
  const uint first = (tile_word(tile, i, dy) >> 8 * (byte % 2)) & 0x00ff00ff;
  if (byte < 2) return first;
  const uint second = (tile_word(tile, i + 2, dy) >> 8 * (byte % 2)) & 0x00ff00ff;
  return first >> 16 | second << 16;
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
