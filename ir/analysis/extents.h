// What part of each field is touched, and whether its rows stay clear of each other.
#pragma once

#include <optional>
#include <vector>

#include "ir/analysis/access.h"

namespace stencilcc::ir {

// Boxes that hold all that the accesses, which are to one field, may touch.
std::vector<Box> boxes_of(Model& model, const std::vector<Access>& accesses);

// The elements of a box. A limit that is not affine is left out.
Set points_of(Model& model, const Box& box);

// Whether the stores, which are to one field, certainly reach every element of the box.
bool is_filled(Model& model, const Box& box, const std::vector<Access>& stores);

// The extremes of a polynomial in counters and stable values, which need not be affine.
std::optional<Range> polynomial_range(Model& model, const Scope& scope,
                                      const Polynomial& polynomial);

// The condition under which different indices within the boxes are different elements of the
// field. Nothing if it cannot be tested, or would always fail. A condition that need not be tight
// is quicker to find.
std::optional<Expr> rows_fit(Model& model, const Symbol& field, const std::vector<Box>& boxes,
                             bool tightly = true);

// Whether the memory that the region touches through a symbol, in all its shapes and under the
// names that it is swapped with, can be worked out on entry.
bool is_bounded(const Region& region, SymbolId id);

// Whether all that the access may touch lies in those of its field's extents that are known.
bool is_in_known_boxes(Model& model, const Access& access);

// The owner of `id` and those that it is swapped with, directly or not.
std::set<SymbolId> swap_group(const Region& region, SymbolId id);

}  // namespace stencilcc::ir
