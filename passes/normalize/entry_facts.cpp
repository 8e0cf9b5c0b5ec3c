#include "passes/normalize/entry_facts.h"

#include "ir/walk.h"
#include "passes/boundary/steps.h"

namespace stencilcc::passes {

using namespace ir;

Set on_entry(const Set& points) {
  return points.exists([](const Variable& variable) {
    return Model::is_counter(variable) || Model::is_element(variable);
  });
}

Set at_full_size(Model& model, const Scope& scope) {
  constexpr std::int64_t many = 16;
  Set points = model.domain(scope);
  for (const Header& loop : loops(scope)) {
    const auto first = model.value(loop.first);
    if (!first || constant_difference(loop.bound, loop.first)) continue;
    const Value at = Value::variable(Model::counter(loop.counter));
    points = points & (runs_backward(loop.step) ? at + many <= *first : at >= *first + many);
  }
  return on_entry(points);
}

std::optional<Expr> avoids(Model& model, const Set& faulty, const Set& ordinary) {
  constexpr std::size_t readable = 200;
  const auto test = (ordinary - faulty).is_inhabited() ? model.expr(faulty) : std::nullopt;
  return test && node_count(*test) <= readable ? std::optional(negation(*test)) : std::nullopt;
}

void require_on_entry(Region& region, const Expr& condition, const std::string& failure) {
  if (failure.empty())
    region.decline_if(negation(condition));
  else
    add_check(region, condition, failure);
  region.facts.push_back(condition);
}

}  // namespace stencilcc::passes
