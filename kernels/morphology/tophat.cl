// An opening is never brighter than its original.
INLINE OutPixel POINT(InPixel opened, Position at, InPixel original) {
  return (OutPixel)(original.xyz - opened.xyz, original.w);
}
