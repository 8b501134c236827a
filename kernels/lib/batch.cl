// What the kernels of a batch share. All its data lies in one buffer, at 32-bit offsets: see src/ocl/trip.hpp.

// The buffer comes three times, so that the compiler knows which accesses cannot meet. What a launch writes
// through one of them, it never reads through another. `batch_list` is where the launch's work is described.
#define BATCH_PARAMS \
  global const uchar *restrict batch_in, global uchar *restrict batch_out, global uchar *batch_scratch, uint batch_list

#define batch_input(Type, offset) ((global const Type*)(batch_in + (offset)))
#define batch_output(Type, offset) ((global Type*)(batch_out + (offset)))

// How the description of one image starts, for a filter's pass. The pass's own parameters follow.
typedef struct {
  Region region;
  int2 in_size, out_size;
  uint src, src_step, dst, dst_step;
} PassHead;

// Declares FIXED_PARAMS. The grid is that of the launch's largest image, and has a layer for each.
// PoCL miscompiles a return before a barrier, so on a CPU only images with the same grid share a launch.
#define UNPACK_HEAD(bytes)                                                                                      \
  const uint batch_item = batch_list + (uint)get_group_id(2) * (bytes);                                         \
  global const PassHead* batch_head = batch_input(PassHead, batch_item);                                        \
  Region region = batch_head->region;                                                                           \
  if (!CPU && (get_group_id(0) >= region.groups_x || get_group_id(1) >= region.groups_y)) return;               \
  int2 in_size = batch_head->in_size, out_size = batch_head->out_size;                                          \
  global const uchar* restrict src = batch_in + batch_head->src;                                                \
  global uchar* restrict dst = batch_out + batch_head->dst;                                                     \
  uint src_step = batch_head->src_step, dst_step = batch_head->dst_step;

#define described(Type, place) (*batch_input(Type, batch_item + (place)))
