// From pixels to a scan with no stuffing, in the integer arithmetic of libjpeg-turbo's default encoder.
//
// Each block is coded by itself into scratch memory. Sums of their lengths then say where each belongs.

// As in src/codecs/jpeg/encoder.cpp. What is no number is an offset into the batch.
typedef struct {
  // A word that is not 0 if the picture is to be left alone.
  uint skip;
  uint tables;
  uint image, image_step;
  int width, height, components;
  // 2 where chroma has half the width and height, and otherwise 1.
  int factor;
  // Y, Cb and Cr, each `plane_bytes` long. Rows are padded to 16 pixels, and their number to an even one.
  uint planes, plane_step, plane_bytes;
  uint mcus_across, blocks_per_mcu, blocks;
  // Word j of block b is at j * blocks + b, so that neighbours use the same cache lines.
  uint block_words;
  // For each block, its first bit within its work-group's, above LENGTH_BITS of length.
  uint block_places;
  // Each work-group's bits, and later its first bit.
  uint group_bits;
  // The batch's scans, the number of words that they take so far, and this scan's first word and its bits.
  uint scans, words_used, result;
} Picture;

// For luma and for chroma. A code is its bits above five of length.
typedef struct {
  // In zigzag order: half the divisor, and 2^32 over it.
  uint2 divisors[64];
  uint dc_codes[16];
  uint ac_codes[256];
} Tables;

#define LENGTH_BITS 11
#define is_skipped(picture) (*batch_input(uint, (picture)->skip) != 0)

// Eight pixels, of which those beyond the picture repeat its last.
INLINE void load_run(global const uchar* row, int x, int width, int channels, int* samples) {
  if (x + 8 <= width) {
    UNROLL for (int i = 0; i < 8 * channels; ++i)
      samples[i] = byte_of(((global const uint2*)(row + x * channels))[i / 8], i % 8);
  } else {
    UNROLL for (int i = 0; i < 8 * channels; ++i) samples[i] = row[min(x + i / channels, width - 1) * channels + i % channels];
  }
}

// One work-item for 8 by 2 pixels.
KERNEL split_planes(BATCH_PARAMS) {
  global const Picture* picture = own_picture(Picture);
  const uint step = picture->plane_step;
  const int x = 8 * (own_index() % (step / 8));
  const int top = 2 * (own_index() / (step / 8));
  if (top >= picture->height || is_skipped(picture)) return;
  global uchar* lumas = batch_output(uchar, picture->planes);
  global uchar* blues = lumas + picture->plane_bytes;
  global uchar* reds = blues + picture->plane_bytes;

  int blue_sums[4] = {1, 2, 1, 2}, red_sums[4] = {1, 2, 1, 2};
  UNROLL for (int r = 0; r < 2; ++r) {
    global const uchar* row = row_of(batch_input(uchar, picture->image), picture->image_step, min(top + r, picture->height - 1));
    const uint at = (top + r) * step + x;
    int luma[8], blue[8], red[8];
    if (picture->components == 1) {
      load_run(row, x, picture->width, 1, luma);
    } else {
      int rgb[24];
      load_run(row, x, picture->width, 3, rgb);
      UNROLL for (int i = 0; i < 8; ++i) {
        const int* p = rgb + 3 * i;
        luma[i] = rounded(19595 * p[0] + 38470 * p[1] + 7471 * p[2], 16);
        blue[i] = (-11059 * p[0] - 21709 * p[1] + 32768 * p[2] + 32767 + (128 << 16)) >> 16;
        red[i] = (32768 * p[0] - 27439 * p[1] - 5329 * p[2] + 32767 + (128 << 16)) >> 16;
        blue_sums[i / 2] += blue[i];
        red_sums[i / 2] += red[i];
      }
      if (picture->factor == 1) {
        *(global uint2*)(blues + at) = eight_bytes(blue);
        *(global uint2*)(reds + at) = eight_bytes(red);
      }
    }
    *(global uint2*)(lumas + at) = eight_bytes(luma);
  }
  if (picture->factor == 1) return;
  UNROLL for (int i = 0; i < 4; ++i) blue_sums[i] >>= 2, red_sums[i] >>= 2;
  *(global uint*)(blues + top / 2 * step + x / 2) = four_bytes(blue_sums);
  *(global uint*)(reds + top / 2 * step + x / 2) = four_bytes(red_sums);
}

// A block that only fills up its MCU repeats the DC value before it, so it is given that block's samples.
// Returns whether the block is such a filler.
INLINE bool load_block(global const Picture* picture, global const uchar* planes, uint2 mcu, uint in_mcu, uint2* rows) {
  const uint factor = picture->factor;
  const uint lumas = factor * factor;
  const uint component = in_mcu < lumas ? 0 : in_mcu - lumas + 1;
  const uint2 size = (uint2)((uint)picture->width, (uint)picture->height);
  const uint2 last = (size - 1) >> (component == 0 ? 0 : factor - 1);
  const uint2 wanted = component == 0 ? mcu * factor + (uint2)(in_mcu % 2, in_mcu / 2) : mcu;
  const bool is_below = wanted.y > last.y / 8;
  const uint2 block = min(is_below ? (uint2)(wanted.x | 1, wanted.y) : wanted, last / 8);
  global const uchar* first = planes + component * picture->plane_bytes + 8 * block.x;
  const uint step = picture->plane_step;
  UNROLL for (int y = 0; y < 8; ++y) rows[y] = *(global const uint2*)(first + min(8 * block.y + y, last.y) * step);
  return is_below || block.x != wanted.x;
}

// Of eight values that lie `stride` apart.
INLINE void forward_transform(int* v, int stride, int bits) {
  const int4 first = (int4)(v[0], v[stride], v[2 * stride], v[3 * stride]);
  const int4 last = (int4)(v[7 * stride], v[6 * stride], v[5 * stride], v[4 * stride]);
  const int4 s = first + last;
  const int4 d = first - last;
  v[0] = rounded(8192 * (s.x + s.w + s.y + s.z), bits);
  v[4 * stride] = rounded(8192 * (s.x + s.w - s.y - s.z), bits);
  v[2 * stride] = rounded(10703 * (s.x - s.w) + 4433 * (s.y - s.z), bits);
  v[6 * stride] = rounded(4433 * (s.x - s.w) - 10704 * (s.y - s.z), bits);
  v[stride] = rounded(11363 * d.x + 9633 * d.y + 6437 * d.z + 2260 * d.w, bits);
  v[3 * stride] = rounded(9633 * d.x - 2259 * d.y - 11362 * d.z - 6436 * d.w, bits);
  v[5 * stride] = rounded(6437 * d.x - 11362 * d.y + 2261 * d.z + 9633 * d.w, bits);
  v[7 * stride] = rounded(2260 * d.x - 6436 * d.y + 9633 * d.z - 11363 * d.w, bits);
}

INLINE int quantise(int value, uint2 divisor) {
  const int magnitude = mul_hi(abs(value) + divisor.x, divisor.y);
  return value < 0 ? -magnitude : magnitude;
}

// Before it is quantised, a block's DC value is exactly the sum of its centred samples.
INLINE int dc_of(const uint2* rows) {
  uint pairs = 0;
  UNROLL for (int y = 0; y < 8; ++y) {
    const uint2 sums = (rows[y] & 0x00ff00ff) + (rows[y] >> 8 & 0x00ff00ff);
    pairs += sums.x + sums.y;
  }
  return (int)((pairs & 0xffff) + (pairs >> 16)) - 64 * 128;
}

typedef struct {
  ulong pending;
  uint length;
  uint next_word;
  uint word_step;
} Writer;

INLINE void put_bits(Writer* writer, global uint* words, uint bits, uint count) {
  writer->pending = writer->pending << count | bits;
  const uint held = writer->length % 32 + count;
  writer->length += count;
  if (held < 32) return;
  words[writer->next_word] = writer->pending >> (held - 32);
  writer->next_word += writer->word_step;
}

INLINE void put_value(Writer* writer, global uint* words, global const uint* codes, int value) {
  const uint size = 32 - clz(abs(value));
  const uint code = codes[size];
  put_bits(writer, words, (code >> 5) << size | ((value - (value < 0)) & ((1 << size) - 1)), (code & 31) + size);
}

// Returns the block's bits.
INLINE uint code_block(BATCH_PARAMS, global const Picture* picture, uint index) {
  global const uchar* planes = batch_input(uchar, picture->planes);
  const uint across = picture->mcus_across;
  const uint lumas = picture->factor * picture->factor;
  const uint mcu_index = index / picture->blocks_per_mcu;
  const uint in_mcu = index % picture->blocks_per_mcu;
  const uint2 mcu = (uint2)(mcu_index % across, mcu_index / across);
  global const Tables* tables = batch_input(Tables, picture->tables) + (in_mcu >= lumas);

  // Summing the block before again is quicker than waiting for its work-item.
  uint2 rows[8];
  int dc_before = 0;
  const bool follows_in_mcu = in_mcu > 0 && in_mcu < lumas;
  if (follows_in_mcu || mcu_index > 0) {
    const uint2 mcu_before = mcu.x > 0 ? (uint2)(mcu.x - 1, mcu.y) : (uint2)(across - 1, mcu.y - 1);
    load_block(picture, planes, follows_in_mcu ? mcu : mcu_before, follows_in_mcu ? in_mcu - 1 : max(in_mcu, lumas - 1), rows);
    dc_before = quantise(dc_of(rows), tables->divisors[0]);
  }

  const bool is_filler = load_block(picture, planes, mcu, in_mcu, rows);
  int v[64];
  UNROLL for (int i = 0; i < 64; ++i) v[i] = byte_of(rows[i / 8], i % 8) - 128;
  UNROLL for (int y = 0; y < 8; ++y) forward_transform(v + 8 * y, 1, 11);
  UNROLL for (int x = 0; x < 8; ++x) forward_transform(v + x, 8, 15);

  global uint* words = batch_output(uint, picture->block_words);
  global const uint* codes = tables->ac_codes;
  Writer writer = {0, 0, index, picture->blocks};
  put_value(&writer, words, tables->dc_codes, quantise(v[0], tables->divisors[0]) - dc_before);
  const uchar zigzag[64] = ZIGZAG;
  int zeros = 0;
  if (!is_filler) {
    UNROLL_BLOCK for (int k = 1; k < 64; ++k) {
      const uint2 divisor = tables->divisors[k];
      if (abs(v[zigzag[k]]) < divisor.x) {
        ++zeros;
        continue;
      }
      if (k > 16) {
        NO_UNROLL for (; zeros >= 16; zeros -= 16) put_value(&writer, words, codes + 0xf0, 0);
      }
      put_value(&writer, words, codes + 16 * zeros, quantise(v[zigzag[k]], divisor));
      zeros = 0;
    }
  }
  if (is_filler || zeros > 0) put_value(&writer, words, codes, 0);
  if (writer.length % 32 != 0) words[writer.next_word] = (uint)writer.pending << (32 - writer.length % 32);
  return writer.length;
}

// The sum of `value` over the work-items before this one.
INLINE uint sum_before(uint value, local uint* values, local uint* run_sums) {
  const int place = get_local_id(0);
  const int run = min(GROUP, 16);
  values[place] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  uint sum = 0;
  for (int i = place - place % run; i < place; ++i) sum += values[i];
  if (place % run == run - 1) run_sums[place / run] = sum + value;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = 0; i < place / run; ++i) sum += run_sums[i];
  return sum;
}

// One work-item for each block, in the order of the scan.
KERNEL code_blocks(BATCH_PARAMS) {
  local uint values[GROUP], run_sums[GROUP];
  global const Picture* picture = own_picture(Picture);
  const uint index = own_index();
  const bool exists = index < picture->blocks && !is_skipped(picture);
  const uint length = exists ? code_block(batch_in, batch_out, batch_scratch, batch_list, picture, index) : 0;
  const uint first_bit = sum_before(length, values, run_sums);
  if (exists) batch_output(uint, picture->block_places)[index] = first_bit << LENGTH_BITS | length;
  if (get_local_id(0) == GROUP - 1) batch_output(uint, picture->group_bits)[own_group()] = first_bit + length;
}

// One work-group for each picture. Scans follow each other with no gaps, so that one transfer takes them all.
KERNEL place_scans(BATCH_PARAMS) {
  local uint values[GROUP], run_sums[GROUP];
  global const Picture* picture = own_picture(Picture);
  global uint* group_bits = batch_output(uint, picture->group_bits);
  const uint2 share = own_share((picture->blocks + GROUP - 1) / GROUP);
  uint bits = 0;
  for (uint group = share.x; group < share.y; ++group) bits += group_bits[group];
  bits = sum_before(bits, values, run_sums);
  for (uint group = share.x; group < share.y; ++group) {
    const uint own = group_bits[group];
    group_bits[group] = bits;
    bits += own;
  }
  if (get_local_id(0) == GROUP - 1) {
    const uint first_word = atomic_add((volatile global uint*)(batch_scratch + picture->words_used), (bits + 31) / 32);
    *batch_output(uint2, picture->result) = (uint2)(first_word, bits);
  }
}

// Each work-item writes the scan's words that start within its block, so none is written twice.
KERNEL join_blocks(BATCH_PARAMS) {
  global const Picture* picture = own_picture(Picture);
  const uint blocks = picture->blocks;
  const uint index = own_index();
  if (index >= blocks || is_skipped(picture)) return;
  global const uint* places = batch_input(uint, picture->block_places);
  global const uint* words = batch_input(uint, picture->block_words);
  const int length = places[index] % (1 << LENGTH_BITS);
  const uint first_bit = batch_input(uint, picture->group_bits)[own_group()] + (places[index] >> LENGTH_BITS);
  const int lead = -first_bit % 32;
  global uint* to = batch_output(uint, picture->scans) + batch_input(uint2, picture->result)->x + (first_bit + lead) / 32;

  uint next = words[index];
  for (int j = 0; 32 * j + lead < length; ++j) {
    const uint own = next;
    next = 32 * (j + 1) < length ? words[(j + 1) * blocks + index] : 0;
    uint word = (upsample(own, next) << lead) >> 32;
    int filled = length - 32 * j - lead;
    for (uint later = index + 1; filled < 32 && later < blocks; ++later) {
      word |= words[later] >> filled;
      filled += places[later] % (1 << LENGTH_BITS);
    }
    if (filled < 32) word |= 0xffffffff >> filled;
    to[j] = swap_bytes(word);
  }
}
