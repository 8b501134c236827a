// van Herk's running extremum: sets results[i] to the EXTREME of AT(i) to AT(i + size - 1), for each i below
// `count`. Up to `size` neighbouring windows share a stretch in the middle, and each is that stretch, a suffix
// of what comes before and a prefix of what comes after: three comparisons an output, plus a share of the middle.
#define RUNNING_EXTREME(Type, AT, size, count, results, UNROLL_MIDDLE)                        \
  UNROLL for (int start = 0; start < count; start += size) {                                  \
    const int last = (start + size < count ? start + size : count) - 1;                       \
    Type suffix = AT(start + size - 1);                                                       \
    UNROLL_MIDDLE for (int i = start + size - 2; i >= last; --i) suffix = EXTREME(suffix, AT(i)); \
    results[last] = suffix;                                                                   \
    UNROLL for (int n = 1; n < count; ++n) {                                                  \
      if (last - n >= start) results[last - n] = suffix = EXTREME(suffix, AT(last - n));      \
    }                                                                                         \
    Type prefix = results[last];                                                              \
    UNROLL for (int n = 1; n < count; ++n) {                                                  \
      if (start + n > last) continue;                                                         \
      prefix = EXTREME(prefix, AT(start + n + size - 1));                                     \
      results[start + n] = EXTREME(results[start + n], prefix);                               \
    }                                                                                         \
  }
