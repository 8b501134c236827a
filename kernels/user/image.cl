// All that a user's function sees of cvocl: Image, fetch and sample. It comes before kernels/lib in a program,
// and its other names start with cvocl_, which leaves every ordinary name to the user.

#define CVOCL_USERS_CODE

// As in base.cl, Oclgrind cannot run what forced inlining leaves behind.
#if defined(__SPIR__) && !defined(__OPTIMIZE__)
#define CVOCL_INLINE static inline
#else
#define CVOCL_INLINE static inline __attribute__((always_inline))
#endif

// The bits of 2^23. One function takes them off and the next adds them, which cancels between fused files.
#define CVOCL_EXPONENT 0x4b000000

enum { CVOCL_ONE_PIXEL, CVOCL_TILE, CVOCL_MEMORY };

typedef struct {
  int2 size;
  int frame;
  float time;

  // Once the user's function is inlined these are constants, and fetch is left with one of its three ways.
  struct {
    int kind;
    int channels;
    int bytes;
    int bgr;
    // fetch stays this close to the centre, unless it is negative.
    int reach;
    uint pitch;
    int2 centre;
    float4 one_pixel;
    // Points at the centre.
    local const uchar* tile;
    // It holds the rows of one strip.
    global const uchar* memory;
    int first_row;
    int rows;
    // For a further picture in strips: set by a fetch more than `leeway` rows from the centre.
    global int* strayed;
    int leeway;
  } cvocl;
} Image;

// Samples' bits on the 0..1 scale. An integer placed in a float's mantissa needs no conversion, which is slow
// on GPUs, and one fma then takes off the exponent's part and scales the rest. White gives exactly 1.
CVOCL_INLINE float4 cvocl_to_unit(int4 bits, int bytes, bool bgr) {
  const float step = bytes == 1 ? 1.0f / 255 : 1.0f / 65535;
  const float4 p = bytes == 4 ? as_float4(bits) : fma(as_float4(bits + CVOCL_EXPONENT), (float4)(step), (float4)(-0x1p23f * step));
  return bgr ? p.zyxw : p;
}

// The way back. Integers are saturated and rounded, and NaN becomes 0.
// `frame` is never negative, which no compiler knows. Floats pass through that doubt, or NVIDIA's would contract
// one file's last product with the next file's first sum, and fusing would change pixels.
CVOCL_INLINE int4 cvocl_from_unit(float4 p, int bytes, bool bgr, bool gray, int frame) {
  // In this form the luma of a gray is that gray.
  if (gray) p.xyz = (float3)(p.y + 0.299f * (p.x - p.y) + 0.114f * (p.z - p.y));
  if (bgr) p = p.zyxw;
  if (bytes == 4) return as_int4(p) ^ (frame >> 31);
  const float white = bytes == 1 ? 255 : 65535;
  return as_int4(fma(fmin(fmax(p, 0.0f), 1.0f), (float4)(white), (float4)(0x1p23f))) - CVOCL_EXPONENT;
}

#define CVOCL_SAMPLE(space, at, channel, bytes) \
  (bytes == 1 ? (at)[channel] : bytes == 2 ? ((space const ushort*)(at))[channel] : ((space const int*)(at))[channel])

#define CVOCL_DEFINE_LOAD(space)                                                                          \
  CVOCL_INLINE int4 cvocl_load_##space(space const uchar* at, int channels, int bytes) {                  \
    if (channels == 4 && bytes == 1) return convert_int4(*(space const uchar4*)at);                       \
    const int opaque = bytes == 1 ? 255 : bytes == 2 ? 65535 : as_int(1.0f);                              \
    return (int4)(CVOCL_SAMPLE(space, at, 0, bytes), CVOCL_SAMPLE(space, at, channels < 3 ? 0 : 1, bytes), \
                  CVOCL_SAMPLE(space, at, channels < 3 ? 0 : 2, bytes),                                   \
                  channels % 2 == 0 ? CVOCL_SAMPLE(space, at, channels - 1, bytes) : opaque);             \
  }
CVOCL_DEFINE_LOAD(local)
CVOCL_DEFINE_LOAD(global)

CVOCL_INLINE int cvocl_within(int value, int low, int high) {
  return value < low ? low : value > high ? high : value;
}

// The pixel at xy, or the nearest one inside the image.
CVOCL_INLINE float4 fetch(Image image, int2 xy) {
  if (image.cvocl.kind == CVOCL_ONE_PIXEL) return image.cvocl.one_pixel;
  const int channels = image.cvocl.channels;
  const int bytes = image.cvocl.bytes;
  const int reach = image.cvocl.reach;
  const int2 away = xy - image.cvocl.centre;
  const int2 offset = (int2)(cvocl_within(away.x, -reach, reach), cvocl_within(away.y, -reach, reach));
  int4 bits;
  if (image.cvocl.kind == CVOCL_TILE) {
    bits = cvocl_load_local(image.cvocl.tile + offset.y * (int)image.cvocl.pitch + offset.x * channels * bytes, channels, bytes);
  } else {
    if (reach >= 0) xy = image.cvocl.centre + offset;
    const uint x = cvocl_within(xy.x, 0, image.size.x - 1);
    const int rows_away = cvocl_within(xy.y, 0, image.size.y - 1) - image.cvocl.centre.y;
    if (image.cvocl.leeway > 0 && (rows_away > image.cvocl.leeway || rows_away < -image.cvocl.leeway)) *image.cvocl.strayed = 1;
    const uint y = cvocl_within(xy.y - image.cvocl.first_row, 0, image.cvocl.rows - 1);
    bits = cvocl_load_global(image.cvocl.memory + (size_t)y * image.cvocl.pitch + x * channels * bytes, channels, bytes);
  }
  return cvocl_to_unit(bits, bytes, image.cvocl.bgr);
}

// Bilinear. Pixels lie at whole coordinates, where this equals fetch.
CVOCL_INLINE float4 sample(Image image, float2 position) {
  position = fmin(fmax(position, 0.0f), convert_float2(image.size - 1));
  const int2 xy = convert_int2(position);
  const float2 part = position - convert_float2(xy);
  const float4 upper = mix(fetch(image, xy), fetch(image, xy + (int2)(1, 0)), part.x);
  const float4 lower = mix(fetch(image, xy + (int2)(0, 1)), fetch(image, xy + (int2)(1, 1)), part.x);
  return mix(upper, lower, part.y);
}

CVOCL_INLINE Image cvocl_image(int kind, int2 size, int channels, int bytes, int frame, float time) {
  const Image image = {size, frame, time, {kind, channels, bytes, false, -1}};
  return image;
}

// A further picture, whole.
CVOCL_INLINE Image cvocl_picture(global const uchar* memory, uint pitch, int2 size, int channels, int bytes, int bgr, int frame, float time) {
  Image image = cvocl_image(CVOCL_MEMORY, size, channels, bytes, frame, time);
  image.cvocl.memory = memory;
  image.cvocl.pitch = pitch;
  image.cvocl.bgr = bgr;
  image.cvocl.rows = size.y;
  return image;
}

// The same where it holds only the rows of a strip, for the pixel in row `y`.
CVOCL_INLINE Image cvocl_in_strip(Image image, int height, int first_row, int y, int leeway, global int* strayed) {
  image.size.y = height;
  image.cvocl.first_row = first_row;
  image.cvocl.centre.y = y;
  image.cvocl.leeway = leeway;
  image.cvocl.strayed = strayed;
  return image;
}
