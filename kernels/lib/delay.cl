// Keeps one work-item busy for about two milliseconds on a GPU.
kernel void delay(global uint* sink) {
  uint state = get_global_id(0) + 1;
  for (int i = 0; i < 300000; ++i) state = state * 1664525u ^ (state >> 7);
  *sink = state;
}
