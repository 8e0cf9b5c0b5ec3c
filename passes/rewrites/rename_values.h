// Gives each value of a reused work array a name of its own, for a while.
//
//   for (i ...) t[i] = a[i] - a[i - 1];           t'1[i] = a[i] - a[i - 1];
//   for (i ...) s[i] = t[i] + t[i + 1];     =>    s[i] = t'1[i] + t'1[i + 1];
//   for (i ...) t[i] = s[i] * s[i];               t'2[i] = s[i] * s[i];
//
// A store of one value then no longer stands in the way of a read of another. The new names have no
// memory: those that are still in use afterwards are given the user's work arrays again.
#pragma once

#include <map>

#include "ir/analysis/dependence.h"

namespace stencilcc::passes {

class RenamedValues {
 public:
  // Takes the temporaries that have several lifetimes in one block.
  explicit RenamedValues(ir::Region& region);

  [[nodiscard]] bool is_empty() const { return values_.empty(); }

  // Puts each value into a work array that is free for as long as it lives, at elements that the
  // source stores to. If that fails, the region is of no use.
  [[nodiscard]] bool give_back();

 private:
  struct Value {
    ir::SymbolId home{};
    std::vector<ir::Access> stores;
    ir::Scope scope;
  };

  [[nodiscard]] bool fits(ir::Model& model, ir::SymbolId id, ir::SymbolId into) const;

  ir::Region* region_;
  std::map<ir::SymbolId, Value> values_;
};

}  // namespace stencilcc::passes
