// One work-group joins the records of all parts into record `which` of `totals`.
//
// @argument global ulong* records
// @argument global ulong* totals
// @argument int which
// @argument int parts

KERNEL pass(PARAMS) {
  local ulong shares[CELLS * GROUP_SIZE];
  ulong own[CELLS] = {0};
  for (int part = item_index(); part < parts; part += GROUP_SIZE) {
    UNROLL for (int cell = 0; cell < CELLS; ++cell) own[cell] = joined(cell, own[cell], records[part * CELLS + cell]);
  }
  join_in_group(own, shares, totals + which * CELLS);
}
