// Makes one colour transparent.
// @param key 0/1/0 0..1 The colour, as red/green/blue
// @param tolerance 0.25 0..1 How far from it a colour is still removed
// @param softness 0.1 0.001..1 Width of the transition beyond that
// @output rgba

// Cb and Cr, which change little between the lit and the shaded parts of a backdrop.
float2 chroma(float3 rgb) {
  const float luma = dot(rgb, (float3)(0.299f, 0.587f, 0.114f));
  return (float2)(0.564f * (rgb.z - luma), 0.713f * (rgb.x - luma));
}

float4 color(float4 p, float3 key, float tolerance, float softness) {
  const float apart = distance(chroma(p.xyz), chroma(key));
  return (float4)(p.xyz, p.w * smoothstep(tolerance, tolerance + softness, apart));
}
