// The histogram bin of a pixel's first channel. Floats are counted as 16-bit samples.
#define bin_of_int4(p) (p).x
#define bin_of_float4(p) saturated_int4((p) * 65535, 65535).x
