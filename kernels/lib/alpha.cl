// Linear filters weigh colours by alpha, so that what is transparent leaves no fringe. WHITE is opaque alpha.

// Dividing by no less than this keeps rounding noise out of the colours of invisible pixels.
#define LEAST_ALPHA (WHITE * (0.25f / 255))

INLINE float4 premultiply_pixel(float4 p) {
  return IN_CHANNELS % 2 == 0 ? (float4)(p.xyz * p.w, p.w) : p;
}

INLINE float4 unpremultiply_pixel(float4 p) {
  return IN_CHANNELS % 2 == 0 ? (float4)(p.xyz * (1 / fmax(p.w, LEAST_ALPHA)), p.w) : p;
}

#ifdef Floats
// Each sample's own alpha.
#define ALPHAS(v) JOIN(JOIN(ALPHAS_, SPAN), JOIN(_OF_, IN_CHANNELS))(v)
#define ALPHAS_4_OF_2(v) v.s1133
#define ALPHAS_4_OF_4(v) v.s3333
#define ALPHAS_8_OF_2(v) v.s11335577
#define ALPHAS_8_OF_4(v) v.s33337777
#define ALPHAS_16_OF_2(v) v.s1133557799bbddff
#define ALPHAS_16_OF_4(v) v.s33337777bbbbffff

INLINE Floats premultiply(Floats v) {
#if IN_HAS_ALPHA
  v = as_floats(with_alpha_of(as_ints(v * ALPHAS(v)), as_ints(v)));
#endif
  return v;
}

INLINE Floats unpremultiply(Floats v) {
#if IN_HAS_ALPHA
  v = as_floats(with_alpha_of(as_ints(v * (1 / fmax(ALPHAS(v), LEAST_ALPHA))), as_ints(v)));
#endif
  return v;
}
#endif
