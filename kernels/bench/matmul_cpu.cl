// C = A B for square, row-major matrices whose side is a multiple of 128, on a device with vector registers.
// A work-item makes 16 columns of 128 rows. It copies slices of B's columns into consecutive memory, since
// rows that lie a power of two apart evict each other from the cache.

#define DEPTH 128
#define ROWS 4

kernel void matmul(global const float* restrict a, global const float16* restrict b, global float16* restrict c,
                   int side) {
  const int pitch = side / 16;
  const int x = get_global_id(0);
  const int top = get_global_id(1) * 128;
  float16 slice[DEPTH];
  float16 block[128];
  for (int y = 0; y < 128; ++y) block[y] = 0;

  for (int done = 0; done < side; done += DEPTH) {
    for (int k = 0; k < DEPTH; ++k) slice[k] = b[(done + k) * pitch + x];
    for (int y = 0; y < 128; y += ROWS) {
      float16 sums[ROWS];
#pragma unroll
      for (int i = 0; i < ROWS; ++i) sums[i] = block[y + i];
      global const float* factors = a + (top + y) * side + done;
      for (int k = 0; k < DEPTH; ++k) {
#pragma unroll
        for (int i = 0; i < ROWS; ++i) sums[i] += factors[i * side + k] * slice[k];
      }
#pragma unroll
      for (int i = 0; i < ROWS; ++i) block[y + i] = sums[i];
    }
  }
  for (int y = 0; y < 128; ++y) c[(top + y) * pitch + x] = block[y];
}
