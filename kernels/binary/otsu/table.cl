// Finds the bin that splits a histogram with the most variance between the two classes. One work-group does it.
//
// @argument global uint* counts
// @argument global uchar* table

#if defined(cl_khr_fp64) && !defined(WITHOUT_DOUBLES)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define Real double
#define AS_OPENCV_ROUNDS (BINS == 256)
#else
#define Real float
#define AS_OPENCV_ROUNDS 0
#endif

typedef struct {
  Real variance;
  int bin;
} Split;

// The earlier of two equal splits wins.
INLINE Split better(Split earlier, Real variance, int bin) {
  const Split later = {variance, bin};
  return variance > earlier.variance ? later : earlier;
}

#if AS_OPENCV_ROUNDS
// Ties between splits are settled by the rounding in OpenCV's running mean, so one work-item repeats it step by
// step. `shares` comes in as each bin's share of the pixels, and leaves as the share up to that bin.
INLINE void run_means(local double* shares, local double* means) {
  double share = 0;
  double mean = 0;
  for (int bin = 0; bin < BINS; ++bin) {
    const double own = shares[bin];
    mean *= share;
    share += own;
    const bool splits = fmin(share, 1 - share) >= FLT_EPSILON;
    if (splits) mean = (mean + bin * own) / share;
    shares[bin] = splits ? share : 0;
    means[bin] = mean;
  }
}
#endif

KERNEL pass(PARAMS) {
  local ulong sums[GROUP_SIZE];
  local Real variances[GROUP_SIZE];
  local int bins[GROUP_SIZE];
  ulong own_pixels = 0;
  ulong own_levels = 0;
  FOR_OWN_BINS(bin) {
    own_pixels += counts[bin];
    own_levels += (ulong)counts[bin] * bin;
  }
  ulong2 pixels = sums_in_group(own_pixels, sums);
  ulong2 levels = sums_in_group(own_levels, sums);

  Split best = {0, 0};
#if AS_OPENCV_ROUNDS
  local double shares[BINS];
  local double means[BINS];
  const double scale = 1.0 / pixels.y;
  FOR_OWN_BINS(bin) shares[bin] = counts[bin] * scale;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item_index() == 0) run_means(shares, means);
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_OWN_BINS(bin) {
    const double gap = means[bin] - (levels.y * scale - shares[bin] * means[bin]) / (1 - shares[bin]);
    best = better(best, shares[bin] * (1 - shares[bin]) * gap * gap, bin);
  }
#else
  FOR_OWN_BINS(bin) {
    pixels.x += counts[bin];
    levels.x += (ulong)counts[bin] * bin;
    const Real dark = pixels.x;
    const Real bright = pixels.y - pixels.x;
    if (counts[bin] == 0 || fmin(dark, bright) < FLT_EPSILON * (Real)pixels.y) continue;
    const Real gap = (Real)(levels.y - levels.x) / bright - (Real)levels.x / dark;
    best = better(best, dark * bright * gap * gap, bin);
  }
#endif

  variances[item_index()] = best.variance;
  bins[item_index()] = best.bin;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item_index() != 0) return;
  for (int i = 1; i < GROUP_SIZE; ++i) best = better(best, variances[i], bins[i]);
  *(global int*)table = best.bin;
}
