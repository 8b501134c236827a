INLINE OutPixel POINT(InPixel p, Position at, ImagePixel image) {
  const InPixel q = at_first_depth(image);
#if IN_BYTES == 4
  p.xyz += q.xyz;
#else
  p.xyz = min(p + q, (int4)((int)OUT_WHITE)).xyz;
#endif
  return p;
}
