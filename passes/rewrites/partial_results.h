// What it takes to run a reduction in parts, which are then combined in order.
#pragma once

#include <map>
#include <vector>

#include "ir/analysis/dependence.h"
#include "ir/analysis/reductions.h"

namespace stencilcc::passes {

struct Reductions {
  std::map<ir::SymbolId, ir::Reduction> found;
  // If any are found: whether they alone keep the loop sequential, and no store or read reaches
  // their scalars by another name.
  ir::Verdict verdict;
};

Reductions find_reductions(ir::Dependences& dependences, const ir::Loop& loop,
                           const ir::Scope& scope);

// The result of some neighbouring iterations.
class PartialResult {
 public:
  // Makes the body update this in the place of the scalar.
  PartialResult(ir::Region& region, ir::SymbolId scalar, const ir::Reduction& reduction,
                ir::Block& body);

  // The value. If an update forgets everything at a NaN, then also what it has met: 0 for nothing,
  // 1 for numbers alone, and 3 otherwise.
  [[nodiscard]] const std::vector<ir::Declare>& variables() const { return variables_; }
  // Folds into the scalar what was kept of the variables.
  [[nodiscard]] ir::Stmt fold(const std::vector<ir::Expr>& kept, ir::Location location) const;

 private:
  void redirect(const ir::Region& region, ir::Block& block) const;

  ir::Expr scalar_;
  ir::Reduction reduction_;
  std::vector<ir::Declare> variables_;
};

}  // namespace stencilcc::passes
