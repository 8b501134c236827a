// Sharpens, and tints the result.
//
// The first line above is this file's help. Run it and change it:
//
//   cvocl FILE photo.jpg -o out.jpg
//   cvocl FILE:amount=3:tint=0.8/0.9/1.2 photo.jpg -o out.jpg
//   cvocl help FILE       lists the parameters
//   cvocl check FILE      builds it on every device
//
// Each parameter after `xy` gets a line with its name, default, range and help:
// @param amount 1.5 0..10 How much to sharpen
// @param tint 1.1/1/0.85 0..2 Factors for red, green and blue
//
// How far fetch and sample reach from xy. It makes them faster. Leave it out to read anywhere.
// @radius 1

// This is OpenCL C, called once for each pixel. Pixels are RGBA in 0..1, whatever the file holds.
//
//   fetch(src, int2)       a pixel; outside the image, the nearest one inside
//   sample(src, float2)    the same between pixels, bilinear
//   src.size, src.frame, src.time
//
// For an effect that needs neither neighbours nor position, write float4 color(float4 p, ...) instead.
float4 pixel(Image src, int2 xy, float amount, float3 tint) {
  const float4 p = fetch(src, xy);
  const float4 around = (fetch(src, xy + (int2)(-1, 0)) + fetch(src, xy + (int2)(1, 0)) +
                         fetch(src, xy + (int2)(0, -1)) + fetch(src, xy + (int2)(0, 1))) / 4;
  const float3 sharp = p.xyz + amount * (p.xyz - around.xyz);
  return (float4)(sharp * tint, p.w);
}
