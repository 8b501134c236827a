// Makes one image of PLANES gray ones, of which `p` is the last. Two get zeros for a third if the output has one.
#if PLANES == 2
INLINE OutPixel POINT(InPixel p, Position at, InPixel plane0) {
  return (OutPixel)(plane0.x, p.x, 0, p.x);
}
#elif PLANES == 3
INLINE OutPixel POINT(InPixel p, Position at, InPixel plane0, InPixel plane1) {
  return (OutPixel)(plane0.x, plane1.x, p.x, p.w);
}
#else
INLINE OutPixel POINT(InPixel p, Position at, InPixel plane0, InPixel plane1, InPixel plane2) {
  return (OutPixel)(plane0.x, plane1.x, plane2.x, p.x);
}
#endif
