INLINE OutPixel POINT(InPixel p, Place at) {
  return p;
}
