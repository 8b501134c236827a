INLINE OutPixel POINT(InPixel p, Place at) {
  p.xyz = (JOIN(convert_, InPixel)((float4)(IN_WHITE)) - p).xyz;
  return p;
}
