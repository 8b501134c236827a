INLINE OutPixel POINT(InPixel p, Position at) {
  p.xyz = (JOIN(convert_, InPixel)((float4)(IN_WHITE)) - p).xyz;
  return p;
}
