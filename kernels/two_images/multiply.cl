INLINE OutPixel POINT(InPixel p, Position at, ImagePixel image, float reciprocal_white) {
  const InPixel q = at_first_depth(image);
#if IN_BYTES == 1
  // The nearest integer to p * q / 255.
  const int4 product = p * q + 128;
  p.xyz = ((product + (product >> 8)) >> 8).xyz;
#else
  // In OpenCV's order, which decides how a 16-bit product rounds.
  p.xyz = to_out_pixel(reciprocal_white * convert_float4(p) * convert_float4(q)).xyz;
#endif
  return p;
}
