// Keeps an element that a loop updates again and again in a register.
//
//   for (j ...)                         double y_held = y[i];
//     y[i] += a[i, j] * x[j];     =>    for (j ...) y_held += a[i, j] * x[j];
//                                       y[i] = y_held;
//
// Legal when every iteration stores to the element, and no other store in the loop can reach it.
// If a read may, each new value is stored as well, which still spares the wait to load it back.

#include <fmt/format.h>

#include <algorithm>

#include "ir/analysis/cost.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/invariants.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

bool is_accumulator(const Model& model, const Loop& loop, const Assign& store) {
  const auto is_fixed = [&](const Expr& index) {
    return model.is_positional(index) && !mentions(index, loop.counter);
  };
  return !store.target->operands.empty() && std::ranges::all_of(store.target->operands, is_fixed) &&
         any(store.value, [&](const Expr& node) { return node == store.target; });
}

struct Reachers {
  Verdict no_access;  // No other access meets the element.
  Verdict no_store;
};

Reachers reach_of(Dependences& dependences, const Loop& loop, const Scope& scope,
                  const Expr& element) {
  const Region& region = dependences.region();
  std::vector<Access> own;
  std::vector<Access> others;
  for (const Access& access : accesses(region, loop.body, inside(scope, header(loop))))
    (access.symbol == element->symbol && access.index == element->operands ? own : others)
        .push_back(access);
  const auto apart_from_others = [&](bool may_work_in_place) {
    Verdict verdict = dependences.no_conflict(own, others, scope, {});
    if (const auto pair = forbids_working_in_place(region, verdict, own, others);
        pair && may_work_in_place)
      verdict &= Verdict::no(*pair + " may be one array");
    return verdict;
  };
  // Only a small routine is ever given one array for a sum and for its terms.
  constexpr std::int64_t small_routine = 32;
  Reachers reach{apart_from_others(cost(loop.body) <= small_routine), {}};
  std::erase_if(others, [](const Access& access) { return !access.write; });
  reach.no_store =
      apart_from_others(std::ranges::count(others, element->operands, &Access::index) > 0);
  return reach;
}

void store_each_value(Block& body, const Expr& held, const Expr& element) {
  innermost_first(body, nullptr, [&](Block& block, const Scope&) {
    for (std::size_t n = block.size(); n-- > 0;)
      if (const auto* store = block[n].as<Assign>(); store && store->target == held)
        replace(block, n, {block[n], {Assign{element, held}, block[n].location}});
  });
}

void hold_in(Region& region, Context& context, Dependences& dependences, Stmt& stmt,
             const Scope& scope) {
  Loop& loop = *stmt.as<Loop>();
  Model& model = dependences.model();
  if (!may_hoist_from(stmt) || !has_plain_header(model, loop) || loop.promised) return;
  Block before;
  Block after;
  Block throughout;
  for (std::size_t n = 0; n < loop.body.size(); ++n) {
    const auto* store = loop.body[n].as<Assign>();
    if (!store || !is_accumulator(model, loop, *store) ||
        declared(loop.body).contains(region.owner(store->target->symbol)))
      continue;
    const Expr element = store->target;
    const std::string name = region[element->symbol].name;
    const Reachers reach = reach_of(dependences, loop, scope, element);
    const Verdict& verdict = reach.no_access ? reach.no_access : reach.no_store;
    if (!verdict) {
      context.refused(loop.body[n].location,
                      fmt::format("{} is not kept in a register: {}", name, *verdict.refusal));
      continue;
    }
    context.applied(loop.body[n].location, fmt::format("{} is kept in a register along {}", name,
                                                       region[loop.counter].name));
    region.assumptions.add(verdict.assumptions);
    const Expr held = region.read(region.add({.name = name + "_held", .type = element->type}));
    rewrite(loop.body, [&](const Expr& node) { return node == element ? held : node; });
    before.push_back({Declare{held->symbol, element}, stmt.location});
    (reach.no_access ? after : throughout).push_back({Assign{element, held}, stmt.location});
  }
  if (before.empty()) return;
  for (const Stmt& store : throughout)
    store_each_value(loop.body, store.as<Assign>()->value, store.as<Assign>()->target);
  // An empty loop touches nothing.
  const Expr runs = is_entered(model, header(loop));
  const Location location = stmt.location;
  before.push_back(std::move(stmt));
  std::ranges::move(after, std::back_inserter(before));
  stmt = {If{runs, std::move(before), {}}, location};
}

void run_hold_accumulators(Region& region, Context& context) {
  Dependences dependences(region);
  innermost_first(region.body, nullptr, [&](Block& block, const Scope& scope) {
    for (Stmt& stmt : block)
      if (stmt.as<Loop>()) hold_in(region, context, dependences, stmt, scope);
  });
}

const bool hold_accumulators_added =
    add_pass({"HoldAccumulators",
              "Keeps an element that a loop updates again and again in a register",
              Stage::Oir,
              {},
              run_hold_accumulators,
              false,
              any_platform()});

}  // namespace
}  // namespace stencilcc::passes
