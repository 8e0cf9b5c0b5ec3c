// Takes a loop's body apart into what is independent and what folds values into carried scalars.
#pragma once

#include <optional>
#include <vector>

#include "ir/region.h"

namespace stencilcc::passes {

struct FoldedBody {
  ir::Block terms;  // The independent statements, which also store the values for the folds.
  ir::Block folds;  // The rest, reading those values back.
  std::vector<ir::SymbolId> arrays;  // Where the values are held.
};

// Whether it hands a term to a sum over ranks, which counts as a fold.
bool is_exact_term(const ir::Stmt& stmt);

// Each array has `length` elements, of which one iteration uses that at `lane`. Nothing if the body
// has no fold, or if a field's element depends on a carried scalar.
std::optional<FoldedBody> separate_folds(ir::Region& region, const ir::Block& body,
                                         const ir::Expr& lane, std::int64_t length);

// A test that is false only if the folds would change nothing. It is safe to make in any state.
std::optional<ir::Expr> may_change_anything(const FoldedBody& body);

}  // namespace stencilcc::passes
