// The floor for any filter: each byte read once and written once, 16 to a work-item.
kernel void copy(global const uint4* restrict from, global uint4* restrict to, uint count) {
  const uint i = get_global_id(0);
  if (i < count) to[i] = from[i];
}

// What a launch costs with no work in it.
kernel void nothing(void) {}
