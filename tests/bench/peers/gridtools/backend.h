// Selects GridTools' backend, by CPU_IFIRST, CPU_KFIRST or GPU, and shows it the arrays.
#pragma once

#include <gridtools/sid/simple_ptr_holder.hpp>
#include <gridtools/sid/synthetic.hpp>
#include <gridtools/stencil/cartesian.hpp>
#ifdef GPU
#include <gridtools/stencil/gpu.hpp>
#else
#include <gridtools/stencil/cpu_ifirst.hpp>
#include <gridtools/stencil/cpu_kfirst.hpp>
#endif

namespace gt = gridtools;
using namespace gt::stencil;
using namespace gt::stencil::cartesian;

// Strides count elements, along i, j and k.
struct Strided {
  double* data;
  int strides[3];
};

using Unit = gt::integral_constant<int, 1>;

#ifdef CPU_KFIRST
using Backend = cpu_kfirst<>;
inline auto strides_of(const Strided& a) { return gt::tuple(a.strides[0], a.strides[1], Unit()); }
#else
#ifdef GPU
using Backend = gpu<>;
#else
using Backend = cpu_ifirst<>;
#endif
inline auto strides_of(const Strided& a) { return gt::tuple(Unit(), a.strides[1], a.strides[2]); }
#endif

// The array, with its origin at a point. All arrays of a call have the same strides.
inline auto from(const Strided& array, int i = 0, int j = 0, int k = 0) {
  using gt::sid::property;
  double* origin = array.data + i * array.strides[0] + j * array.strides[1] + k * array.strides[2];
  return gt::sid::synthetic()
      .set<property::origin>(gt::sid::host_device::simple_ptr_holder<double*>{origin})
      .set<property::strides>(strides_of(array))
      .set<property::strides_kind, Strided>();
}

#define EXPORT extern "C" [[gnu::visibility("default")]]
