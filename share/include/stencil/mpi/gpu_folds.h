// Reductions over ranks whose terms come from a GPU's threads.
//
// Each `add_` is called by a thread, and folds its term into a table of words by atomic operations
// whose order cannot matter. The table starts as zeros, and has a column for each thread of a
// block. After the launch, the host calls the matching `collect_`, which hands the table to
// folds.h.
#ifndef STENCIL_MPI_GPU_FOLDS_H
#define STENCIL_MPI_GPU_FOLDS_H
#pragma GCC system_header

namespace stencilcc {
namespace cuda {

using word = unsigned long long;
inline constexpr int columns = 256;

__device__ inline word* own_word(unsigned long* table, long row) {
  const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  return reinterpret_cast<word*>(table) + row * columns + thread % columns;
}

// Most terms change nothing, and need no atomic operation. An old value is only a smaller one.
__device__ inline void raise_to(word* held, word value) {
  if (*static_cast<volatile word*>(held) < value) atomicMax(held, value);
}

template <class T>
std::vector<T> downloaded(stencil_entry* entry, const T* device, long count) {
  std::vector<T> all(count);
  if (count > 0) copy_down(entry->kernel_, all.data(), device, count * sizeof(T));
  wait(entry->kernel_);
  return all;
}

inline stencil_call* ranks_of(stencil_entry* entry) {
  return static_cast<stencil_call*>(call::of(entry).ranks);
}

// A word holds the bits in which its result differs from this.
template <stencil_fold fold>
inline constexpr word neutral = fold == STENCIL_PRODUCT    ? 1
                                : fold == STENCIL_LEAST    ? ~0ULL >> 1
                                : fold == STENCIL_GREATEST ? 1ULL << 63
                                : fold == STENCIL_BIT_AND || fold == STENCIL_LEAST_UNSIGNED ? ~0ULL
                                                                                            : 0;

// The places of a launch's terms in the source's order, numbered from 0 on.
class places {
 public:
  // For each part of a place, its least value and how many it takes.
  template <class... Number>
  explicit places(Number... numbers) : ranges_{static_cast<long>(numbers)...} {}

  long count() const {
    long all = 1;
    for (size_t n = 1; n < ranges_.size(); n += 2) all *= ranges_[n];
    return all;
  }

  stencil_list operator[](long number) const {
    stencil_list place = {static_cast<int>(ranges_.size() / 2), {}};
    for (int n = place.count; n-- > 0; number /= ranges_[2 * n + 1])
      place.at[n] = ranges_[2 * n] + number % ranges_[2 * n + 1];
    return place;
  }

 private:
  std::vector<long> ranges_;
};

}  // namespace cuda

// Integers take one row.

template <stencil_fold fold>
__device__ void add_integer(unsigned long* table, unsigned long value) {
  constexpr cuda::word neutral = cuda::neutral<fold>;
  cuda::word* const held = cuda::own_word(table, 0);
  if (value == neutral) return;
  if (fold == STENCIL_SUM) return (void)atomicAdd(held, value);
  if (fold == STENCIL_BIT_XOR) return (void)atomicXor(held, value);
  for (cuda::word seen = *static_cast<volatile cuda::word*>(held);;) {
    const cuda::word before = seen;
    const cuda::word after = stencil_fold_integers(fold, before ^ neutral, value) ^ neutral;
    if (after == before || (seen = atomicCAS(held, before, after)) == before) return;
  }
}

template <stencil_fold fold>
void collect_integers(stencil_entry* entry, int slot, const unsigned long* table) {
  for (const unsigned long held : cuda::downloaded(entry, table, cuda::columns))
    stencil_add_integer(cuda::ranks_of(entry), slot, fold, held ^ cuda::neutral<fold>);
}

// An exact sum takes a row for each of its words. A column has room for the carries of 2^31 terms.

__device__ inline void add_term(unsigned long* table, double term) {
  const unsigned long bits = stencil_bits_of(term);
  const long place = stencil_place_of(bits), shift = place % 32;
  if (bits != 1UL << 63) cuda::raise_to(cuda::own_word(table, STENCIL_NOT_MINUS_ZEROS), 1);
  if (place == STENCIL_NO_PLACE)
    return cuda::raise_to(
        cuda::own_word(table, bits << 12 ? STENCIL_NANS : STENCIL_PLUS_INFINITIES + (bits >> 63)),
        1);
  const unsigned long fraction = stencil_fraction_of(bits), high = fraction >> (32 - shift);
  const cuda::word digits[] = {fraction << shift & 0xffffffff, high & 0xffffffff, high >> 32};
  for (int n = 0; n < 3; ++n)
    if (digits[n])
      atomicAdd(cuda::own_word(table, place / 32 + n), bits >> 63 ? -digits[n] : digits[n]);
}

inline void collect_terms(stencil_entry* entry, int slot, const unsigned long* table) {
  const auto all = cuda::downloaded(entry, table, STENCIL_SUM_WORDS * cuda::columns);
  long* const words = stencil_own_partial(cuda::ranks_of(entry), slot)->words;
  for (int row = 0; row < STENCIL_SUM_WORDS; ++row) {
    for (int column = 0; column < cuda::columns; ++column) {
      const long held = static_cast<long>(all[row * cuda::columns + column]);
      const bool carries = row + 1 < STENCIL_DIGITS;
      words[row] += carries ? held & 0xffffffffL : held;
      if (carries) words[row + 1] += held >> 32;
    }
  }
  stencil_carry(words);
}

// A floating minimum or maximum takes two rows. The first has the best value, as a key that is
// greater the better it is. Only zeros are equal and yet differ, so the second has the best zero's
// number among the places, with its sign.

template <stencil_fold fold>
__device__ void add_extreme(unsigned long* table, double value, long number) {
  constexpr bool is_least = fold <= STENCIL_LAST_LEAST;
  constexpr bool takes_first = fold == STENCIL_FIRST_LEAST || fold == STENCIL_FIRST_GREATEST;
  constexpr unsigned long sign = 1UL << 63;
  const unsigned long bits = stencil_bits_of(value);
  if (value != value) return;
  const unsigned long rising = value == 0 ? sign : bits & sign ? ~bits : bits | sign;
  cuda::raise_to(cuda::own_word(table, 0), is_least ? ~rising : rising);
  if (value == 0)
    cuda::raise_to(cuda::own_word(table, 1),
                   (takes_first ? ~0UL - number : number) << 1 | bits >> 63);
}

template <stencil_fold fold, class... Number>
void collect_extremes(stencil_entry* entry, int slot, const unsigned long* table,
                      Number... ranges) {
  constexpr bool takes_first = fold == STENCIL_FIRST_LEAST || fold == STENCIL_FIRST_GREATEST;
  constexpr unsigned long sign = 1UL << 63;
  const auto all = cuda::downloaded(entry, table, 2 * cuda::columns);
  const unsigned long key = *std::max_element(all.begin(), all.begin() + cuda::columns);
  const unsigned long zero = *std::max_element(all.begin() + cuda::columns, all.end());
  if (key == 0) return;
  const unsigned long rising = fold <= STENCIL_LAST_LEAST ? ~key : key;
  const unsigned long bits = rising == sign ? zero << 63 : rising & sign ? rising ^ sign : ~rising;
  double value;
  __builtin_memcpy(&value, &bits, sizeof value);
  const long number = rising == sign ? (takes_first ? ~zero : zero) >> 1 : 0;
  stencil_add_run(cuda::ranks_of(entry), slot, value, 1, cuda::places(ranges...)[number]);
}

// If a NaN makes it forget all before, then any run may come to matter. So each stores its result,
// and what it has met, under its number.
template <class T, class... Number>
void collect_runs(stencil_entry* entry, int slot, const T* values, const int* met,
                  Number... ranges) {
  const cuda::places places(ranges...);
  const std::vector<T> all = cuda::downloaded(entry, values, places.count());
  const std::vector<int> seen = cuda::downloaded(entry, met, places.count());
  for (size_t n = 0; n < all.size(); ++n)
    if (seen[n]) stencil_add_run(cuda::ranks_of(entry), slot, all[n], seen[n], places[n]);
}

}  // namespace stencilcc

#endif
