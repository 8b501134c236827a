// RGB to BGR, and back.
INLINE OutPixel POINT(InPixel p, Place at) {
  return p.zyxw;
}
