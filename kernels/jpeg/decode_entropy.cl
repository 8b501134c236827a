// From a scan's bits to its coefficients.
//
// The scan is cut into pieces, one for each work-item, which does not know where in a symbol, a block or an MCU
// its piece starts. It guesses, parses, and tells its neighbour the state in which it ended. A wrong parse soon
// falls into step with the right one, so after a few rounds every piece starts as the one before it ends.
//
// The host defines the layout of a Huffman table (src/codecs/jpeg/huffman.hpp) and MOST_ROUNDS.

// As in src/codecs/jpeg/decoder.cpp. What is no number is an offset into the batch.
typedef struct {
  // The scan's bytes with no stuffing, and for each piece and one more: its first byte and its restart interval.
  uint scan, pieces, piece_count;
  // 0, or the true state at the start of each piece.
  uint known_entries;
  uint huffman, quantisers;
  // For each piece: its states at start and end; its blocks and its components' DC differences.
  uint states, sums;
  // The state at the end of each work-group's pieces.
  uint group_exits;
  uint coefficients, planes, verdict;
  uint image, image_step;
  int width, height, components;
  int transpose, mirror_x, mirror_y;
  int mcus_across, mcus_down;
  int luma_across, luma_down, chroma_across, chroma_down;
  uint blocks_per_mcu, blocks_per_interval, blocks;
  // Two bits, one and one for each block of an MCU.
  uint block_components, block_dc_tables, block_ac_tables;
} JpegFile;

// Each word is written by one kernel, so that later ones can read it in peace.
typedef struct {
  uint unsettled, bad_bits, out_of_range;
} Verdict;

#define is_unsettled(file) (batch_input(Verdict, (file)->verdict)->unsettled != 0)
#define report(file, fault) atomic_or(&((volatile global Verdict*)(batch_scratch + (file)->verdict))->fault, 1)

// A state is the bits by which the last symbol reaches into a piece, the zigzag index, and the block in the MCU.
typedef struct {
  uint bit;
  int zigzag;
  uint block_in_mcu;
  // The block's number, and the three DC values.
  uint4 sums;
  bool is_damaged;
} Parser;

INLINE void start_parser(Parser* parser, uint first_bit, uint state, uint4 sums) {
  parser->bit = first_bit + (state & 31);
  parser->zigzag = (state >> 8) & 63;
  parser->block_in_mcu = state >> 16;
  parser->sums = sums;
  parser->is_damaged = false;
}

INLINE void load_tables(global const uint4* from, local uint4* tables) {
  for (int i = get_local_id(0); i < 4 * TABLE_ENTRIES / 8; i += GROUP) tables[i] = from[i];
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE uint look_up(local const ushort* table, uint bits) {
  const uint entry = table[bits >> (32 - SHORT_BITS)];
  if (entry != 0) return entry;
  int longer = 0;
  UNROLL for (int i = 0; i < 16 - SHORT_BITS; ++i) longer += (bits >> 16) >= table[LIMITS + i];
  if (longer == 16 - SHORT_BITS) return NO_CODE;
  return table[SYMBOLS + (((bits >> (31 - SHORT_BITS - longer)) + table[SHIFTS + longer]) & 0xff)];
}

// Eight coefficients in a row. Scattered stores of single ones would take most of the decoder's time.
typedef struct {
  ulong2 values;
  uint index;
  // Whether it may be one that the piece before or after also writes.
  bool is_shared;
} Octet;

#define NO_OCTET 0xffffffff

INLINE void store_octet(const Octet* octet, global uint4* coefficients) {
  const uint4 words = as_uint4(octet->values);
  if (!octet->is_shared) {
    coefficients[octet->index] = words;
    return;
  }
  volatile global uint* to = (volatile global uint*)(coefficients + octet->index);
  atomic_or(to, words.x), atomic_or(to + 1, words.y), atomic_or(to + 2, words.z), atomic_or(to + 3, words.w);
}

INLINE void put_coefficient(Octet* octet, global uint4* coefficients, uint place, int value) {
  if (place / 8 != octet->index) {
    if (octet->index != NO_OCTET) store_octet(octet, coefficients);
    octet->is_shared = octet->index == NO_OCTET;
    octet->index = place / 8;
    octet->values = 0;
  }
  const ulong shifted = (ulong)(value & 0xffff) << 16 * (place % 4);
  octet->values |= place % 8 < 4 ? (ulong2)(shifted, 0) : (ulong2)(0, shifted);
}

// Takes the symbols that start before `end_bit`, up to block `end_block`. The scan has 12 more bytes than any
// piece covers, and every symbol takes 1 to 31 bits.
INLINE void parse(Parser* parser, global const JpegFile* file, global const uint* scan, local const ushort* tables,
                  uint end_bit, uint end_block, bool writes, global uint4* coefficients) {
  const uint blocks_per_mcu = file->blocks_per_mcu;
  const uint components = file->block_components;
  const uint dc_tables = file->block_dc_tables;
  const uint ac_tables = file->block_ac_tables;
  Octet octet = {(ulong2)(0), NO_OCTET, true};
  uint word = parser->bit / 32;
  ulong window = upsample(swap_bytes(scan[word]), swap_bytes(scan[word + 1]));
  while (parser->bit < end_bit && (!writes || parser->sums.x < end_block)) {
    if (parser->bit / 32 != word) window = window << 32 | swap_bytes(scan[++word + 1]);
    const uint bits = (window << (parser->bit % 32)) >> 32;
    const bool is_dc = parser->zigzag == 0;
    const uint table = (((is_dc ? dc_tables : ac_tables) >> parser->block_in_mcu) & 1) + (is_dc ? 0 : 2);
    const uint entry = look_up(tables + table * TABLE_ENTRIES, bits);
    const uint length = entry & 31;
    const uint size = (entry >> 5) & 15;
    parser->bit += length + size;
    parser->zigzag += entry >> 9;

    const uint extra = bits << length;
    const int magnitude = (extra >> 16) >> (16 - size);
    int value = as_int(extra) < 0 ? magnitude : magnitude + 1 - (1 << size);
    if (is_dc) {
      const uint component = (components >> 2 * parser->block_in_mcu) & 3;
      parser->sums.y += component == 0 ? value : 0;
      parser->sums.z += component == 1 ? value : 0;
      parser->sums.w += component == 2 ? value : 0;
      value = component == 0 ? parser->sums.y : component == 1 ? parser->sums.z : parser->sums.w;
    }
    if (writes) {
      const bool has_value = is_dc || size != 0;
      parser->is_damaged |= entry == NO_CODE || (has_value && parser->zigzag > 64);
      if (has_value && parser->zigzag <= 64)
        put_coefficient(&octet, coefficients, parser->sums.x * 64 + parser->zigzag - 1, value);
    }
    if (parser->zigzag >= 64) {
      parser->zigzag = 0;
      parser->block_in_mcu = parser->block_in_mcu + 1 == blocks_per_mcu ? 0 : parser->block_in_mcu + 1;
      ++parser->sums.x;
    }
  }
  octet.is_shared = true;
  if (octet.index != NO_OCTET) store_octet(&octet, coefficients);
}

INLINE bool starts_interval(global const uint2* pieces, uint piece) {
  return piece == 0 || pieces[piece].y != pieces[piece - 1].y;
}

// Work-groups cannot wait for each other, so this runs twice: the second time, each group's first piece
// starts where the group before it ended the first time.
INLINE void settle(BATCH_PARAMS, bool again, local uint4* tables, local uint* exits, local int* busy_in_round) {
  global const JpegFile* file = own_picture(JpegFile);
  global const uint2* pieces = batch_input(uint2, file->pieces);
  global uint2* states = batch_output(uint2, file->states);
  const uint piece = own_index();
  const int place = get_local_id(0);
  const bool exists = piece < file->piece_count;
  const bool follows = exists && !starts_interval(pieces, piece);
  if (place == 0) *busy_in_round = 0;
  load_tables(batch_input(uint4, file->huffman), tables);

  uint2 state = 0;
  bool is_stale = exists && !again;
  if (again && exists) state = states[piece];
  if (!again && follows && file->known_entries != 0) state.x = batch_input(uint, file->known_entries)[piece];
  if (again && follows && place == 0) {
    const uint entry = batch_input(uint, file->group_exits)[own_group() - 1];
    is_stale = entry != state.x;
    state.x = entry;
  }
  for (int round = 1; round <= MOST_ROUNDS; ++round) {
    if (is_stale) {
      const uint end_bit = 8 * pieces[piece + 1].x;
      Parser parser;
      start_parser(&parser, 8 * pieces[piece].x, state.x, 0);
      parse(&parser, file, batch_input(uint, file->scan), (local const ushort*)tables, end_bit, 0, false, 0);
      state.y = ((parser.bit - end_bit) & 31) | parser.zigzag << 8 | parser.block_in_mcu << 16;
      states[piece] = state;
      batch_output(uint4, file->sums)[piece] = parser.sums;
    }
    exits[place] = state.y;
    barrier(CLK_LOCAL_MEM_FENCE);
    is_stale = follows && place > 0 && exits[place - 1] != state.x;
    if (is_stale) {
      state.x = exits[place - 1];
      *busy_in_round = round;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (*busy_in_round != round) break;
  }
  if (!again && place == GROUP - 1) batch_output(uint, file->group_exits)[own_group()] = state.y;
}

#define SETTLE(again)                        \
  local uint4 tables[4 * TABLE_ENTRIES / 8]; \
  local uint exits[GROUP];                   \
  local int busy_in_round;                   \
  settle(batch_in, batch_out, batch_scratch, batch_list, again, tables, exits, &busy_in_round)

KERNEL settle_groups(BATCH_PARAMS) {
  SETTLE(false);
}

KERNEL settle_between_groups(BATCH_PARAMS) {
  SETTLE(true);
}

// One work-group for each file. It turns each piece's sums into those of all before it in its restart interval,
// and checks that each piece starts as the one before it ends, which proves them all right.
KERNEL sum_pieces(BATCH_PARAMS) {
  local uint4 totals[GROUP];
  local int restarts[GROUP];
  global const JpegFile* file = own_picture(JpegFile);
  global const uint2* pieces = batch_input(uint2, file->pieces);
  global const uint2* states = batch_input(uint2, file->states);
  global uint4* sums = batch_output(uint4, file->sums);
  const uint blocks_per_interval = file->blocks_per_interval;
  const uint2 share = own_share(file->piece_count);
  const int place = get_local_id(0);

  uint4 total = 0;
  bool has_restart = false;
  bool is_settled = true;
  for (uint piece = share.x; piece < share.y; ++piece) {
    if (starts_interval(pieces, piece)) {
      total = (uint4)(pieces[piece].y * blocks_per_interval, 0, 0, 0);
      has_restart = true;
    } else {
      is_settled &= states[piece].x == states[piece - 1].y;
    }
    total += sums[piece];
  }
  if (!is_settled) report(file, unsettled);
  totals[place] = total;
  restarts[place] = has_restart;
  barrier(CLK_LOCAL_MEM_FENCE);

  total = 0;
  for (int before = 0; before < place; ++before) total = totals[before] + (restarts[before] ? (uint4)(0) : total);
  for (uint piece = share.x; piece < share.y; ++piece) {
    if (starts_interval(pieces, piece)) total = (uint4)(pieces[piece].y * blocks_per_interval, 0, 0, 0);
    const uint4 own = sums[piece];
    sums[piece] = total;
    total += own;
  }
}

// Into zeroed memory, in the order of the scan.
KERNEL write_coefficients(BATCH_PARAMS) {
  local uint4 tables[4 * TABLE_ENTRIES / 8];
  global const JpegFile* file = own_picture(JpegFile);
  load_tables(batch_input(uint4, file->huffman), tables);
  const uint piece = own_index();
  if (piece >= file->piece_count || is_unsettled(file)) return;

  const uint2 own = batch_input(uint2, file->pieces)[piece];
  const uint2 next = batch_input(uint2, file->pieces)[piece + 1];
  const uint end_bit = 8 * next.x;
  const uint end_block = min((own.y + 1) * file->blocks_per_interval, file->blocks);
  Parser parser;
  start_parser(&parser, 8 * own.x, batch_input(uint2, file->states)[piece].x, batch_input(uint4, file->sums)[piece]);
  parse(&parser, file, batch_input(uint, file->scan), (local const ushort*)tables, end_bit, end_block, true,
        batch_output(uint4, file->coefficients));

  if (next.y != own.y) {
    const bool is_whole = parser.sums.x == end_block && parser.bit <= end_bit;
    // libjpeg minds spare bytes before a restart marker, and never sees those after the last block.
    parser.is_damaged |= end_block == file->blocks ? !is_whole && parser.sums.x <= end_block
                                                   : !is_whole || parser.zigzag != 0 || end_bit - parser.bit >= 8;
  }
  if (parser.is_damaged) report(file, bad_bits);
}
