// What the histogram kernels share. The host defines BINS (256 for 8-bit images, else 65536), Level (the type of
// a bin's number), BIN_OF(pixel) and SAMPLE_OF(bin), for the points that apply their results too.
//
// A kernel with several jobs (bands of rows, or tiles) gives each to a whole work-group, whatever its shape.

#define FOR_EACH_JOB(job, count) \
  for (int job = get_group_id(1) * region.groups_x + get_group_id(0); job < (count); job += region.groups_x * region.groups_y)

// The bins that a work-item takes when its group goes through one histogram.
#define BINS_PER_ITEM ((BINS + GROUP_SIZE - 1) / GROUP_SIZE)
#define FOR_OWN_BINS(bin) \
  for (int bin = item_index() * BINS_PER_ITEM; bin < min((item_index() + 1) * BINS_PER_ITEM, BINS); ++bin)

// The sum of `own` over the work-items before this one, and over all. Every work-item must get here.
INLINE ulong2 sums_in_group(ulong own, local ulong* shares) {
  barrier(CLK_LOCAL_MEM_FENCE);
  shares[item_index()] = own;
  barrier(CLK_LOCAL_MEM_FENCE);
  ulong2 sums = 0;
  for (int i = 0; i < GROUP_SIZE; ++i) sums += (ulong2)(i < item_index() ? shares[i] : 0, shares[i]);
  return sums;
}

INLINE Level nearest_level(float value) {
  return nearest4((float4)(fmin(value, BINS - 1.0f))).x;
}
