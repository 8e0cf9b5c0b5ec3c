// Scalars into which a loop only ever folds values, by one operation.
#pragma once

#include <cstdint>
#include <optional>

#include "ir/region.h"

namespace stencilcc::ir {

// What an update does with a value that is not ordered against the scalar.
enum class OnNan : std::uint8_t {
  Keeps,    // `if (x < s) s = x`: the scalar stays, whichever of the two is a NaN.
  Takes,    // `s = s < x ? s : x`: the value is taken, and all before it is forgotten.
  Ignores,  // fmin: the one that is a number wins.
};

struct Reduction {
  Op op = Op::Add;  // Add, Multiply, BitAnd, BitOr, BitXor, Min or Max.
  // For a floating Min or Max:
  OnNan on_nan = OnNan::Keeps;
  bool last_of_equals = false;  // Tells +0 from -0.
  std::string function;         // Set if NaNs are ignored.
  bool operator==(const Reduction&) const = default;
};

struct Update {
  Reduction reduction;
  Expr value;  // What a Min or Max compares.
};

// The statement as an update of the scalar, whose other parts do not read it.
std::optional<Update> as_update(const Stmt& stmt, SymbolId scalar);

// Set if every use of the scalar in the block is an update of one kind, and these may be regrouped:
// the result is exact, or the user allows it.
std::optional<Reduction> reduction_of(const Region& region, const Block& block, SymbolId scalar);

// The update's result, for the scalar's value `sum` and a new `value`.
Expr combined(const Reduction& reduction, const Expr& sum, const Expr& value);
// The value that changes nothing.
Expr identity(const Reduction& reduction, const Type& type);

}  // namespace stencilcc::ir
