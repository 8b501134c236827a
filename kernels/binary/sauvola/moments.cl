// A sample and the two bytes of its square, so that an 8-bit box filter can sum both.
INLINE OutPixel POINT(InPixel p, Position at) {
  const int square = p.x * p.x;
  return (int4)(p.x, square >> 8, square & 0xff, 0);
}
