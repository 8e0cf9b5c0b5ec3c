#include "passes/rewrites/interchange.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/walk.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;

const Loop* next_in_band(const Loop& outer) {
  const auto is_declaration = [](const Stmt& stmt) { return stmt.as<Declare>() != nullptr; };
  return !outer.body.empty() &&
                 std::all_of(outer.body.begin(), outer.body.end() - 1, is_declaration)
             ? outer.body.back().as<Loop>()
             : nullptr;
}

Verdict suits_exchange(const Model& model, const Stmt& nest) {
  const Region& region = model.region();
  const Loop& outer = *nest.as<Loop>();
  const Loop* inner = next_in_band(outer);
  const std::string& name = region[outer.counter].name;
  if (!inner) return Verdict::no(fmt::format("the {} loop holds more than one loop", name));
  Verdict verdict = has_free_header(model, outer);
  verdict &= has_free_header(model, *inner);
  if (!verdict) return verdict;
  if (header_mentions(*inner, outer.counter))
    return Verdict::no(
        fmt::format("the bounds of the {} loop depend on {}", region[inner->counter].name, name));
  const std::set<SymbolId> changed = assigned(inner->body);
  for (const Stmt& definition : std::span(outer.body).first(outer.body.size() - 1)) {
    const auto& [id, value] = *definition.as<Declare>();
    if (!value || region[id].is_field() || changed.contains(id) ||
        any(*value, [](const Expr& node) { return node->op == Op::Call; }))
      return Verdict::no(fmt::format("{} is set once for each {}", region[id].name, name));
  }
  return {};
}

Verdict may_exchange(Dependences& dependences, const Stmt& nest, const Scope& scope) {
  const Region& region = dependences.region();
  const Loop& outer = *nest.as<Loop>();
  const Loop& inner = *next_in_band(outer);
  const Scope between = inside(scope, nest);
  const std::vector<Access> all = accesses(region, inner.body, inside(between, header(inner)));
  const std::vector<Access> moved =
      accesses(region, std::span(outer.body).first(outer.body.size() - 1), between);
  const Order later = {header(outer), header(outer), Order::Is::Later};
  Verdict verdict = dependences.no_conflict(
      all, all, scope, {later, {header(inner), header(inner), Order::Is::Earlier}});
  return verdict &= dependences.no_conflict(moved, all, scope, {});
}

Stmt interchanged(const Stmt& nest) {
  const Loop& outer = *nest.as<Loop>();
  const Loop& inner = *next_in_band(outer);
  Block body(outer.body.begin(), outer.body.end() - 1);
  std::ranges::copy(inner.body, std::back_inserter(body));
  const Stmt now_inner = {
      Loop{outer.counter, outer.first, outer.bound, outer.step, std::move(body)}, nest.location,
      outer.body.back().comment};
  Loop now_outer{inner.counter, inner.first, inner.bound, inner.step, {now_inner}};
  for (const Loop* loop : {&outer, &inner}) {
    std::ranges::copy(loop->merged, std::back_inserter(now_outer.merged));
    for (const std::string& note : loop->notes) add_note(now_outer, note);
  }
  return {std::move(now_outer), nest.location, nest.comment};
}

}  // namespace stencilcc::passes
