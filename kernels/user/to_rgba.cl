// A further picture as packed RGBA, on its way into an image2d_t. The host defines Sample, CHANNELS, WHITE and BGR.
kernel void to_rgba(global const uchar* from, uint pitch, global Sample* to, int width) {
  const size_t x = get_global_id(0);
  const size_t y = get_global_id(1);
  global const Sample* p = (global const Sample*)(from + y * pitch) + x * CHANNELS;
  to += 4 * (y * width + x);
  for (int c = 0; c < 3; ++c) to[c] = p[CHANNELS < 3 ? 0 : BGR ? 2 - c : c];
  to[3] = CHANNELS % 2 == 0 ? p[CHANNELS - 1] : WHITE;
}
