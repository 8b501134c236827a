// Canny's first half, as OpenCV computes it: the L1 Sobel magnitude, thinned to its maxima along the gradient. For each
// 32 pixels of a row, `planes` gets a word of the edges in x, and one of the weak pixels that may yet join them in y.
//
// @argument global uint2* planes
// @argument int low
// @argument int high

typedef Lanes(short) Shorts;

// Gradients start one pixel to the left of the block.
INLINE void find_gradients(uchar* const* window, int count, short* across, short* down, short* magnitudes) {
  NO_UNROLL for (int i = 0; i < count; i += LANES) {
#define AT(row, column) to(short, lanes_at(window[row] + i + column))
    const Shorts falling = AT(2, 2) - AT(0, 0), rising = AT(0, 2) - AT(2, 0);
    const Shorts x = falling + rising + (AT(1, 2) - AT(1, 0)) * (short)2;
    const Shorts y = falling - rising + (AT(2, 1) - AT(0, 1)) * (short)2;
    put(across + i, x);
    put(down + i, y);
    put(magnitudes + i, most(x, -x) + most(y, -y));
  }
}

// 1 for a weak pixel and 2 for an edge.
INLINE Lanes(uchar) classify(PARAMS, Shorts x, Shorts y, short* const* magnitudes, int i) {
#define AROUND(row, column) lanes_at(magnitudes[row] + i + column)
  const Shorts run = most(x, -x);
  // The rise beyond 22.5 degrees, with OpenCV's 15-bit tangent. That of 67.5 degrees is 2 more.
  const Shorts excess = most(y, -y) - to(short, to(uint, as(ushort, run)) * (2 * 13573u) >> 16);
  const Shorts level = excess <= (short)0, steep = excess > run + run, crossed = (x ^ y) < (short)0;
  // What the magnitude must exceed. On a plateau along an axis the first pixel wins.
  const Shorts first = level ? AROUND(1, 0) : steep ? AROUND(0, 1) : crossed ? AROUND(0, 2) : AROUND(0, 0);
  const Shorts second = level ? AROUND(1, 2) - (short)1 : steep ? AROUND(2, 1) - (short)1 : crossed ? AROUND(2, 0) : AROUND(2, 2);
  const Shorts own = AROUND(1, 1);
  const Shorts peak = (own > first) & (own > second) & (own > (short)low);
  return to(uchar, peak & (own > (short)high ? (Shorts)(2) : (Shorts)(1)));
}

// The lowest bit of each of eight bytes.
INLINE uint gathered(ulong bytes) {
  return (bytes & 0x0101010101010101) * 0x0102040810204080 >> 56;
}

KERNEL pass(PARAMS) {
  const Block block = own_block(in_size);
  LINES(uchar, window, 3);
  LINES(short, across, 2);
  LINES(short, down, 2);
  LINES(short, magnitudes, 3);
  ulong classes[WIDEST_BLOCK / 8] ALIGNED;
  for (int y = block.top - 4; y < block.bottom; ++y) {
    read_line(ARGS, block, y + 2, advance(uchar, window, 3));
    if (y < block.top - 2) continue;
    short* newest = advance(short, magnitudes, 3);
    find_gradients(window, block.width + 2, advance(short, across, 2), advance(short, down, 2), newest);
    // Outside the image the magnitude is 0.
    if (block.left == 0) newest[0] = 0;
    if (block.left + block.width == in_size.x) newest[block.width + 1] = 0;
    if (y + 1 < 0 || y + 1 == in_size.y) {
      NO_UNROLL for (int i = 0; i < block.width + 2; i += LANES) put(newest + i, (Shorts)(0));
    }
    if (y < block.top) continue;
    NO_UNROLL for (int i = 0; i < block.width; i += LANES) {
      fetch_input(ARGS, block.left, y + 3, i);
      put((uchar*)classes + i, classify(ARGS, lanes_at(across[0] + i + 1), lanes_at(down[0] + i + 1), magnitudes, i));
    }
    NO_UNROLL for (int i = block.width; i % 32 != 0; ++i) ((uchar*)classes)[i] = 0;
    global uint2* words = planes + y * ((in_size.x + 31) / 32) + block.left / 32;
    NO_UNROLL for (int word = 0; 32 * word < block.width; ++word) {
      uint edges = 0, weak = 0;
      UNROLL for (int k = 0; k < 4; ++k) {
        edges |= gathered(classes[4 * word + k] >> 1) << 8 * k;
        weak |= gathered(classes[4 * word + k]) << 8 * k;
      }
      words[word] = (uint2)(edges, weak);
    }
  }
}
