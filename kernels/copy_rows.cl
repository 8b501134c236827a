// Copies rows of `bytes` bytes between any offsets and pitches, and touches no byte outside them.
// A work-item fills one aligned run of 16 bytes from the five aligned words that hold its source.

kernel void copy_rows(global const uchar* restrict from, ulong from_offset, ulong from_pitch, global uchar* restrict to,
                      ulong to_offset, ulong to_pitch, int bytes, int rows) {
  const int y = get_global_id(1);
  if (y >= rows) return;
  from += from_offset + y * from_pitch;
  to += to_offset + y * to_pitch;
  const int x = 16 * (int)get_global_id(0) - (int)((size_t)to % 16);
  const int skew = ((size_t)from + x) % 4;
  if (x >= skew && x - skew + 20 <= bytes) {
    global const uint* words = (global const uint*)(from + x - skew);
    const uint4 low = (uint4)(words[0], words[1], words[2], words[3]);
    const uint4 high = (uint4)(low.yzw, words[4]);
    *(global uint4*)(to + x) = skew == 0 ? low : low >> (uint4)(8 * skew) | high << (uint4)(32 - 8 * skew);
    return;
  }
  // All loads come before any store, so that their waits overlap.
  uchar run[16];
#pragma unroll
  for (int i = 0; i < 16; ++i) run[i] = x + i >= 0 && x + i < bytes ? from[x + i] : 0;
#pragma unroll
  for (int i = 0; i < 16; ++i) {
    if (x + i >= 0 && x + i < bytes) to[x + i] = run[i];
  }
}
