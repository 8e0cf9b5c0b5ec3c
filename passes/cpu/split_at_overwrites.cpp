// Cuts a loop after the iteration that overwrites one of its operands, so that the pieces are
// parallel.
//
//   for (j = 0; j < n; ++j)           long j_first = 0;
//     a[i, j] /= a[i, k];       =>    while (j_first < n) {
//                                       const long j_end = one past a[i, k], if ahead, or else n;
//                                       const double a_i_k = a[i, k];
//                                       for (j = j_first; j < j_end; ++j) a[i, j] /= a_i_k;
//                                       j_first = j_end;
//                                     }
//
// Legal when every iteration reads the operand before any store that may reach it, and those stores
// go along a row. The place is found by address, so the operand may also be a scalar in memory.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ir/walk.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/invariants.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/windows.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

struct Operand {
  Expr value;
  std::vector<Expr> stores;  // Those that may overwrite it.
};

struct Plan {
  std::vector<Operand> operands;
  Verdict verdict;
};

bool is_same_element(const Access& a, const Access& b) {
  return a.symbol == b.symbol && a.index == b.index;
}

// Whether the store's address says when it reaches the operand, and no read can come after it.
bool can_follow(const Model& model, const Loop& loop, const Scope& body,
                const std::vector<Access>& all, const Access& store, const Access& operand) {
  const Region& region = model.region();
  const auto is_positional = [&](const Expr& index) { return model.is_positional(index); };
  const auto is_always_touched = [&](const Access& other) {
    return is_same_element(other, store) && other.scope == body;
  };
  const auto is_later_use = [&](const Access& other) {
    return is_same_element(other, operand) && other.order >= store.order;
  };
  return is_along_row(region, store, loop.counter) &&
         region[store.symbol].type == region[operand.symbol].type &&
         std::ranges::all_of(store.index, is_positional) &&
         std::ranges::any_of(all, is_always_touched) && std::ranges::none_of(all, is_later_use);
}

Plan plan_for(Dependences& dependences, const Loop& loop, const Scope& scope) {
  const Region& region = dependences.region();
  const Scope body = inside(scope, header(loop));
  const std::vector<Access> all = accesses(region, loop.body, body);
  Plan plan;
  for (const Access& read : all) {
    // An integer scalar may be an enumeration, which is read through a cast and so has no address.
    if (!is_invariant_load(dependences.model(), loop, body, read) ||
        (read.index.empty() && region[read.symbol].type.is_integer()))
      continue;
    Operand operand{region.read(read.symbol, read.index), {}};
    if (std::ranges::count(plan.operands, operand.value, &Operand::value) > 0) continue;
    Verdict others;
    for (const Access& store : all) {
      if (!store.write) continue;
      const Verdict apart = dependences.no_conflict({store}, {read}, scope, {});
      const bool is_exposed =
          region[read.symbol].may_change && !are_known_apart(region, read.symbol, store.symbol);
      if ((!apart || is_exposed) && can_follow(dependences.model(), loop, body, all, store, read))
        operand.stores.push_back(region.read(store.symbol, store.index));
      else
        others &= apart;
    }
    if (operand.stores.empty() || !others) continue;
    plan.verdict &= others;
    plan.operands.push_back(std::move(operand));
  }
  return plan;
}

// Whether the loop would be parallel if the operands were fixed.
Verdict has_parallel_pieces(Region& region, Dependences& dependences, Loop loop, const Scope& scope,
                            const Plan& plan) {
  for (const Operand& operand : plan.operands) hold(region, loop, operand.value);
  return dependences.is_provably_parallel(loop, scope);
}

Block in_pieces(Region& region, Stmt stmt, const Plan& plan) {
  Loop& loop = *stmt.as<Loop>();
  const std::string name = region[loop.counter].name;
  const Expr first = region.read(region.add({.name = name + "_first", .type = wide_type()}));
  const Expr end = region.read(region.add({.name = name + "_end", .type = wide_type()}));
  Expr count = wide(Polynomial(loop.bound) - Polynomial(first));
  Block loads;
  for (const Operand& operand : plan.operands) {
    for (const Expr& store : operand.stores)
      count = call(Intrinsic::UntilOverwritten, wide_type(),
                   {operand.value, element_at(store, loop.counter, first), count});
    loads.push_back({hold(region, loop, operand.value), stmt.location});
  }
  Block result = {{Declare{first->symbol, convert(loop.first, wide_type())}, stmt.location}};
  While pieces{binary(Op::Less, first, loop.bound),
               {{Declare{end->symbol, binary(Op::Add, first, count)}, stmt.location}}};
  result[0].comment = "A piece ends where the loop overwrites one of its own operands.";
  std::ranges::move(loads, std::back_inserter(pieces.body));
  loop.first = first;
  loop.bound = end;
  loop.promised = true;  // Proved with the loop's own bounds.
  pieces.body.push_back(std::move(stmt));
  pieces.body.push_back({Assign{first, end}});
  result.push_back({std::move(pieces)});
  return result;
}

void run_split_at_overwrites(Region& region, Context& context) {
  Dependences dependences(region);
  innermost_first(region.body, nullptr, [&](Block& block, const Scope& scope) {
    for (std::size_t n = block.size(); n-- > 0;) {
      if (!may_hoist_from(block[n])) continue;
      const Loop& loop = *block[n].as<Loop>();
      if (loop.promised || !has_plain_header(dependences.model(), loop) ||
          !has_signed_header(region, loop) || constant_value(loop.step) != 1)
        continue;
      Plan plan = plan_for(dependences, loop, scope);
      if (plan.operands.empty()) continue;
      std::vector<std::string> names;
      names.reserve(plan.operands.size());
      for (const Operand& operand : plan.operands)
        names.push_back(describe(region, {operand.value->symbol, operand.value->operands}));
      plan.verdict &= has_parallel_pieces(region, dependences, loop, scope, plan);
      if (!plan.verdict) {
        context.refused(
            block[n].location,
            fmt::format("the {} loop is not cut where it overwrites {}: {}",
                        region[loop.counter].name, fmt::join(names, ", "), *plan.verdict.refusal));
        continue;
      }
      context.applied(block[n].location,
                      fmt::format("the {} loop runs in parallel pieces, as it may overwrite {}",
                                  region[loop.counter].name, fmt::join(names, ", ")));
      region.assumptions.add(plan.verdict.assumptions);
      replace(block, n, in_pieces(region, block[n], plan));
    }
  });
}

const bool split_at_overwrites_added =
    add_pass({"SplitAtOverwrites",
              "Cuts a loop where it overwrites an operand of every iteration",
              Stage::Oir,
              {},
              run_split_at_overwrites});

}  // namespace
}  // namespace stencilcc::passes
