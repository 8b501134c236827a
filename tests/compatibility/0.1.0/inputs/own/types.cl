// Each type of parameter, a typedef, a condition and includes.
// @param count Required
// @param offset 10 -100..100
// @param large 5000000000
// @param tint 1/0.8/0.6 0..1 A vector
// @param on false
#include "parts/scale.h"
typedef float3 Tint;
#ifdef UNIT
float4 color(float4 p, uchar count, short offset, long large, Tint tint, bool on) {
  return (float4)(p.xyz * tint * SCALED(count) + offset / 255.0f + (large >> 32) * 0.1f + (on ? 0.2f : 0), p.w);
}
#endif
