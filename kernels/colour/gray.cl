INLINE OutPixel POINT(InPixel p, Position at) {
  p.x = luma_of(p);
  return p;
}
