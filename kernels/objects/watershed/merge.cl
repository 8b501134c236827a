// In a round, every tree with an open pass merges across its highest, or the first of those. That at least halves
// the number of such trees, and in the end merges the same basins as taking all passes in that order does.
//
// A round has three steps, and this runs those from `first_step` up to `end_step`: several only in one work-group.
//
// @argument int first_step
// @argument int end_step

enum { FIND_SADDLES, CHOOSE_PASSES, MERGE, STEPS_PER_ROUND };

#define FOR_OWN_SHARE(i, count)                                                                                     \
  for (uint i = (get_group_id(1) * region.groups_x + get_group_id(0)) * GROUP_SIZE + item_index(), end = (count); \
       i < end; i += region.groups_x * region.groups_y * GROUP_SIZE)

INLINE global uint* tree_list(PARAMS) {
  return lists + (size_t)2 * in_size.x * in_size.y;
}

// Other work-items shorten paths and join trees meanwhile, so even reading is atomic.
INLINE uint root_of(PARAMS, uint basin) {
  for (uint parent = atomic_or(basin_word(ARGS, basin, PARENT), 0); parent != basin;) {
    const uint grandparent = atomic_or(basin_word(ARGS, parent, PARENT), 0);
    if (grandparent != parent) atomic_cmpxchg(basin_word(ARGS, basin, PARENT), parent, grandparent);
    basin = parent;
    parent = grandparent;
  }
  return basin;
}

INLINE void shorten_path(PARAMS, uint basin) {
  atomic_xchg(basin_word(ARGS, basin, PARENT), root_of(ARGS, basin));
}

INLINE void join(PARAMS, uint a, uint b) {
  for (a = root_of(ARGS, a), b = root_of(ARGS, b); a != b; a = root_of(ARGS, a), b = root_of(ARGS, b)) {
    const uint peak_a = *basin_word(ARGS, a, PEAK);
    const uint peak_b = *basin_word(ARGS, b, PEAK);
    const uint lower = peak_a < peak_b || (peak_a == peak_b && a > b) ? a : b;
    if (atomic_cmpxchg(basin_word(ARGS, lower, PARENT), lower, a ^ b ^ lower) == lower) return;
  }
}

// Offers each open pass of a pixel to its tree, by its height or, once the saddle is known, by its number. Returns
// whether there is one.
INLINE bool offer_passes(PARAMS, uint pixel, int round, bool knows_saddles) {
  const int2 at = pixel_at(ARGS, pixel);
  const uint basin = word_at(ARGS, at);
  const uint own = root_of(ARGS, basin);
  bool open = false;
  NO_UNROLL for (int direction = 0; direction < 4; ++direction) {
    const uint next = word_at(ARGS, beyond(at, direction));
    const uint other = next == 0 || next == basin ? own : root_of(ARGS, next);
    if (other == own) continue;
    const uint height = height_of_pass(ARGS, at, beyond(at, direction));
    UNROLL for (int side = 0; side < 2; ++side) {
      const uint root = side == 0 ? own : other;
      if (!is_open(ARGS, root, height)) continue;
      open = true;
      if (!knows_saddles) {
        atomic_max(basin_word(ARGS, root, SADDLE), height);
      } else if (height == *basin_word(ARGS, root, SADDLE) &&
                 atomic_min(basin_word(ARGS, root, PASS), 4 * pixel + direction) == NO_PASS) {
        tree_list(ARGS)[atomic_inc(counts + 2 * round + 1)] = root;
      }
    }
  }
  return open;
}

INLINE void merge(PARAMS, uint tree) {
  const uint number = *basin_word(ARGS, tree, PASS);
  *basin_word(ARGS, tree, SADDLE) = 0;
  *basin_word(ARGS, tree, PASS) = NO_PASS;
  const int2 at = pixel_at(ARGS, number / 4);
  join(ARGS, word_at(ARGS, at), word_at(ARGS, beyond(at, number % 4)));
}

KERNEL pass(PARAMS) {
  for (int step = first_step; step < end_step; ++step) {
    // At the loop's end, it would abort PoCL 5's compiler.
    barrier(CLK_GLOBAL_MEM_FENCE);
    const int round = step / STEPS_PER_ROUND;
    const int task = step % STEPS_PER_ROUND;
    if (task == MERGE) {
      FOR_OWN_SHARE(i, counts[2 * round + 1]) merge(ARGS, tree_list(ARGS)[i]);
    } else {
      if (task == FIND_SADDLES && round > 0) {
        FOR_OWN_SHARE(i, counts[2 * round - 1]) shorten_path(ARGS, tree_list(ARGS)[i]);
      }
      // The first step leaves a shorter list, for the second and for the next round.
      const int list = task == FIND_SADDLES ? round : round + 1;
      FOR_OWN_SHARE(i, counts[2 * list]) {
        const uint pixel = pixel_list(ARGS, list)[i];
        if (offer_passes(ARGS, pixel, round, task == CHOOSE_PASSES) && task == FIND_SADDLES) list_pixel(ARGS, round + 1, pixel);
      }
    }
  }
}
