// The file that an inline expression is put into. Whatever type it has becomes a colour.

float3 __attribute__((overloadable)) as_colour(float v) { return (float3)(v); }
float3 __attribute__((overloadable)) as_colour(float2 v) { return (float3)(v, 0); }
float3 __attribute__((overloadable)) as_colour(float3 v) { return v; }
float3 __attribute__((overloadable)) as_colour(float4 v) { return v.xyz; }
// A comparison is 1 where it holds, though OpenCL makes that -1 in a vector.
float3 __attribute__((overloadable)) as_colour(int v) { return (float3)(v); }
float3 __attribute__((overloadable)) as_colour(int3 v) { return fabs(convert_float3(v)); }
float3 __attribute__((overloadable)) as_colour(int4 v) { return as_colour(v.xyz); }

float4 pixel(Image src, int2 xy) {
  const float4 p = fetch(src, xy);
  const float r = p.x, g = p.y, b = p.z, a = p.w;
  const float x = xy.x, y = xy.y;
  const int2 size = src.size;
  const float2 uv = (convert_float2(xy) + 0.5f) / convert_float2(size);
  const float t = src.time, time = src.time;
  const int frame = src.frame;
#line 1
  return (float4)(as_colour(EXPRESSION), a);
}
