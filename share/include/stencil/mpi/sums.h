// Floating sums over ranks, which are exact until they are rounded once.
#ifndef STENCIL_MPI_SUMS_H
#define STENCIL_MPI_SUMS_H
#pragma GCC system_header

// Leaves each digit but the last between 0 and 2^32.
static inline void stencil_carry(long* digits) {
  for (int n = 0; n + 1 < STENCIL_DIGITS; ++n) {
    digits[n + 1] += digits[n] >> 32;
    digits[n] &= 0xffffffffL;
  }
}

// The place is that of its lowest bit.
static inline void stencil_add_bits(stencil_partial* part, int is_negative, unsigned long bits,
                                    long place) {
  const long sign = is_negative ? -1 : 1, shift = place % 32;
  const unsigned long high = bits >> (32 - shift);
  long* digit = &part->words[place / 32];
  digit[0] += sign * (long)(bits << shift & 0xffffffff);
  digit[1] += sign * (long)(high & 0xffffffff);
  digit[2] += sign * (long)(high >> 32);
  if (++part->terms % (1L << 30) == 0) stencil_carry(part->words);
}

STENCIL_ANYWHERE unsigned long stencil_bits_of(double term) {
  unsigned long bits;
  __builtin_memcpy(&bits, &term, sizeof bits);
  return bits;
}

// A finite term is its fraction, as a whole number, at its place.
enum { STENCIL_NO_PLACE = 0x7fe };

STENCIL_ANYWHERE long stencil_place_of(unsigned long bits) {
  const long exponent = bits >> 52 & 0x7ff;
  return exponent - (exponent != 0);
}

STENCIL_ANYWHERE unsigned long stencil_fraction_of(unsigned long bits) {
  return (bits & ~(1UL << 63)) - ((unsigned long)stencil_place_of(bits) << 52);
}

static inline void stencil_add_one(stencil_partial* part, unsigned long bits) {
  part->words[STENCIL_NOT_MINUS_ZEROS] |= bits != 1UL << 63;
  if (stencil_place_of(bits) == STENCIL_NO_PLACE)
    part->words[bits << 12 ? STENCIL_NANS : STENCIL_PLUS_INFINITIES + (bits >> 63)] = 1;
  else
    stencil_add_bits(part, bits >> 63, stencil_fraction_of(bits), stencil_place_of(bits));
}

static inline void stencil_add_term(const stencil_call* call, int slot, double term) {
  stencil_add_one(stencil_own_partial(call, slot), stencil_bits_of(term));
}

// The terms of a block that are within 56 places of its largest are added in two integers, which
// have room for the carries of 64. The others are added one by one.
enum { STENCIL_BLOCK = 64, STENCIL_WINDOW = 56 };

static inline void stencil_add_block(stencil_partial* part, const double* terms, int count) {
  long top = STENCIL_WINDOW, high = 0, low = 0;
  unsigned long any_bits = 0, far_bits = 0;
#pragma omp simd reduction(max : top)
  for (int n = 0; n < count; ++n) {
    const long place = stencil_place_of(stencil_bits_of(terms[n]));
    top = place > top ? place : top;
  }
  if (top == STENCIL_NO_PLACE) {
    for (int n = 0; n < count; ++n) stencil_add_one(part, stencil_bits_of(terms[n]));
    return;
  }
#pragma omp simd reduction(+ : high, low) reduction(| : any_bits, far_bits)
  for (int n = 0; n < count; ++n) {
    const unsigned long bits = stencil_bits_of(terms[n]), sign = -(bits >> 63);
    const long depth = top - stencil_place_of(bits);
    const unsigned long far = -(unsigned long)(depth > STENCIL_WINDOW);
    const unsigned long near = stencil_fraction_of(bits) & ~far, shift = depth & ~far;
    high += (long)(((near >> shift) ^ sign) - sign);
    low += (long)(((near << (STENCIL_WINDOW - shift) << 8 >> 8) ^ sign) - sign);
    any_bits |= bits ^ 1UL << 63;
    far_bits |= stencil_fraction_of(bits) & far;
  }
  part->words[STENCIL_NOT_MINUS_ZEROS] |= any_bits != 0;
  stencil_add_bits(part, high < 0, __builtin_labs(high), top);
  stencil_add_bits(part, low < 0, __builtin_labs(low), top - STENCIL_WINDOW);
  for (int n = 0; far_bits && n < count; ++n)
    if (top - stencil_place_of(stencil_bits_of(terms[n])) > STENCIL_WINDOW)
      stencil_add_one(part, stencil_bits_of(terms[n]));
}

static inline void stencil_add_doubles(const stencil_call* call, int slot, const double* terms,
                                       long count) {
  stencil_partial* part = stencil_own_partial(call, slot);
  for (long n = 0; n < count; n += STENCIL_BLOCK)
    stencil_add_block(part, terms + n, stencil_min(count - n, (long)STENCIL_BLOCK));
}

static inline void stencil_add_floats(const stencil_call* call, int slot, const float* terms,
                                      long count) {
  stencil_partial* part = stencil_own_partial(call, slot);
  double wide[STENCIL_BLOCK];
  for (long first = 0; first < count; first += STENCIL_BLOCK) {
    const long length = stencil_min(count - first, (long)STENCIL_BLOCK);
#pragma omp simd
    for (long n = 0; n < length; ++n) wide[n] = terms[first + n];
    stencil_add_block(part, wide, length);
  }
}

// To the nearest double.
static inline double stencil_round_sum(long* words) {
  const int plus = words[STENCIL_PLUS_INFINITIES] != 0,
            minus = words[STENCIL_MINUS_INFINITIES] != 0;
  if (words[STENCIL_NANS] || (plus && minus)) return __builtin_nan("");
  if (plus || minus) return plus ? __builtin_inf() : -__builtin_inf();
  stencil_carry(words);
  const int is_negative = words[STENCIL_DIGITS - 1] < 0;
  for (int n = 0; is_negative && n < STENCIL_DIGITS; ++n) words[n] = -words[n];
  stencil_carry(words);
  int top = STENCIL_DIGITS - 1;
  while (top > 2 && words[top] == 0) --top;
  // Three digits hold more bits than a double, and the last can stand for all below.
  unsigned __int128 leading = 0;
  for (int n = top; n > top - 3; --n) leading = leading << 32 | (unsigned long)words[n];
  for (int n = 0; n < top - 2; ++n) leading |= words[n] != 0;
  if (leading == 0) return words[STENCIL_NOT_MINUS_ZEROS] ? 0.0 : -0.0;
  const double size = __builtin_ldexp((double)leading, 32 * (top - 2) - 1074);
  return is_negative ? -size : size;
}

static inline double stencil_combine_terms(const stencil_call* call, int slot) {
  long words[STENCIL_SUM_WORDS] = {0};
  for (int thread = 0; thread < call->threads; ++thread) {
    stencil_partial* part = &call->partials[slot * call->threads + thread];
    stencil_carry(part->words);
    for (int n = 0; n < STENCIL_SUM_WORDS && stencil_counts(call); ++n) words[n] += part->words[n];
    __builtin_memset(part->words, 0, sizeof part->words);
  }
  stencil_carry(words);
  if (call->grid.count > 1)
    MPI_Allreduce(MPI_IN_PLACE, words, STENCIL_SUM_WORDS, MPI_LONG, MPI_SUM, call->grid.own_comm);
  return stencil_round_sum(words);
}

#endif
