// `share` is that of the second image, or if it has alpha, the share for each step of its alpha.
INLINE OutPixel POINT(InPixel p, Position at, ImagePixel image, float share) {
  const InPixel q = at_first_depth(image);
#if IMAGE_HAS_ALPHA
  const float4 first = convert_float4(p);
  p.xyz = to_out_pixel(first + (convert_float4(q) - first) * (image.w * share)).xyz;
#elif IN_BYTES == 4
  p.xyz = (p * (1 - share) + q * share).xyz;
#else
  const uint parts = (uint)(share * 65536);
  const uint4 sum = as_uint4(p) * (65536 - parts) + as_uint4(q) * parts;
  // Ties go to even.
  p.xyz = as_int4((sum + 32767 + (sum >> 16 & 1)) >> 16).xyz;
#endif
  return p;
}
