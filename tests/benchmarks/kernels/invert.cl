float4 color(float4 p) {
  return (float4)(1 - p.xyz, p.w);
}
