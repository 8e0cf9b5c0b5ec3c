// Besides a field's shape, two things hide which rank an element belongs to:
//
//   a[i == 0 ? n - 1 : i - 1]          =>    i == 0 ? a[n - 1] : a[i - 1]
//   for (i < m) a[n - 1 - i] = i;      =>    for (i = n - 1; i >= n - m; --i) a[i] = n - 1 - i;

#include "passes/mpi/prepare.h"

#include <algorithm>

#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/mpi/members.h"
#include "passes/mpi/ownership.h"
#include "passes/normalize/steps.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes::mpi {
using namespace ir;
namespace {

Expr with_choices_outside(const Expr& element) {
  if (element->op != Op::Read) return element;
  for (const Expr& index : element->operands) {
    const auto choice = far_choice(index);
    if (!choice) continue;
    const auto arm = [&](std::size_t n) {
      return with_choices_outside(rewrite(
          element, [&](const Expr& node) { return node == *choice ? node->operands[n] : node; }));
    };
    return select((*choice)->operands[0], arm(1), arm(2));
  }
  return element;
}

// The counter plus the subscript, if all stores that move with the loop do so backwards.
std::optional<Polynomial> mirror_of(const Model& model, const Loop& loop) {
  std::optional<Polynomial> mirror;
  for (const Access& access : accesses(model.region(), loop.body, nullptr)) {
    for (const Expr& index : access.write ? access.index : std::vector<Expr>()) {
      if (!mentions(index, loop.counter)) continue;
      const Polynomial sum = Polynomial(index) + Polynomial(model.region().read(loop.counter));
      if (!model.is_stable(sum.expr(wide_type()))) return std::nullopt;
      mirror = mirror.value_or(sum);
    }
  }
  return mirror;
}

void turn_mirrored_loops(Region& region) {
  const Model model(region);
  modify(region.body, [&](Stmt& stmt) {
    auto* loop = stmt.as<Loop>();
    if (!loop || is_short(*loop) || constant_value(loop->step) != 1 ||
        !has_plain_header(model, *loop) || !has_signed_header(region, *loop))
      return;
    const std::optional<Polynomial> mirror = mirror_of(model, *loop);
    if (!mirror) return;
    Symbol turned = region[loop->counter];
    const Type type = std::exchange(turned.type, wide_type());
    const SymbolId counter = region.add(turned);
    const auto reflected = [&](const Expr& value) {
      return (*mirror - Polynomial(value)).expr(wide_type());
    };
    const Expr old = reflected(region.read(counter));
    // Subscripts take the wide value, in which the mirror cancels out.
    rewrite(loop->body, [&](const Expr& node) {
      if (node->op != Op::Read || node->operands.empty()) return node;
      std::vector<Expr> index = node->operands;
      for (Expr& each : index)
        if (const auto slope = Polynomial(each).coefficient(loop->counter);
            slope && *slope != 0 && model.is_positional(each))
          each = (Polynomial(each) +
                  *slope * (Polynomial(old) - Polynomial(region.read(loop->counter))))
                     .expr(wide_type());
      return node.with(index);
    });
    substitute(loop->body, {{loop->counter, convert(old, type)}});
    loop->first = reflected(loop->first);
    loop->bound = offset_by(reflected(loop->bound), 1);
    loop->step = integer(-1);
    loop->counter = counter;
  });
}

}  // namespace

std::optional<Expr> far_choice(const Expr& index) {
  if (index->op == Op::Read) return std::nullopt;
  if (index->op == Op::Select) {
    const Polynomial gap = Polynomial(index->operands[1]) - Polynomial(index->operands[2]);
    const bool is_near = gap.degree() == 0 && std::abs(gap.constant_term()) < widest_halo;
    return is_near ? std::nullopt : std::optional(index);
  }
  for (const Expr& operand : index->operands)
    if (const auto choice = operand->type.is_integer() ? far_choice(operand) : std::nullopt)
      return choice;
  return std::nullopt;
}

void lift_choices(Region& region) {
  modify(region.body, [](Stmt& stmt) {
    auto* assign = stmt.as<Assign>();
    for (Expr* expr : expressions(stmt))
      if (!assign || expr != &assign->target) *expr = rewrite(*expr, with_choices_outside);
  });
}

void prepare(Region& region) {
  join_rows_of_structs(region);
  settle_fields(region);
  turn_mirrored_loops(region);
  count_flags(region);
  lift_choices(region);
}

}  // namespace stencilcc::passes::mpi
