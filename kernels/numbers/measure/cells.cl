// A measurement is cut into `parts`, and a work-group reduces each to a record of CELLS 64-bit cells. So no
// memory has to be cleared, and no atomic waits. A cell starts at zero, and its place says how two are joined:
//
//   below FIRST_REAL        integers, added
//   below FIRST_GREATEST    a float and what its rounding lost, added
//   the rest                pairs of uints, of which the greater stay

#define FOR_EACH_PART(part) for (int part = get_group_id(1); part < parts; part += region.groups_y)

// Knuth's two-sum.
INLINE float2 plus_real(float2 sum, float term) {
  const float rounded = sum.x + term;
  const float taken = rounded - sum.x;
  return (float2)(rounded, sum.y + ((sum.x - (rounded - taken)) + (term - taken)));
}

INLINE ulong joined(int cell, ulong a, ulong b) {
  if (FIRST_GREATEST < CELLS && cell >= FIRST_GREATEST) return as_ulong(max(as_uint2(a), as_uint2(b)));
  if (FIRST_REAL == FIRST_GREATEST || cell < FIRST_REAL) return a + b;
  const float2 sum = plus_real((float2)(as_float2(a).x, as_float2(a).y + as_float2(b).y), as_float2(b).x);
  return as_ulong(plus_real((float2)(sum.x, 0), sum.y));
}

// Two short rounds, where a tree would need a barrier for each halving.
#define RAKES (GROUP_SIZE < 16 ? GROUP_SIZE : 16)

// `shares` holds CELLS * GROUP_SIZE. Every work-item must get here.
INLINE void join_in_group(const ulong* own, local ulong* shares, global ulong* record) {
#if GROUP_SIZE == 1
  UNROLL for (int cell = 0; cell < CELLS; ++cell) record[cell] = own[cell];
#else
  UNROLL for (int cell = 0; cell < CELLS; ++cell) shares[cell * GROUP_SIZE + item_index()] = own[cell];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint rake = item_index(); rake < CELLS * RAKES; rake += GROUP_SIZE) {
    local ulong* first = shares + rake / RAKES * GROUP_SIZE + rake % RAKES;
    ulong all = 0;
    for (int i = 0; i < GROUP_SIZE; i += RAKES) {
      if (GROUP_SIZE % RAKES == 0 || i + rake % RAKES < GROUP_SIZE) all = joined(rake / RAKES, all, first[i]);
    }
    *first = all;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int cell = item_index(); cell < CELLS; cell += GROUP_SIZE) {
    ulong all = 0;
    for (int i = 0; i < RAKES; ++i) all = joined(cell, all, shares[cell * GROUP_SIZE + i]);
    record[cell] = all;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
}

// The work-group joins that many records into one.
INLINE void join_records(global const ulong* records, int parts, local ulong* shares, global ulong* record) {
  ulong own[CELLS] = {0};
  for (int part = item_index(); part < parts; part += GROUP_SIZE) {
    UNROLL for (int cell = 0; cell < CELLS; ++cell) own[cell] = joined(cell, own[cell], records[part * CELLS + cell]);
  }
  join_in_group(own, shares, record);
}
