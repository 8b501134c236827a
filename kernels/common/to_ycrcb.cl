// cv::COLOR_RGB2YCrCb. Its integer luma has 14-bit weights, unlike gray's.
INLINE OutPixel POINT(InPixel p, Position at) {
  const InPixel rgb = BGR ? p.zyxw : p;
#if IN_BYTES == 4
  p.x = luma_of(p);
  p.yz = (rgb.xz - p.x) * (float2)(0.713f, 0.564f) + 0.5f;
#else
  const int white = IN_WHITE;
  p.x = (4899 * rgb.x + 9617 * rgb.y + 1868 * rgb.z + 8192) >> 14;
  p.yz = clamp((((rgb.xz - p.x) * (int2)(11682, 9241) + 8192) >> 14) + (white + 1) / 2, (int2)(0), (int2)(white));
#endif
  return p;
}
