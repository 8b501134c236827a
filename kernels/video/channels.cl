// Integer pixels as RGB or RGBA. Where alpha has to go, they are laid over `behind`.
INLINE OutPixel POINT(InPixel p, Position at, int4 behind) {
  if (OUT_CHANNELS == 4) return p;
  const uint white = (uint)IN_WHITE;
  const uint alpha = p.w;
  return convert_int4((convert_uint4(p) * alpha + convert_uint4(behind) * (white - alpha) + white / 2) / white);
}
