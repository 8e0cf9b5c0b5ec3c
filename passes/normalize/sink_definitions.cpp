// Moves the definitions before a row into it, so that a stencil is a perfect nest however it is
// written. HoistLoads and the compiler take them out again, once the nest has its schedule.
//
//   for (j ...) {                          for (j ...)
//     const double factor = w[j];            for (i ...) {
//     for (i ...)                    =>        const double factor = w[j];
//       out[j, i] = factor * f(j, i);          out[j, i] = factor * f(j, i);
//   }                                        }
//
// Legal when the row's bounds do not read them, and it stores to nothing that they read.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ir/analysis/cost.h"
#include "ir/walk.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/fission.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// Whether it is sure to leave the row again. A choice would stay there, and so would a call.
bool is_hoisted_again(const Region& region, const Stmt& stmt, const Loop& row) {
  const auto* declare = stmt.as<Declare>();
  if (!declare || !declare->value || region[declare->symbol].type.kind != Kind::Floating ||
      region[declare->symbol].is_field() || assigned(row.body).contains(declare->symbol))
    return false;
  return !any(*declare->value, [](const Expr& node) {
    return node->op == Op::Call || node->op == Op::Select || node->op == Op::And ||
           node->op == Op::Or || (is_partial(node) && node->type.is_integer());
  });
}

// It may cost no entry check but those that the nest needs in any case to be parallel.
Verdict may_sink_into_row(Dependences& dependences, const Stmt& nest, const Scope& scope) {
  const Region& region = dependences.region();
  const Loop& rows = *nest.as<Loop>();
  const Scope body = inside(scope, nest);
  Verdict parallel = dependences.is_provably_parallel(rows, scope);
  if (parallel) parallel &= dependences.is_provably_parallel(*rows.body.back().as<Loop>(), body);
  if (!parallel) return parallel;
  const std::vector<Access> inputs =
      accesses(region, std::span(rows.body).first(rows.body.size() - 1), body);
  std::vector<Access> stores = accesses(region, {&rows.body.back(), 1}, body);
  std::erase_if(stores, [](const Access& access) { return !access.write; });
  for (const Access& input : inputs) {
    for (const Access& store : stores) {
      if (are_known_apart(region, input.symbol, store.symbol)) continue;
      const auto needed =
          parallel.assumptions.separate.find(std::minmax(input.symbol, store.symbol));
      if (needed == parallel.assumptions.separate.end() || needed->second != Separation::Apart)
        return Verdict::no("the row may store to what they read");
    }
  }
  return parallel;
}

void sink_definitions(Region& region, Context& context, Dependences& dependences, Stmt& nest,
                      const Scope& scope) {
  Loop& rows = *nest.as<Loop>();
  auto* row = rows.body.size() > 1 ? rows.body.back().as<Loop>() : nullptr;
  if (!row || rows.promised || row->promised || !suits_vectors(region, *row) ||
      !has_plain_header(dependences.model(), *row))
    return;
  const auto last = rows.body.end() - 1;
  if (!std::all_of(rows.body.begin(), last,
                   [&](const Stmt& stmt) { return is_hoisted_again(region, stmt, *row); }))
    return;
  const Verdict verdict = may_sink_into_row(dependences, nest, scope);
  if (!verdict) return;
  region.assumptions.add(verdict.assumptions);
  std::vector<std::string> names;
  std::transform(rows.body.begin(), last, std::back_inserter(names),
                 [&](const Stmt& stmt) { return region[stmt.as<Declare>()->symbol].name; });
  context.applied(last->location, fmt::format("the {} loop takes in the definition of {}",
                                              region[row->counter].name, fmt::join(names, ", ")));
  row->body.insert(row->body.begin(), rows.body.begin(), last);
  rows.body.erase(rows.body.begin(), last);
}

void run_sink_definitions(Region& region, Context& context) {
  Dependences dependences(region);
  innermost_first(region.body, nullptr, [&](Block& block, const Scope& scope) {
    for (Stmt& stmt : block)
      if (stmt.as<Loop>()) sink_definitions(region, context, dependences, stmt, scope);
  });
}

const bool sink_definitions_added =
    add_pass({"SinkDefinitions",
              "Moves the factors that are defined before a row into it, to make a perfect nest",
              Stage::Gtir,
              {},
              run_sink_definitions});

}  // namespace
}  // namespace stencilcc::passes
