// White for the edges that canny_spread.cl leaves.
//
// @argument global uint2* planes
KERNEL pass(PARAMS) {
  const Block block = own_block(out_size);
  for (int y = block.top; y < block.bottom; ++y) {
    global const uint2* words = planes + y * ((out_size.x + 31) / 32) + block.left / 32;
    OUTPUT_LINE(out, block, y);
    NO_UNROLL for (int i = 0; i < block.width; i += LANES) {
      const uint edges = words[i / 32].x >> i % 32;
      // Each byte keeps one bit of its eight.
      ulong bytes[LANES / 8];
      UNROLL for (int k = 0; k < LANES / 8; ++k) bytes[k] = (edges >> 8 * k & 255) * 0x0101010101010101ul & 0x8040201008040201ul;
      put(out + i, as(uchar, lanes_at((uchar*)bytes) != (uchar)0));
    }
    finish_line(ARGS, block, y, out);
  }
}
