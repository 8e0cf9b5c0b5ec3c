// Optional types for new code: a view, an owning array and an index space. Plain C++17.
#ifndef STENCIL_STENCIL_H
#define STENCIL_STENCIL_H

#include <algorithm>
#include <array>
#include <cstddef>
#include <iterator>
#include <limits>
#include <memory>
#include <new>
#include <stdexcept>
#include <type_traits>
#include <utility>

namespace stencil {

using index = std::ptrdiff_t;
template <std::size_t N>
using indices = std::array<index, N>;

// Which axis has stride 1: the last, as in C, or the first, as in Fortran.
enum class layout { right, left };

// N axes over memory that it does not own. Along axis `a` the indices run from `-origin[a]` up to
// `extent[a] - origin[a]`, so `extent` includes the halo and `origin` is its width at the start.
template <class T, std::size_t N, layout Layout = layout::right>
struct view {
  static_assert(N >= 1 && N <= 5, "a view has one to five axes");
  static constexpr std::size_t unit_axis = Layout == layout::right ? N - 1 : 0;

  T* data = nullptr;
  index offset = 0;  // Of the element whose indices are all zero.
  index stride[N] = {};
  index extent[N] = {};
  index origin[N] = {};

  view() = default;

  view(T* memory, const indices<N>& extents, const indices<N>& origins = {})
      : view(memory, extents, origins, strides_for(extents, extents[unit_axis])) {}

  view(T* memory, const indices<N>& extents, const indices<N>& origins, const indices<N>& strides)
      : data(memory) {
    if (strides[unit_axis] != 1)
      throw std::invalid_argument("stencil::view: the layout's contiguous axis must have stride 1");
    for (std::size_t axis = 0; axis < N; ++axis) {
      if (extents[axis] < 0) throw std::invalid_argument("stencil::view: an extent is negative");
      stride[axis] = strides[axis];
      extent[axis] = extents[axis];
      origin[axis] = origins[axis];
      offset += origins[axis] * strides[axis];
    }
  }

  template <class Mutable, class = std::enable_if_t<std::is_same_v<const Mutable, T>>>
  view(const view<Mutable, N, Layout>& other) : data(other.data), offset(other.offset) {
    std::copy_n(other.stride, N, stride);
    std::copy_n(other.extent, N, extent);
    std::copy_n(other.origin, N, origin);
  }

  // Each rank is written out, so that a compiler sees the stride of 1 and a debug build stays fast.
  T& operator()(index i) const {
    static_assert(N == 1, "give one index for each axis");
    return data[offset + i];
  }

  T& operator()(index i, index j) const {
    static_assert(N == 2, "give one index for each axis");
    if constexpr (Layout == layout::right)
      return data[offset + i * stride[0] + j];
    else
      return data[offset + i + j * stride[1]];
  }

  T& operator()(index i, index j, index k) const {
    static_assert(N == 3, "give one index for each axis");
    if constexpr (Layout == layout::right)
      return data[offset + i * stride[0] + j * stride[1] + k];
    else
      return data[offset + i + j * stride[1] + k * stride[2]];
  }

  T& operator()(index i, index j, index k, index l) const {
    static_assert(N == 4, "give one index for each axis");
    if constexpr (Layout == layout::right)
      return data[offset + i * stride[0] + j * stride[1] + k * stride[2] + l];
    else
      return data[offset + i + j * stride[1] + k * stride[2] + l * stride[3]];
  }

  T& operator()(index i, index j, index k, index l, index m) const {
    static_assert(N == 5, "give one index for each axis");
    if constexpr (Layout == layout::right)
      return data[offset + i * stride[0] + j * stride[1] + k * stride[2] + l * stride[3] + m];
    else
      return data[offset + i + j * stride[1] + k * stride[2] + l * stride[3] + m * stride[4]];
  }

  // The strides of a box whose rows, along the contiguous axis, start `pitch` elements apart.
  static indices<N> strides_for(const indices<N>& extents, index pitch) {
    indices<N> strides{};
    index product = 1;
    for (std::size_t step = 0; step < N; ++step) {
      const std::size_t axis = Layout == layout::right ? N - 1 - step : step;
      const index length = step == 0 ? pitch : extents[axis];
      if (extents[axis] < 0) throw std::invalid_argument("stencil::view: an extent is negative");
      if (length > 0 && product > (std::numeric_limits<index>::max)() / length)
        throw std::length_error("stencil::view: there are too many elements");
      strides[axis] = product;
      product *= length;
    }
    return strides;
  }
};

// A view that owns its elements, which start as zero. Rows are padded so that index 0 of each is at
// a multiple of `alignment` bytes, if an element's size divides that. Copies are deep.
template <class T, std::size_t N, layout Layout = layout::right>
class array : public view<T, N, Layout> {
  using base = view<T, N, Layout>;
  static_assert(std::is_trivially_copyable_v<T>, "an array holds numbers, or structs of them");

 public:
  static constexpr std::size_t alignment = alignof(T) > 64 ? alignof(T) : 64;

  array() = default;

  explicit array(const indices<N>& extents, const indices<N>& origins = {}) {
    constexpr index line = alignment % sizeof(T) == 0 ? alignment / sizeof(T) : 1;
    constexpr index most = (std::numeric_limits<index>::max)() / index{sizeof(T)} - 2 * line;
    constexpr std::size_t outer_axis = N - 1 - base::unit_axis;
    const index row = extents[base::unit_axis];
    if (row > most) throw std::length_error("stencil::array: there are too many elements");
    const indices<N> strides = base::strides_for(extents, (row + line - 1) / line * line);
    const index count = strides[outer_axis] * extents[outer_axis];
    if (count > most) throw std::length_error("stencil::array: there are too many elements");
    const index lead = (line - origins[base::unit_axis] % line) % line;
    allocate(static_cast<std::size_t>(lead + count));
    std::uninitialized_value_construct_n(memory_.get(), allocated_);
    base::operator=(base(memory_.get() + lead, extents, origins, strides));
  }

  array(const array& other) : base(other) {
    if (!other.memory_) return;
    allocate(other.allocated_);
    std::uninitialized_copy_n(other.memory_.get(), allocated_, memory_.get());
    this->data = memory_.get() + (other.data - other.memory_.get());
  }

  array(array&& other) noexcept { swap(*this, other); }

  array& operator=(array other) noexcept {
    swap(*this, other);
    return *this;
  }

  ~array() = default;

  friend void swap(array& one, array& other) noexcept {
    std::swap<base>(one, other);
    std::swap(one.memory_, other.memory_);
    std::swap(one.allocated_, other.allocated_);
  }

  template <class... Index>
  T& operator()(Index... at) {
    return base::operator()(at...);
  }

  template <class... Index>
  const T& operator()(Index... at) const {
    return base::operator()(at...);
  }

 private:
  struct release {
    void operator()(T* memory) const { ::operator delete(memory, std::align_val_t{alignment}); }
  };

  void allocate(std::size_t count) {
    memory_.reset(static_cast<T*>(::operator new(count * sizeof(T), std::align_val_t{alignment})));
    allocated_ = count;
  }

  std::unique_ptr<T, release> memory_;
  std::size_t allocated_ = 0;
};

// `first`, `first + step`, ... up to `bound`, which is left out. The step may be negative.
struct range {
  index first = 0;
  index bound = 0;
  index step = 1;

  [[nodiscard]] constexpr bool reaches(index value) const {
    return step > 0 ? value < bound : value > bound;
  }
};

// The points of N nested loops, the first of them outermost.
template <std::size_t N>
struct index_space {
  range axes[N];

  class iterator {
   public:
    using iterator_category = std::input_iterator_tag;
    using value_type = indices<N>;
    using difference_type = index;
    using pointer = void;
    using reference = value_type;

    iterator() = default;

    explicit iterator(const range* axes) : axes_(axes) {
      for (std::size_t axis = 0; axis < N; ++axis) {
        if (axes[axis].step == 0) throw std::invalid_argument("stencil::map: a step is zero");
        point_[axis] = axes[axis].first;
        if (!axes[axis].reaches(point_[axis])) axes_ = nullptr;
      }
    }

    value_type operator*() const { return point_; }

    iterator& operator++() {
      for (std::size_t axis = N; axis-- > 0;) {
        point_[axis] += axes_[axis].step;
        if (axes_[axis].reaches(point_[axis])) return *this;
        point_[axis] = axes_[axis].first;
      }
      axes_ = nullptr;
      return *this;
    }

    iterator operator++(int) {
      const iterator before = *this;
      ++*this;
      return before;
    }

    bool operator==(const iterator& other) const {
      return axes_ == other.axes_ && (axes_ == nullptr || point_ == other.point_);
    }
    bool operator!=(const iterator& other) const { return !(*this == other); }

   private:
    const range* axes_ = nullptr;  // Null at the end.
    value_type point_{};
  };

  [[nodiscard]] iterator begin() const { return iterator(axes); }
  [[nodiscard]] iterator end() const { return {}; }
};

// for (auto [j, i] : stencil::map({0, 20, 2}, {0, 30})) ...
constexpr index_space<1> map(range i) { return {{i}}; }
constexpr index_space<2> map(range i, range j) { return {{i, j}}; }
constexpr index_space<3> map(range i, range j, range k) { return {{i, j, k}}; }
constexpr index_space<4> map(range i, range j, range k, range l) { return {{i, j, k, l}}; }
constexpr index_space<5> map(range i, range j, range k, range l, range m) {
  return {{i, j, k, l, m}};
}

}  // namespace stencil

#endif
