// Sepia for 8-bit BGR, as written for cv::ocl::Kernel with KernelArg::ReadOnlyNoSize and KernelArg::WriteOnly.
// @param amount 1 0..1 From the original (0) to full sepia (1)

#if defined(CVOCL_CHANNELS) && (CVOCL_CHANNELS != 3 || CVOCL_BYTES != 1)
#error this kernel takes 8-bit colour without alpha
#endif

__kernel void sepia(__global const uchar* src, int src_step, int src_offset,
                    __global uchar* dst, int dst_step, int dst_offset, int dst_rows, int dst_cols,
                    float amount) {
  const int x = get_global_id(0);
  const int y = get_global_id(1);
  if (x >= dst_cols || y >= dst_rows) return;
  const float3 bgr = convert_float3(vload3(x, src + y * src_step + src_offset));
  const float3 toned = dot(bgr, (float3)(0.114f, 0.587f, 0.299f)) * (float3)(0.75f, 1.0f, 1.2f);
  vstore3(convert_uchar3_sat_rte(mix(bgr, toned, amount)), x, dst + y * dst_step + dst_offset);
}
