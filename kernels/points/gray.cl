INLINE OutPixel POINT(InPixel p, Place at) {
  p.x = luma_of(p);
  return p;
}
