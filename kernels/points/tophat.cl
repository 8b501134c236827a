// An opening is never brighter than its original.
INLINE OutPixel POINT(InPixel opened, Place at, InPixel original) {
  return (OutPixel)(original.xyz - opened.xyz, original.w);
}
