// luma > mean * (1 + k * (deviation / 128 - 1)), given the window's sums from moments.cl. Both sides are
// squared, because a square root is not the same on every device. The CPU's version has the same operations.
INLINE OutPixel POINT(InPixel sums, Position at, int4 luma, int area, float mean_share, float deviation_share) {
  const int total = (int)sums.x;
  const long spread = (long)area * (((int)sums.y << 8) + (int)sums.z) - (long)total * total;
  const float excess = (float)(luma.x * area) - sums.x * mean_share;
  const float gain = sums.x * deviation_share;
  return excess > 0 && excess * excess > gain * gain * (float)spread ? 255 : 0;
}
