// Makes one computation of several, in which work arrays are GridTools' temporaries.
#pragma once

#include <span>
#include <vector>

#include "passes/gridtools/computations.h"

namespace stencilcc::passes {

// A work array whose values are made and used up by the stages from `begin` to before `end`.
struct WorkArray {
  ir::SymbolId field{};
  std::size_t begin = 0;
  std::size_t end = 0;
  ir::Verdict verdict;  // What that rests on.
};

struct Merged {
  ir::Verdict verdict;
  ir::Computation computation;
  std::vector<ir::SymbolId> promoted;  // The work arrays that are now temporaries.
};

// The stages run one after another, each over all its points. Refuses if no array can be promoted.
Merged merge(ir::Region& region, ir::Dependences& dependences, std::vector<PlainStage> stages,
             std::span<const WorkArray> arrays, const ir::Scope& scope);

}  // namespace stencilcc::passes
