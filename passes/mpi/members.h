// Lets the members of an array of structs be split as fields of their own.
#pragma once

#include "ir/region.h"

namespace stencilcc::passes::mpi {

// Whether the field's elements lie whole multiples of their size apart, as messages need.
bool is_strided(const ir::Symbol& field);

// Those of a plain field with the same indices.
std::vector<ir::Axis> axes_of_copy(const ir::Symbol& field);

// Gives strides to all the axes of `cell a[nj][ni]`, and not only to the first.
void join_rows_of_structs(ir::Region& region);

}  // namespace stencilcc::passes::mpi
