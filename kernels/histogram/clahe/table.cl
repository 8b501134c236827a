// Turns each tile's histogram into its table. Counts over `limit` are shared out as cv::CLAHE does it: evenly,
// and the remainder to bins at regular intervals.
//
// @argument int tiles
// @argument int tile_area
// @argument int limit
// @argument float scale
// @argument global uint* counts
// @argument global uchar* table
KERNEL pass(PARAMS) {
  local ulong shares[GROUP_SIZE];
  FOR_EACH_JOB(tile, tiles * tiles) {
    global const uint* histogram = counts + tile * BINS;
    uint own = 0;
    FOR_OWN_BINS(bin) own += min(histogram[bin], (uint)limit);
    const uint2 sums = convert_uint2(sums_in_group(own, shares));

    const uint excess = tile_area - sums.y;
    const uint remainder = excess % BINS;
    const uint interval = BINS / max(remainder, 1u);
    uint sum = sums.x;
    FOR_OWN_BINS(bin) {
      sum += min(histogram[bin], (uint)limit);
      const uint shared_out = excess / BINS * (bin + 1) + min(bin / interval + 1, remainder);
      ((global Level*)table)[tile * BINS + bin] = nearest_level((sum + shared_out) * scale);
    }
  }
}
