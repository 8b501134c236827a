// Joins the runs on the rims of label.cl's blocks to the edges and rims that they touch. The unit of this kernel's
// tiling is a word.
//
// @argument global uint2* planes
// @argument global uint* rims
// @argument global uint* parents
KERNEL pass(PARAMS) {
  local Joins joins;
  if (item_index() == 0) joins.count = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  const int pitch = words_across(in_size);
  NO_UNROLL for (int i = 0; i < SPAN * ROWS; ++i) {
    const int2 own = item_origin() + (int2)(i % SPAN, i / SPAN);
    if (own.x >= pitch || own.y >= in_size.y || rims[own.y * pitch + own.x] == 0) continue;
    uint edges[9];
    uint runs[9];
    UNROLL for (int k = 0; k < 9; ++k) {
      const int2 at = own + (int2)(k % 3 - 1, k / 3 - 1);
      const bool inside = (uint)at.x < pitch && (uint)at.y < in_size.y;
      edges[k] = inside ? planes[at.y * pitch + at.x].x : 0;
      runs[k] = inside ? rims[at.y * pitch + at.x] : 0;
    }
    list_joins(&joins, parents, runs, touching(edges), own.y * pitch + own.x, pitch);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_OWN_SHARE(i, joins) join(parents, joins.pairs[i].x, joins.pairs[i].y);
}
