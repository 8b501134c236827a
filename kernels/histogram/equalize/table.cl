// Turns a histogram into cv::equalizeHist's table. One work-group does it.
//
// @argument global uint* counts
// @argument global uchar* table

// (BINS - 1) / count, correctly rounded, which OpenCL's division need not be.
INLINE float levels_per_pixel(uint count) {
  const int shift = BINS == 256 ? 55 : 47;
  const ulong dividend = (ulong)(BINS - 1) << shift;
  const ulong divisor = (ulong)(float)count;
  return ldexp(convert_float_rte(dividend / divisor | (dividend % divisor != 0)), -shift);
}

KERNEL pass(PARAMS) {
  local ulong shares[GROUP_SIZE];
  local uint darkest_count;
  uint own = 0;
  uint own_darkest = 0;
  FOR_OWN_BINS(bin) {
    if (own == 0) own_darkest = counts[bin];
    own += counts[bin];
  }
  const uint2 sums = convert_uint2(sums_in_group(own, shares));
  if (sums.x == 0 && own != 0) darkest_count = own_darkest;
  barrier(CLK_LOCAL_MEM_FENCE);

  const uint brighter = sums.y - darkest_count;
  const float scale = levels_per_pixel(max(brighter, 1u));
  uint sum = sums.x;
  FOR_OWN_BINS(bin) {
    sum += counts[bin];
    ((global Level*)table)[bin] = brighter == 0 ? bin : nearest_level(sub_sat(sum, darkest_count) * scale);
  }
}
