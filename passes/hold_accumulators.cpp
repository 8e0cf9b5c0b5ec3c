// Keeps an element that a loop updates again and again in a register.
//
//   for (j ...)                         double y_held = y[i];
//     y[i] += a[i, j] * x[j];     =>    for (j ...) y_held += a[i, j] * x[j];
//                                       y[i] = y_held;
//
// Legal when every iteration stores to the element, and no other access in the loop can reach it.

#include <fmt/format.h>

#include <algorithm>

#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/pass.h"
#include "passes/shared/loops.h"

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

Verdict is_out_of_reach(Dependences& dependences, const Loop& loop, const Scope& scope,
                        const Expr& element) {
  const Region& region = dependences.region();
  std::vector<Access> own;
  std::vector<Access> others;
  for (const Access& access : accesses(region, loop.body, inside(scope, header(loop))))
    (access.symbol == element->symbol && access.index == element->operands ? own : others)
        .push_back(access);
  Verdict verdict = dependences.no_conflict(own, others, scope, {});
  if (const auto pair = forbids_working_in_place(region, verdict, own, others))
    verdict &= Verdict::no(*pair + " may be one array");
  return verdict;
}

void run_on(Region& region, Context& context, Dependences& dependences, Stmt& stmt,
            const Scope& scope) {
  Loop& loop = *stmt.as<Loop>();
  Model& model = dependences.model();
  if (has_loop(loop.body) || !has_plain_header(model, loop) || loop.promised || is_short(loop))
    return;
  Block before;
  Block after;
  for (std::size_t n = 0; n < loop.body.size(); ++n) {
    const auto* store = loop.body[n].as<Assign>();
    if (!store || !is_accumulator(model, loop, *store)) continue;
    const Expr element = store->target;
    const std::string name = region[element->symbol].name;
    const Verdict verdict = is_out_of_reach(dependences, loop, scope, element);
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
    after.push_back({Assign{element, held}, stmt.location});
  }
  if (before.empty()) return;
  // An empty loop touches nothing.
  const Expr runs = is_entered(model, header(loop));
  const Location location = stmt.location;
  before.push_back(std::move(stmt));
  std::ranges::move(after, std::back_inserter(before));
  stmt = {If{runs, std::move(before), {}}, location};
}

void run(Region& region, Context& context) {
  Dependences dependences(region);
  innermost_first(region.body, nullptr, [&](Block& block, const Scope& scope) {
    for (Stmt& stmt : block)
      if (stmt.as<Loop>()) run_on(region, context, dependences, stmt, scope);
  });
}

const bool registered =
    add_pass({"HoldAccumulators",
              "Keeps an element that a loop updates again and again in a register",
              Stage::Oir,
              {},
              run});

}  // namespace
}  // namespace stencilcc::passes
