// White above the bin that histogram/otsu.cl chose, else black.
INLINE OutPixel POINT(InPixel p, Position at, global const uchar* table) {
  p.x = BIN_OF(p) > *(global const int*)table ? OUT_WHITE : 0;
  return p;
}
