// Between cvocl's rows of CHANNELS samples of BYTES each, and the RGBA images of a kernel written for FFmpeg.

// It also clears `result`, so that pixels which the kernel skips are black.
kernel void to_image(global const uchar* rows, uint pitch, write_only image2d_t image, write_only image2d_t result) {
  const int2 xy = (int2)(get_global_id(0), get_global_id(1));
  if (any(xy >= get_image_dim(image))) return;
  const int4 bits = cvocl_load_global(rows + (size_t)xy.y * pitch + xy.x * CHANNELS * BYTES, CHANNELS, BYTES);
  write_imagef(image, xy, cvocl_to_unit(bits, BYTES, false));
  write_imagef(result, xy, (float4)(0));
}

kernel void from_image(read_only image2d_t image, global uchar* rows, uint pitch) {
  const int2 xy = (int2)(get_global_id(0), get_global_id(1));
  if (any(xy >= get_image_dim(image))) return;
  const sampler_t plain = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
  const int4 bits = cvocl_from_unit(read_imagef(image, plain, xy), BYTES, false, false, 0);
  const int samples[4] = {bits.x, CHANNELS == 2 ? bits.w : bits.y, bits.z, bits.w};
  global uchar* at = rows + (size_t)xy.y * pitch + xy.x * CHANNELS * BYTES;
  for (int c = 0; c < CHANNELS; ++c) {
    if (BYTES == 1) at[c] = samples[c];
    if (BYTES == 2) ((global ushort*)at)[c] = samples[c];
    if (BYTES == 4) ((global int*)at)[c] = samples[c];
  }
}
