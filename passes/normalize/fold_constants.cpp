// Folds integer arithmetic, and the conditions that constants and loop bounds decide.
//
//   for (i = 1; i < n; ++i)                       for (i = 1; i < n; ++i)
//     out[i] = i > 0 ? a[i + 1 - 2] : 0;    =>      out[i] = a[i - 1];
//
// Floating arithmetic is never folded, and named constants keep their names.

#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/dead_code.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

std::size_t branch_count(const Block& block) {
  std::size_t count = 0;
  visit(block, [&](const Stmt& stmt) {
    count += blocks(stmt).size();
    for (const Expr* expr : expressions(stmt))
      visit(*expr, [&](const Expr& node) { count += node->op == Op::Select ? 1 : 0; });
  });
  return count;
}

void run_fold_constants(Region& region, Context& context) {
  const std::size_t before = branch_count(region.body);
  Model model(region);
  simplify(model, region.body, nullptr);
  remove_unused(region, region.body);
  innermost_first(region.body, nullptr,
                  [&](Block& block, const Scope&) { join_declarations(region, block); });
  if (branch_count(region.body) < before)
    context.applied(region.location, "conditions that constants and loop bounds decide are gone");
}

const bool fold_constants_added =
    add_pass({"FoldConstants",
              "Folds integer arithmetic and conditions with a known outcome",
              Stage::Gtir,
              {},
              run_fold_constants,
              false,
              any_platform()});

}  // namespace
}  // namespace stencilcc::passes
