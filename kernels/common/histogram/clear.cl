// Zeroes the first `counters` of `counts`.
//
// @argument global uint* counts
// @argument int counters
KERNEL pass(PARAMS) {
  FOR_EACH_JOB(job, (counters + GROUP_SIZE - 1) / GROUP_SIZE) {
    const int i = job * GROUP_SIZE + item_index();
    if (i < counters) counts[i] = 0;
  }
}
