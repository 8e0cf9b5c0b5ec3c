// From a field's index to the offset of its element.
#pragma once

#include <vector>

#include "ir/polynomial.h"
#include "ir/region.h"

namespace stencilcc::ir {

Polynomial flat_offset(const Symbol& field, const std::vector<Expr>& index);

// The same as a person writes it, in the field's index type: (k * nj + j) * ni + i.
Expr horner_offset(const Region& region, const Symbol& field, const std::vector<Expr>& index);

// A view of the field's memory with one axis.
SymbolId add_flat_view(Region& region, SymbolId field);

}  // namespace stencilcc::ir
