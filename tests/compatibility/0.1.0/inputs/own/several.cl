// Both conventions in one file.
__kernel __attribute__((reqd_work_group_size(4, 2, 1)))
void opencv(__global const uchar* src, int src_step, int src_offset, int src_rows, int src_cols,
            __global uchar* dst, int dst_step, int dst_offset, int dst_rows, int dst_cols, int gain) {
  const int x = get_global_id(0), y = get_global_id(1);
  // The last column stays zero.
  if (x >= dst_cols - 1 || y >= dst_rows) return;
  const int mirrored = src[src_offset + (src_rows - 1 - y) * src_step + src_cols - 1 - x];
  dst[dst_offset + y * dst_step + x] = mirrored / 2 + gain * CVOCL_CHANNELS * CVOCL_BYTES * get_local_id(0);
}

__kernel void ffmpeg(__write_only image2d_t dst, unsigned int index, __read_only image2d_t src,
                     __read_only image2d_t other) {
  const int2 xy = (int2)(get_global_id(0), get_global_id(1));
  const float4 p = read_imagef(src, xy);
  write_imagef(dst, xy, (float4)(p.x, 1 - read_imagef(other, xy).y, index, 1));
}
