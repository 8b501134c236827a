// Copies the colours into `planes` of floats, each `padded` in size, with a reflected border of REACH pixels.
KERNEL pass(PARAMS) {
  const int2 origin = item_origin();
  for (int y = origin.y; y < min(origin.y + ROWS, padded.y); ++y) {
    for (int x = origin.x; x < min(origin.x + SPAN, padded.x); ++x) {
      const float4 p = convert_float4(read_pixel(ARGS, reflect(x - REACH, in_size.x), reflect(y - REACH, in_size.y)));
      UNROLL for (int c = 0; c < COLOURS; ++c) {
        planes[((size_t)c * padded.y + y) * padded.x + x] = c == 0 ? p.x : c == 1 ? p.y : p.z;
      }
    }
  }
}
