// The stretches of code within which a temporary field's values are made and used up.
#pragma once

#include <span>
#include <vector>

#include "ir/analysis/dependence.h"

namespace stencilcc::ir {

// Statements of one block. Each read of the field in them finds a value that they stored, in the
// same iteration of the loops around them, and nothing else reads what they store. Their loops
// may end where the data say, so the extent of what they store need not be known.
struct Lifetime {
  Block* block = nullptr;
  std::size_t begin = 0;
  std::size_t end = 0;
  Scope scope;
  SymbolId field{};  // The field, or the one view of it that they use.

  [[nodiscard]] std::span<Stmt> statements() const {
    return std::span(*block).subspan(begin, end - begin);
  }
};

struct Lifetimes {
  // The shortest ones, the deepest and then the last first. So a change to one leaves the next
  // one's place alone, though it may move all the blocks in its own.
  std::vector<Lifetime> found;
  // Why there are accesses outside them, if there are. What they rest on.
  Verdict complete;
};

Lifetimes lifetimes(Dependences& dependences, Block& body, SymbolId field);

// The accesses that the statements make to one field.
std::vector<Access> accesses_to(const Region& region, std::span<const Stmt> stmts,
                                const Scope& scope, SymbolId field);

// The temporary fields that the region stores to, in the order of their first stores.
std::vector<SymbolId> temporary_fields(const Region& region);

}  // namespace stencilcc::ir
