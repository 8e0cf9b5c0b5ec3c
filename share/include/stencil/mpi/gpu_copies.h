// Copies boxes of elements within a GPU, many in one launch.
#ifndef STENCIL_MPI_GPU_COPIES_H
#define STENCIL_MPI_GPU_COPIES_H
#pragma GCC system_header

namespace stencilcc::cuda {

struct box_copy {
  stencil_elements_at to, from;
  stencil_indices box;
  int axes;
  long element;
};

// The same in words, with its innermost axis first, and with no axis that it can do without.
struct word_copy {
  address to, from;
  long words;
  int axes;
  struct {
    long length, to, from;
  } along[STENCIL_AXES + 1];
};

// As many as a kernel's parameters have room for.
struct word_copies {
  static constexpr int most = 16;
  int count;
  word_copy each[most];
};

inline word_copy in_words(const box_copy& copy, long word) {
  const long words_each = copy.element / word;
  const auto start = [&](const stencil_elements_at& at) {
    return at.origin + stencil_dot(copy.box.first, at.stride, copy.axes) * copy.element;
  };
  word_copy result = {start(copy.to), start(copy.from), 1, 0, {}};
  const auto add = [&](long length, long to, long from) {
    auto* const last = result.axes > 0 ? &result.along[result.axes - 1] : nullptr;
    result.words *= length;
    if (last && to == last->to * last->length && from == last->from * last->length)
      last->length *= length;
    else if (length > 1)
      result.along[result.axes++] = {length, to, from};
  };
  add(words_each, 1, 1);
  for (int axis = copy.axes; axis-- > 0;)
    add(copy.box.end[axis] - copy.box.first[axis], copy.to.stride[axis] * words_each,
        copy.from.stride[axis] * words_each);
  return result;
}

inline constexpr int copy_threads = 256;

template <class Word>
__global__ void __launch_bounds__(copy_threads) copy_kernel(grid grid, word_copies copies) {
  if (int number; grid.block_y().takes(number, 0, copies.count)) {
    const word_copy& copy = copies.each[number];
    for (long rest : grid.x().share(0, copy.words)) {
      long to = 0, from = 0;
      for (int axis = 0; axis < copy.axes; rest /= copy.along[axis++].length) {
        const long index = rest % copy.along[axis].length;
        to += index * copy.along[axis].to;
        from += index * copy.along[axis].from;
      }
      reinterpret_cast<Word*>(copy.to)[to] = reinterpret_cast<const Word*>(copy.from)[from];
    }
  }
}

// None of the boxes is empty.
inline void copy_boxes(stencil_entry* entry, const std::vector<box_copy>& boxes) {
  unsigned long bits = 0;
  for (const box_copy& copy : boxes) bits |= copy.element | copy.to.origin | copy.from.origin;
  const long word = bits % 8 == 0 ? 8 : bits % 4 == 0 ? 4 : 1;
  const auto kernel = word == 8   ? copy_kernel<unsigned long>
                      : word == 4 ? copy_kernel<unsigned>
                                  : copy_kernel<char>;
  for (size_t next = 0; next < boxes.size();) {
    word_copies copies{};
    long longest = 0;
    for (; next < boxes.size() && copies.count < word_copies::most; ++copies.count) {
      copies.each[copies.count] = in_words(boxes[next++], word);
      longest = stencil_max(longest, copies.each[copies.count].words);
    }
    constexpr long ample_blocks = 1024;
    const long blocks = stencil_min((longest - 1) / copy_threads + 1, ample_blocks);
    launch(entry, "a copy of halos", kernel,
           block_for_each(dim3(copy_threads), blocks, copies.count), copies);
  }
}

}  // namespace stencilcc::cuda

#endif
