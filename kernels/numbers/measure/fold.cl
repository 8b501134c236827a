// One work-group joins the records of all parts into record `which` of `totals`.
//
// @argument global ulong* records
// @argument global ulong* totals
// @argument int which
// @argument int parts

KERNEL pass(PARAMS) {
  local ulong shares[CELLS * GROUP_SIZE];
  join_records(records, parts, shares, totals + which * CELLS);
}
