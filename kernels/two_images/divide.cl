// White is 1, and a division by zero gives zero.
INLINE OutPixel POINT(InPixel p, Position at, ImagePixel image) {
  const InPixel q = at_first_depth(image);
#if IN_BYTES == 4
  // A device may divide less exactly than the CPU, which shows in large quotients. One correction mends that.
  const float4 rough = p / q;
  const float4 corrected = rough + fma(-rough, q, p) / q;
  p.xyz = (q == 0 ? 0 : isfinite(corrected) ? corrected : rough).xyz;
#else
  // OpenCV divides floats, so the dividend has 24 bits, and a quotient within half a float's step of a tie is one.
  const uint4 divisor = as_uint4(max(q, (int4)(1)));
  const uint4 dividend = convert_uint4(convert_float4(min(p, q)) * IN_WHITE);
  const uint4 whole = dividend / divisor;
  const int4 past_half = as_int4(2 * (dividend - whole * divisor) - divisor);
  const int4 is_tie = abs(past_half) <= divisor >> (clz(whole) - 8);
  p.xyz = (as_int4(whole) + (is_tie ? as_int4(whole & 1) : -(past_half > 0))).xyz;
#endif
  return p;
}
