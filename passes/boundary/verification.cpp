#include "passes/boundary/verification.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/analysis/extents.h"
#include "ir/calls.h"
#include "ir/libm_barrier.h"
#include "ir/polynomial.h"
#include "ir/walk.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

bool calls_inexact_kernel(const Region& region, const Stmt& stmt) {
  return is_library_node(stmt) &&
         std::ranges::any_of(region.library_kernels, [&](const auto& each) {
           return !each.second.is_exact && any(stmt.as<Call>()->call, [&](const Expr& node) {
             return node->op == Op::Call && node->text == library_function(each.first);
           });
         });
}

// What the source stores to in the lines whose work such a kernel does. The symbols themselves may
// have been replaced.
std::set<SymbolId> results_of_libraries(const Region& source, const Region& tuned) {
  std::set<SymbolId> result;
  visit(tuned.body, [&](const Stmt& node) {
    if (!calls_inexact_kernel(tuned, node)) return;
    visit(source.body, [&](const Stmt& stmt) {
      const int line = stmt.location.line;
      if (stmt.as<Assign>() && node.location.line <= line && line <= node.location.last_line)
        result.merge(swap_group(source, stmt.as<Assign>()->target->symbol));
    });
  });
  return result;
}

}  // namespace

std::set<SymbolId> inexact_results(const Region& region, const Region& tuned) {
  std::set<SymbolId> result = results_of_libraries(region, tuned);
  for (const auto& [id, op] : region.reductions) result.insert(id);
  const auto spread = [&](SymbolId target, const Expr& value) {
    if (any(value, [&](const Expr& node) {
          // A GPU has a maths library of its own.
          return (node->op == Op::Read && result.contains(region.owner(node->symbol))) ||
                 (tuned.on_device() && is_inexact_call(node));
        }))
      result.merge(swap_group(region, target));
  };
  for (std::size_t known = result.size() + 1; known != result.size();) {
    known = result.size();
    visit(region.body, [&](const Stmt& stmt) {
      if (const auto* assign = stmt.as<Assign>()) spread(assign->target->symbol, assign->value);
      if (const auto* declare = stmt.as<Declare>(); declare && declare->value)
        spread(declare->symbol, *declare->value);
    });
  }
  return result;
}

}  // namespace stencilcc::passes
