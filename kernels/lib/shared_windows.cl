// van Herk's method: sets results[i] to AT(i) to AT(i + size - 1) joined by COMBINE, for each i below `count`.
// Up to `size` neighbouring windows share a stretch in the middle, and each is that stretch, a suffix of what
// comes before and a prefix of what comes after: three operations an output, plus a share of the middle.
#define SHARED_WINDOWS(Type, COMBINE, AT, size, count, results, UNROLL_MIDDLE)                    \
  UNROLL for (int start = 0; start < count; start += size) {                                      \
    const int last = (start + size < count ? start + size : count) - 1;                           \
    Type suffix = AT(start + size - 1);                                                           \
    UNROLL_MIDDLE for (int i = start + size - 2; i >= last; --i) suffix = COMBINE(suffix, AT(i)); \
    results[last] = suffix;                                                                       \
    UNROLL for (int n = 1; n < count; ++n) {                                                      \
      if (last - n >= start) results[last - n] = suffix = COMBINE(suffix, AT(last - n));          \
    }                                                                                             \
    Type prefix;                                                                                  \
    UNROLL for (int n = 1; n < count; ++n) {                                                      \
      if (start + n > last) continue;                                                             \
      const Type next = AT(start + n + size - 1);                                                 \
      prefix = n == 1 ? next : COMBINE(prefix, next);                                             \
      results[start + n] = COMBINE(results[start + n], prefix);                                   \
    }                                                                                             \
  }
