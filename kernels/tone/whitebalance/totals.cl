// One work-group joins the records of all parts into one more, and writes it to `values` as floats.
//
// @argument global ulong* records
// @argument global float* values
// @argument int parts

KERNEL pass(PARAMS) {
  local ulong shares[CELLS * GROUP_SIZE];
  global ulong* totals = records + parts * CELLS;
  join_records(records, parts, shares, totals);
  // Each work-item reads the cells that it wrote.
  for (int cell = item_index(); cell < CELLS; cell += GROUP_SIZE) {
    values[cell] = IN_BYTES < 4 ? (float)totals[cell] : as_float2(totals[cell]).x;
  }
}
