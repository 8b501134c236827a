// One of an image's independent channels, CHANNEL, as a gray image.
INLINE OutPixel POINT(InPixel p, Position at) {
  return JOIN(as_, OutPixel)((int4)(channel_of(as_int4(p), CHANNEL, IN_CHANNELS)));
}
