#include "ir/calls.h"

#include <cstdint>
#include <utility>

#include "ir/walk.h"

namespace stencilcc::ir {

Expr slice(const Expr& first_element, std::size_t dropped_axes) {
  return call(Intrinsic::Slice, int_type(),
              {first_element, integer(static_cast<std::int64_t>(dropped_axes))});
}

bool is_library_node(const Stmt& stmt) { return stmt.as<Call>() && stmt.as<Call>()->is_library; }

bool has_library_node(std::span<const Stmt> stmts) {
  bool found = false;
  visit(stmts, [&](const Stmt& stmt) { found = found || is_library_node(stmt); });
  return found;
}

std::string library_function(const std::string& kernel) { return "stencil_lib_" + kernel; }

Expr kept_store(const Assign& store) {
  return call(Intrinsic::KeptStore, store.target->type, {store.target, store.value});
}

std::optional<Assign> as_kept_store(const Expr& expr) {
  if (expr->intrinsic != Intrinsic::KeptStore || expr->operands.size() != 2) return std::nullopt;
  return Assign{expr->operands[0], expr->operands[1]};
}

}  // namespace stencilcc::ir
