// Which scalars' values flow into and out of statements.
#pragma once

#include <set>
#include <span>

#include "ir/region.h"

namespace stencilcc::ir {

struct ScalarFlow {
  std::set<SymbolId> exposed;  // May be read before they are set.
  std::set<SymbolId> defined;  // Are set on every path.
};

ScalarFlow scalar_flow(std::span<const Stmt> stmts);

// What may be read from the start of the statements on, given what may be read after them.
std::set<SymbolId> live_before(std::span<const Stmt> stmts, std::set<SymbolId> live_after);

}  // namespace stencilcc::ir
