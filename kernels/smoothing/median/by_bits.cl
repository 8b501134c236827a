// Medians of deep images, a bit at a time from the highest. The samples of the window that still match the median
// are a mask with a word for every 32 in a row, so counting the zeros among them takes a popcount for each word.
//
// @argument global const ulong* planes
// @argument int2 padded

#define WORDS ((SIZE + 31) / 32)

INLINE uint window_bits(int word) {
  return word < WORDS - 1 ? 0xffffffff : (1u << SIZE % 32) - 1;
}

#if SIZE < 64 && !CPU
INLINE uint median_key(PARAMS, int colour, int x, int y) {
  uint matching[WORDS][SIZE];
  UNROLL for (int w = 0; w < WORDS; ++w) {
    UNROLL for (int r = 0; r < SIZE; ++r) matching[w][r] = window_bits(w);
  }
  int rank = SIZE * SIZE / 2;
  uint key = 0;
  NO_UNROLL for (int bit = BITS - 1; bit >= 0; --bit) {
    uint zeros[WORDS][SIZE];
    int count = 0;
    UNROLL for (int w = 0; w < WORDS; ++w) {
      global const ulong* entries = planes + entry_of(ARGS, colour, (uint)x / 32 + w, y) + bit;
      UNROLL for (int r = 0; r < SIZE; ++r) {
        zeros[w][r] = matching[w][r] & ~(uint)(entries[r * BITS] >> (uint)x % 32);
        count += popcount(zeros[w][r]);
      }
    }
    const bool set = count <= rank;
    rank -= set ? count : 0;
    key = 2 * key + set;
    UNROLL for (int w = 0; w < WORDS; ++w) {
      UNROLL for (int r = 0; r < SIZE; ++r) matching[w][r] = zeros[w][r] ^ (matching[w][r] & -(uint)set);
    }
  }
  return key;
}
#else
// The masks no longer fit a GPU's registers, so each is visited once for a bit: it catches up on the bit before.
INLINE uint median_key(PARAMS, int colour, int x, int y) {
  uint matching[WORDS][SIZE];
  int rank = SIZE * SIZE / 2;
  uint key = 0;
  NO_UNROLL for (int bit = BITS - 1; bit >= 0; --bit) {
    int count = 0;
    NO_UNROLL for (int w = 0; w < WORDS; ++w) {
      global const ulong* entries = planes + entry_of(ARGS, colour, (uint)x / 32 + w, y) + bit;
      _Pragma("unroll 4") for (int r = 0; r < SIZE; ++r) {
        uint mask = window_bits(w);
        if (bit < BITS - 1) {
          if (matching[w][r] == 0) continue;
          mask = matching[w][r] & ((uint)(entries[r * BITS + 1] >> (uint)x % 32) ^ (key % 2 - 1));
        }
        matching[w][r] = mask;
        count += popcount(mask & ~(uint)(entries[r * BITS] >> (uint)x % 32));
      }
    }
    const bool set = count <= rank;
    rank -= set ? count : 0;
    key = 2 * key + set;
  }
  return key;
}
#endif

KERNEL pass(PARAMS) {
  NO_UNROLL for (int i = 0; i < SPAN * ROWS; ++i) {
    const int2 at = item_origin() + (int2)(i % SPAN, i / SPAN);
    if (at.x >= out_size.x || at.y >= out_size.y) continue;
    int4 pixel = as_int4(read_pixel(ARGS, at.x, at.y));
    NO_UNROLL for (int c = 0; c < COLOURS; ++c) {
      pixel.xyz = (int3)(pixel.yz, bits_of_key(median_key(ARGS, c, at.x, at.y)));
    }
    write_pixel(ARGS, at.x, at.y, as_in_pixel(COLOURS == 1 ? pixel.zzzw : pixel));
  }
}
