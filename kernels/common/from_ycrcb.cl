// cv::COLOR_YCrCb2RGB.
INLINE OutPixel POINT(InPixel p, Position at) {
#if IN_BYTES == 4
  const float2 c = p.yz - 0.5f;
  p.xyz = p.x + (float3)(1.403f * c.x, -0.714f * c.x - 0.344f * c.y, 1.773f * c.y);
#else
  const int white = IN_WHITE;
  const int2 c = p.yz - (white + 1) / 2;
  const int4 chroma = ((int4)(22987 * c.x, -11698 * c.x - 5636 * c.y, 29049 * c.y, 0) + 8192) >> 14;
  p.xyz = clamp(p.x + chroma, (int4)(0), (int4)(white)).xyz;
#endif
  return BGR ? p.zyxw : p;
}
