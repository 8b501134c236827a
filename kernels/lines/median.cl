// smoothing/median/network.cl by lines. The host's MEDIAN_NETWORK finds the medians of STACK windows one above the other.

#define DEPTH (2 * REACH_Y + STACK)

// Comparing floats would lose a NaN and double its partner, so the lines hold their keys.
#if IN_BYTES == 4
#define Key uint
#else
#define Key InSample
#endif
typedef Lanes(Key) Value;

INLINE Value lower(Value a, Value b) {
  return least(a, b);
}

INLINE Value higher(Value a, Value b) {
  return most(a, b);
}

#define TAP(dx, dy) as(Key, lanes_at(window[REACH_Y + (dy)] + i + (REACH_X + (dx)) * IN_CHANNELS))

KERNEL pass(PARAMS) {
  const Block block = own_block(out_size);
  LINES(InSample, window, DEPTH);
  InSample results[STACK][WIDEST_BLOCK * IN_CHANNELS] ALIGNED;
  int next = block.top - REACH_Y;
  for (int y = block.top; y < block.bottom; y += STACK) {
    NO_UNROLL for (; next < y + STACK + REACH_Y; ++next) {
      InSample* line = advance(InSample, window, DEPTH);
      read_line(ARGS, block, next, line);
      NO_UNROLL for (int i = 0; IN_BYTES == 4 && i < block.samples + 2 * REACH_X * IN_CHANNELS; i += LANES) {
        const Value bits = as(Key, lanes_at(line + i));
        put(line + i, as(InSample, key_of(bits)));
      }
    }
    NO_UNROLL for (int i = 0; i < block.samples; i += LANES) {
      UNROLL for (int r = 0; r < STACK; ++r) {
        fetch_input(ARGS, block.left, next + r, i);
        fetch_output(ARGS, block.left, y + r, i);
      }
      Value medians[STACK];
#undef min
#undef max
#define min lower
#define max higher
      MEDIAN_NETWORK
      UNROLL for (int r = 0; r < STACK; ++r) {
        const Value key = with_alpha_of(Key, medians[r], TAP(0, r));
        put(results[r] + i, as(InSample, bits_of_key(key)));
      }
    }
    NO_UNROLL for (int r = 0; r < least(STACK, block.bottom - y); ++r) {
      OUTPUT_LINE(out, block, y + r);
      NO_UNROLL for (int i = 0; i < block.samples; i += LANES) put(out + i, lanes_at(results[r] + i));
      finish_line(ARGS, block, y + r, out);
    }
  }
}
