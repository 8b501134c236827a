INLINE OutPixel POINT(InPixel p, Place at, OutPixel original) {
  return (OutPixel)(p.xyz, original.w);
}
