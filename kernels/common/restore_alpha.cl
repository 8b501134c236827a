INLINE OutPixel POINT(InPixel p, Position at, OutPixel original) {
  return (OutPixel)(p.xyz, original.w);
}
