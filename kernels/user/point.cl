// Calls a user's `color`, or a `pixel` that reads no neighbours.
INLINE OutPixel POINT(InPixel p, Position at USER_PARAMS) {
  // A row's padding may hold any float, and the user's code may index a table with it.
  const int4 bits = IN_BYTES == 4 && at.xy.x >= at.size.x ? (int4)(0) : as_int4(p);
  const float4 unit = cvocl_to_unit(bits, IN_BYTES, BGR);
#if TAKES_IMAGE
  Image image = cvocl_image(CVOCL_ONE_PIXEL, at.size, IN_CHANNELS, IN_BYTES, at.frame, at.time);
  image.cvocl.one_pixel = unit;
  const float4 result = USER_FUNCTION(image, min(at.xy, at.size - 1) USER_ARGS);
#else
  const float4 result = USER_FUNCTION(unit USER_ARGS);
#endif
  return JOIN(as_, OutPixel)(cvocl_from_unit(result, OUT_BYTES, BGR, GIVES_GRAY, at.frame));
}
