// For weighted means with exponential weights. LANES pixels go through together: the SPAN, up to 16, or ONE_LANE.

#if SPAN == 1 || ONE_LANE
#define LANES 1
#define Vector(type) type
#define load_vector(from) (*(from))
#define store_vector(value, to) (*(to) = (value))
#else
#if SPAN > 16
#define LANES 16
#else
#define LANES SPAN
#endif
#define Vector(type) JOIN(type, LANES)
#define load_vector(from) Vector(vload)(0, from)
#define store_vector(value, to) Vector(vstore)(value, 0, to)
#endif

// A colour with a NaN or an infinity is at no distance from any other, so all of it counts as NaN.
INLINE InPixel comparable(InPixel p) {
#if IN_BYTES == 4
  if (!all(isfinite(p.xyz))) p.xyz = NAN;
#endif
  return p;
}

// CPU runtimes call a library for each exp2(). The polynomial is good to 1 part in 10,000.
INLINE Vector(float) power_of_two(Vector(float) exponent) {
  if (!CPU) return exp2(exponent);
  const Vector(float) bounded = fmax(exponent, -100.0f);
  const Vector(float) whole = bounded + ROUNDER;
  const Vector(float) f = bounded - (whole - ROUNDER);
  const Vector(float) fraction = mad(mad(mad(f, 0.05500893f, 0.24221098f), f, 0.69328293f), f, 1.0f);
  return Vector(as_float)(Vector(as_int)(fraction) + (Vector(as_int)(whole) << 23));
}
