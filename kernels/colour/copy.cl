INLINE OutPixel POINT(InPixel p, Position at) {
  return p;
}
