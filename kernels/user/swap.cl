// RGB to BGR, and back.
INLINE OutPixel POINT(InPixel p, Position at) {
  return p.zyxw;
}
