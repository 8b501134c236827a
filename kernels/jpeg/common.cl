// What the JPEG kernels share. The host defines GROUP, the size of every work-group: a power of two up to 128.

#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void

// A launch lists, for each work-group, its picture's description and its number among that picture's groups.
#define own_picture(Type) batch_input(Type, batch_input(uint2, batch_list)[get_group_id(0)].x)
#define own_group() batch_input(uint2, batch_list)[get_group_id(0)].y
#define own_index() (own_group() * GROUP + (uint)get_local_id(0))

// A GPU keeps a block in registers only if every index is a constant.
#if CPU
#define UNROLL_BLOCK NO_UNROLL
#else
#define UNROLL_BLOCK UNROLL
#endif

// Where each coefficient of the zigzag order lies in a block, row by row.
#define ZIGZAG                                                                                                  \
  {0,  1,  8,  16, 9,  2,  3,  10, 17, 24, 32, 25, 18, 11, 4,  5,  12, 19, 26, 33, 40, 48, 41, 34, 27, 20, 13, 6,  \
   7,  14, 21, 28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23, 30, 37, 44, 51, 58, 59, 52, 45, 38, 31, 39, 46, \
   53, 60, 61, 54, 47, 55, 62, 63}

#define rounded(value, bits) (((value) + (1 << ((bits) - 1))) >> (bits))

INLINE uint swap_bytes(uint word) {
  return as_uint(as_uchar4(word).wzyx);
}

INLINE int byte_of(uint2 eight, int i) {
  return ((i < 4 ? eight.x : eight.y) >> 8 * (i % 4)) & 0xff;
}

INLINE uint four_bytes(const int* bytes) {
  return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint)bytes[3] << 24;
}

INLINE uint2 eight_bytes(const int* bytes) {
  return (uint2)(four_bytes(bytes), four_bytes(bytes + 4));
}

// The work-item's share of `count` things that one work-group goes through in order.
INLINE uint2 own_share(uint count) {
  const uint each = (count + GROUP - 1) / GROUP;
  return min((uint2)((uint)get_local_id(0), (uint)get_local_id(0) + 1) * each, (uint2)(count));
}
