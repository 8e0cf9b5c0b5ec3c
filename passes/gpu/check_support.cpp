// Refuses what cannot move to a device.

#include <fmt/format.h>

#include <algorithm>

#include "ir/library.h"
#include "ir/path.h"
#include "ir/walk.h"
#include "passes/gpu/steps.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

bool is_complex(const Expr& expr) { return expr->type.kind == Kind::Complex; }

bool is_long_double(const Type& type) {
  return (type.kind == Kind::Floating && type.bits > 64) ||
         (type.kind == Kind::Complex && type.bits > 128);
}

// The cause and the way out, or nothing.
std::string obstacle(const Region& region, const Expr& node) {
  if (is_long_double(node->type)) return "a GPU has no 'long double'; use 'double'";
  if (node->op == Op::Read && table_axes(region[node->symbol]) > 0)
    return fmt::format(
        "the rows of '{}' are reached through pointers that a GPU cannot follow; keep them in one "
        "array",
        region[node->symbol].name);
  if (node->op == Op::Divide && is_complex(node->operands[1]))
    return "the bits of a complex quotient depend on the host's compiler; write it out in real "
           "numbers";
  if (node->op == Op::Call && !device_function(node))
    return fmt::format("a GPU has no '{}' for these arguments; write out its formula", node->text);
  return "";
}

}  // namespace

void check_device_support(const Region& region) {
  visit(region.body, [&](const Stmt& stmt) {
    for (const Expr* expr : expressions(stmt)) {
      visit(*expr, [&](const Expr& node) {
        if (const std::string cause = obstacle(region, node); !cause.empty())
          throw InputError(stmt.location,
                           fmt::format("'{}' cannot move to a device: {}", region.kernel, cause));
      });
    }
  });
}

}  // namespace stencilcc::passes
