// Rings that spread from the middle as time passes.
// @param height 6 0..32 How far pixels move
// @param wavelength 48 4..1000 Pixels from one ring to the next
// @param speed 1 -10..10 Rings each second
// @radius 32
float4 pixel(Image src, int2 xy, float height, float wavelength, float speed) {
  const float2 position = convert_float2(xy);
  const float2 outward = position - convert_float2(src.size - 1) / 2;
  const float away = length(outward);
  const float wave = sinpi(2 * (away / wavelength - speed * src.time));
  return sample(src, position + outward * (height * wave / fmax(away, 1.0f)));
}
