// Black where the second image is black or fully transparent.
INLINE OutPixel POINT(InPixel p, Position at, ImagePixel image) {
  // Without their signs, integers and floats are zero alike.
  const int4 bits = as_int4(image) & 0x7fffffff;
  if ((bits.x | bits.y | bits.z) == 0 || bits.w == 0) p.xyz = 0;
  return p;
}
