// Maps the first channel through the table of histogram/equalize.cl.
INLINE OutPixel POINT(InPixel p, Position at, global const uchar* table) {
  p.x = SAMPLE_OF(((global const Level*)table)[BIN_OF(p)]);
  return p;
}
