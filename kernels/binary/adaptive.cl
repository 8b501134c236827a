// `mean` is the mean of the window around `luma`.
INLINE OutPixel POINT(InPixel mean, Position at, int4 luma, int offset) {
  return luma.x - mean.x > -offset ? 255 : 0;
}
