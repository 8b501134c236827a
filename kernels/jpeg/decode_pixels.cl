// From coefficients to upright pixels, in the integer arithmetic of libjpeg-turbo's default decoder.

// Of eight values that lie `stride` apart.
INLINE void inverse_transform(int* v, int stride, int bits) {
  const int sum = (v[0] + v[4 * stride]) * 8192 + (1 << (bits - 1));
  const int difference = (v[0] - v[4 * stride]) * 8192 + (1 << (bits - 1));
  const int outer = 10703 * v[2 * stride] + 4433 * v[6 * stride];
  const int inner = 4433 * v[2 * stride] - 10704 * v[6 * stride];
  const int4 even = (int4)(sum + outer, difference + inner, difference - inner, sum - outer);
  const int4 odd = v[stride] * (int4)(11363, 9633, 6437, 2260) + v[3 * stride] * (int4)(9633, -2259, -11362, -6436) +
                   v[5 * stride] * (int4)(6437, -11362, 2261, 9633) + v[7 * stride] * (int4)(2260, -6436, 9633, -11363);
  const int4 first = (even + odd) >> bits;
  const int4 last = (even - odd) >> bits;
  v[0] = first.x, v[stride] = first.y, v[2 * stride] = first.z, v[3 * stride] = first.w;
  v[7 * stride] = last.x, v[6 * stride] = last.y, v[5 * stride] = last.z, v[4 * stride] = last.w;
}

// One work-item for each block, in the order of the planes: whole MCUs of Y, then of Cb and Cr, with no gaps.
KERNEL transform_blocks(BATCH_PARAMS) {
  global const JpegFile* file = own_picture(JpegFile);
  const uint index = own_index();
  if (index >= file->blocks || is_unsettled(file)) return;
  const uint mcus = file->mcus_across * file->mcus_down;
  const uint lumas = file->luma_across * file->luma_down;
  const uint chromas = file->chroma_across * file->chroma_down;
  const uint component = (index >= mcus * lumas) + (index >= mcus * (lumas + chromas));
  const uint earlier_in_mcu = component == 0 ? 0 : lumas + (component - 1) * chromas;
  const uint2 in_mcu = convert_uint2(component == 0 ? (int2)(file->luma_across, file->luma_down)
                                                    : (int2)(file->chroma_across, file->chroma_down));
  const uint across = file->mcus_across * in_mcu.x;
  const uint in_plane = index - mcus * earlier_in_mcu;
  const uint2 block = (uint2)(in_plane % across, in_plane / across);
  const uint2 mcu = block / in_mcu;
  const uint2 inside = block - mcu * in_mcu;
  const uint in_scan =
      (mcu.y * file->mcus_across + mcu.x) * file->blocks_per_mcu + earlier_in_mcu + inside.y * in_mcu.x + inside.x;

  // Beyond these ranges 32 bits do not suffice, and libjpeg-turbo's own code paths disagree.
  const uchar zigzag[64] = ZIGZAG;
  int v[64];
  uint magnitudes = 0;
  UNROLL for (int i = 0; i < 8; ++i) {
    const int8 eight = convert_int8(batch_input(short8, file->coefficients)[in_scan * 8 + i]) *
                       convert_int8(batch_input(ushort8, file->quantisers)[component * 8 + i]);
    const int values[8] = {eight.s0, eight.s1, eight.s2, eight.s3, eight.s4, eight.s5, eight.s6, eight.s7};
    UNROLL for (int j = 0; j < 8; ++j) {
      v[zigzag[8 * i + j]] = values[j];
      magnitudes |= abs(values[j]);
    }
  }
  UNROLL for (int x = 0; x < 8; ++x) inverse_transform(v + x, 8, 11);
  UNROLL for (int i = 0; i < 64; ++i) magnitudes |= abs(v[i]);

  global uint2* plane = batch_output(uint2, file->planes) + mcus * earlier_in_mcu * 8;
  uint samples = 0;
  UNROLL for (int y = 0; y < 8; ++y) {
    int* row = v + 8 * y;
    inverse_transform(row, 1, 18);
    UNROLL for (int x = 0; x < 8; ++x) {
      samples |= row[x] + 512;
      row[x] = clamp(row[x] + 128, 0, 255);
    }
    plane[(block.y * 8 + y) * across + block.x] = eight_bytes(row);
  }
  if (magnitudes > 16383 || samples > 1023) report(file, out_of_range);
}

// The chroma of the eight pixels from `at` on. A plane has `size` samples, each for `factor` pixels.
INLINE void upsample_run(global const uchar* plane, uint step, int2 size, int2 factor, int2 at, int* chroma) {
  const bool is_smooth = factor.y <= 2 && (factor.x == 1 || (factor.x == 2 && size.x > 2));
  const int y = factor.y == 1 ? at.y : factor.y == 2 ? at.y / 2 : at.y / factor.y;
  global const uchar* own = plane + y * step;
  global const uchar* other = plane + replicate(y + (at.y % 2 == 0 ? -1 : 1), size.y) * step;
  if (!is_smooth) {
    UNROLL for (int i = 0; i < 8; ++i) chroma[i] = own[min((at.x + i) / factor.x, size.x - 1)];
  } else if (factor.x == 1) {
    const uint2 near = *(global const uint2*)(own + at.x);
    const uint2 far = factor.y == 1 ? near : *(global const uint2*)(other + at.x);
    UNROLL for (int i = 0; i < 8; ++i) chroma[i] = (3 * byte_of(near, i) + byte_of(far, i) + 1 + at.y % 2) >> 2;
  } else {
    int columns[6];
    UNROLL for (int i = 0; i < 6; ++i) {
      const int x = replicate(at.x / 2 - 1 + i, size.x);
      columns[i] = factor.y == 1 ? 4 * own[x] : 3 * own[x] + other[x];
    }
    UNROLL for (int i = 0; i < 8; ++i) {
      const int rounding = factor.y == 1 ? 4 + 4 * (i % 2) : 8 - i % 2;
      chroma[i] = (3 * columns[i / 2 + 1] + columns[i / 2 + 2 * (i % 2)] + rounding) >> 4;
    }
  }
}

INLINE void store_run(global const JpegFile* file, global uchar* image, int2 at, const int* samples, int channels) {
  const int2 size = (int2)(file->width, file->height);
  const int2 upright_size = file->transpose ? size.yx : size;
  const uint step = file->image_step;
  int2 to = file->transpose ? at.yx : at;
  if (file->mirror_x) to.x = upright_size.x - 1 - to.x;
  if (file->mirror_y) to.y = upright_size.y - 1 - to.y;
  global uchar* first = row_of(image, step, to.y) + to.x * channels;
  if (!file->transpose && !file->mirror_x) {
    UNROLL for (int i = 0; i < channels; ++i) ((global uint2*)first)[i] = eight_bytes(samples + 8 * i);
    return;
  }
  const int advance = !file->transpose ? -channels : file->mirror_y ? -(int)step : (int)step;
  UNROLL for (int i = 0; i < 8; ++i) {
    if (at.x + i < size.x) {
      UNROLL for (int c = 0; c < channels; ++c) first[i * advance + c] = samples[i * channels + c];
    }
  }
}

// Each work-item takes 8 by RUN_ROWS stored pixels. Its neighbours write next to it, however the picture turns.
KERNEL colour_pixels(BATCH_PARAMS) {
  global const JpegFile* file = own_picture(JpegFile);
  if (is_unsettled(file)) return;
  const int2 size = (int2)(file->width, file->height);
  const int2 place = (int2)((int)get_local_id(0) % NEIGHBOURS, (int)get_local_id(0) / NEIGHBOURS);
  const int2 items = file->transpose ? (int2)(GROUP / NEIGHBOURS, NEIGHBOURS) : (int2)(NEIGHBOURS, GROUP / NEIGHBOURS);
  const int2 item = file->transpose ? place.yx : place;
  const uint tiles_across = (size.x + 8 * items.x - 1) / (8 * items.x);
  const int2 tile = (int2)((int)(own_group() % tiles_across), (int)(own_group() / tiles_across));
  const int x = 8 * (tile.x * items.x + item.x);
  if (x >= size.x) return;

  const uint luma_step = 8 * file->mcus_across * file->luma_across;
  const uint chroma_step = 8 * file->mcus_across * file->chroma_across;
  global const uchar* lumas = batch_input(uchar, file->planes);
  global const uchar* blues = lumas + luma_step * 8 * file->mcus_down * file->luma_down;
  global const uchar* reds = blues + chroma_step * 8 * file->mcus_down * file->chroma_down;
  const int2 factor = (int2)(file->luma_across / max(file->chroma_across, 1), file->luma_down / max(file->chroma_down, 1));
  const int2 chroma_size = (size + factor - 1) / factor;
  global uchar* image = batch_output(uchar, file->image);

  NO_UNROLL for (int row = 0; row < RUN_ROWS; ++row) {
    const int2 at = (int2)(x, (tile.y * RUN_ROWS + row) * items.y + item.y);
    if (at.y >= size.y) return;
    const uint2 luma = *(global const uint2*)(lumas + at.y * luma_step + x);
    int samples[24];
    if (file->components == 1) {
      UNROLL for (int i = 0; i < 8; ++i) samples[i] = byte_of(luma, i);
      store_run(file, image, at, samples, 1);
      continue;
    }
    int cb[8], cr[8];
    upsample_run(blues, chroma_step, chroma_size, factor, at, cb);
    upsample_run(reds, chroma_step, chroma_size, factor, at, cr);
    UNROLL for (int i = 0; i < 8; ++i) {
      const int y = byte_of(luma, i), blue = cb[i] - 128, red = cr[i] - 128;
      samples[3 * i] = clamp(y + rounded(91881 * red, 16), 0, 255);
      samples[3 * i + 1] = clamp(y + rounded(-22554 * blue - 46802 * red, 16), 0, 255);
      samples[3 * i + 2] = clamp(y + rounded(116130 * blue, 16), 0, 255);
    }
    store_run(file, image, at, samples, 3);
  }
}
