// Allocates arrays as GridTools would: its layout, alignment and huge pages.
#include <gridtools/storage/builder.hpp>
#include <gridtools/storage/cpu_ifirst.hpp>
#include <gridtools/storage/cpu_kfirst.hpp>
#include <memory>

#include "backend.h"

#ifdef CPU_KFIRST
using Traits = gt::storage::cpu_kfirst;
#else
using Traits = gt::storage::cpu_ifirst;
#endif

using Store = std::shared_ptr<void>;

EXPORT Store* allocate(int ni, int nj, int nk, int halo, Strided* array) {
  auto store =
      gt::storage::builder<Traits>.type<double>().dimensions(ni, nj, nk).halos(halo, halo, 0)();
  array->data = store->get_target_ptr();
  for (int axis = 0; axis < 3; ++axis) array->strides[axis] = store->strides()[axis];
  return new Store(store);
}

EXPORT void release(Store* store) { delete store; }
