// Recognises one function or operator that is applied to each element.
//
//   for (j ...)
//     for (i ...) y[j * ni + i] = sqrt(x[j * ni + i]);    =>    ewSqrt(nj * ni, x, y)
//
// Legal when the loops are parallel, and take each array through one run of elements.

#include <algorithm>
#include <string_view>
#include <utility>

#include "ir/calls.h"
#include "passes/catalog/match.h"

namespace stencilcc::passes::catalog {
using namespace ir;
namespace {

const Operation* operation_of(const Expr& value) {
  std::string_view name =
      value->op == Op::Call ? info(value->intrinsic).name : info(value->op).spelling;
  for (const auto& [mnemonic, operation] : operations())
    if (std::ranges::count(operation.spellings, name) > 0 &&
        std::cmp_equal(value->operands.size(), operation.inputs()))
      return &operation;
  return nullptr;
}

}  // namespace

std::optional<Match> as_element_wise(const Setting& setting, LoopNest nest) {
  const auto [target, stored] = nest.core;
  // C takes a float's `sqrt` in double. Rounding that again gives the bits of `sqrtf`.
  const bool is_widened = is_conversion(stored) && target->type.bits == 32 &&
                          stored->operands[0]->type == Type{Kind::Floating, 64};
  const Expr value = is_widened ? stored->operands[0] : stored;
  const Operation* operation = operation_of(value);
  if (!operation || !nest.is_perfect() || (is_widened && !operation->has_one_result))
    return std::nullopt;

  std::vector<Expr> elements;
  for (const Expr& input : value->operands)
    elements.push_back(is_widened && is_conversion(input) ? input->operands[0] : input);
  elements.push_back(target);
  std::vector<Operand> operands;
  for (const Expr& element : elements) {
    const std::optional<Operand> operand = nest.operand(setting.region, element);
    if (!operand || element->type != target->type || operand->rank() < nest.layers.size())
      return std::nullopt;
    operands.push_back(*operand);
  }

  Match match{.operation = operation, .may_be_inexact = setting.region.vector_math};
  if (!nest.as_one_run(operands)) {
    if (nest.layers.size() > 1) return std::nullopt;
    match.verdict = Verdict::no("its elements are not next to each other");
  }
  Scope scope = setting.scope;
  for (const Stmt* stmt = &setting.loop; stmt != nullptr;) {
    const Loop& loop = *stmt->as<Loop>();
    match.verdict &= setting.dependences.is_parallel(loop, scope);
    scope = inside(scope, *stmt);
    const auto inner =
        std::ranges::find_if(loop.body, [](const Stmt& part) { return part.as<Loop>(); });
    stmt = inner == loop.body.end() ? nullptr : &*inner;
  }
  match.arguments = {safe_expr(nest.points())};
  for (const Operand& operand : operands) match.arguments.push_back(slice(operand.first, 0));
  match.nest = std::move(nest);
  return match;
}

}  // namespace stencilcc::passes::catalog
