// Shows the user's memory to GridTools as SIDs, with no copy.
#ifndef STENCIL_GRIDTOOLS_FIELDS_H
#define STENCIL_GRIDTOOLS_FIELDS_H
#pragma GCC system_header

#include <gridtools/sid/simple_ptr_holder.hpp>
#include <gridtools/sid/synthetic.hpp>

#include "memory.h"

namespace stencilcc {

// What stages are written in.
namespace vocabulary {
using namespace gridtools::literals;
using namespace gridtools::stencil;
using namespace gridtools::stencil::cartesian;
}  // namespace vocabulary

namespace {

namespace gt = gridtools;

constexpr auto with_temporaries = stencil_temporaries_fit;

// The points that a computation runs over, along i, j and k.
class domain {
 public:
  domain(long ni, long nj, long nk, decltype(with_temporaries) fits = stencil_domain_fits)
      : ni_(ni), nj_(nj), nk_(nk) {
    if (fits(&memory, ni, nj, nk)) return;
    stencilcc_dprintf(2, "stencilcc: error: %ld x %ld x %ld points are too many for GridTools\n",
                      ni, nj, nk);
    __builtin_abort();
  }

  bool is_empty() const { return ni_ <= 0 || nj_ <= 0 || nk_ <= 0; }
  int levels() const { return static_cast<int>(nk_); }

  // Runs a computation here, and waits for its results.
  template <class Axis = gt::stencil::axis<1>, class Specification, class... Fields>
  void run(Specification specification, Fields&&... fields) const {
    if (is_empty()) return;
    const auto grid =
        gt::stencil::make_grid(static_cast<int>(ni_), static_cast<int>(nj_), Axis(levels()));
    gt::stencil::run(specification, backend_t(), grid, std::forward<Fields>(fields)...);
    wait();
  }

  // The same for one parallel stage, whose accessors are these fields.
  template <class Axis = gt::stencil::axis<1>, class Stage, class... Fields>
  void run_stage(Stage, Fields&&... fields) const {
    run<Axis>([](auto... each) { return gt::stencil::execute_parallel().stage(Stage(), each...); },
              std::forward<Fields>(fields)...);
  }

 private:
  long ni_, nj_, nk_;
};

// Strides along i, j and k, in elements. Fields that share a `Kind` must have equal ones.
template <int Kind, class Strides>
struct layout {
  Strides strides;
};

// Any that is not a constant is a long, since a field may have more elements than an int counts.
template <class Stride>
using stride_t = std::conditional_t<std::is_integral_v<Stride>, long, Stride>;

template <int Kind, class... Stride>
layout<Kind, gt::tuple<stride_t<Stride>...>> strides(Stride... each) {
  return {{static_cast<stride_t<Stride>>(each)...}};
}

// The domain's first point may lie outside a field that is only used at some of its points.
template <class Element>
Element* advanced(Element* start, long offset) {
  return reinterpret_cast<Element*>(reinterpret_cast<unsigned long>(start) +
                                    static_cast<unsigned long>(offset) * sizeof(Element));
}

template <class Pointer, class Layout>
auto sid_at(Pointer origin, const Layout& layout) {
  using gt::sid::property;
  return gt::sid::synthetic()
      .set<property::origin>(gt::sid::host_device::simple_ptr_holder<Pointer>(origin))
      .template set<property::strides>(layout.strides)
      .template set<property::ptr_diff, long>()
      .template set<property::strides_kind, Layout>();
}

// The field whose element `offset` is at the domain's first point.
template <class Element, class Layout>
auto field(Element* start, long offset, const Layout& layout) {
  return sid_at(advanced(start, offset), layout);
}

// One with a k cache, which stays within these bounds. The cache takes the element's type, const
// and all, so here only the accessors keep a field from being stored to.
template <class Element, class Layout>
auto field(const Element* start, long offset, const Layout& layout, const domain& points) {
  using gt::sid::property;
  using levels = gt::hymap::keys<gt::stencil::dim::k>;
  return field(const_cast<Element*>(start), offset, layout)
      .template set<property::lower_bounds>(levels::make_values(0))
      .template set<property::upper_bounds>(levels::make_values(points.levels()));
}

// The GPU backend reads a plain pointer through a cache that does not see the kernel's own stores.
template <class Element>
struct coherent {
  const Element* address;

  GT_FUNCTION const Element& operator*() const { return *address; }
  GT_FUNCTION coherent& operator+=(long offset) {
    address += offset;
    return *this;
  }
  friend GT_FUNCTION coherent operator+(coherent pointer, long offset) { return pointer += offset; }
};

// A field that is only read, but whose memory may be stored to under another name.
template <class Element, class Layout>
auto aliased_field(const Element* start, long offset, const Layout& layout) {
#if STENCIL_ON_GPU
  return sid_at(coherent<Element>{advanced(start, offset)}, layout);
#else
  return field(start, offset, layout);
#endif
}

}  // namespace
}  // namespace stencilcc

#endif
