INLINE OutPixel POINT(InPixel p, Position at, ImagePixel image) {
  const InPixel q = at_first_depth(image);
#if IN_BYTES == 4
  p.xyz = fabs(p - q).xyz;
#else
  p.xyz = as_int4(abs(p - q)).xyz;
#endif
  return p;
}
