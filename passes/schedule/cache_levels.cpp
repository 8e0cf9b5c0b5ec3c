// Keeps the level that a sweep has just stored in a register: a k-cache.
//
//   for (k = 1; k < nk; ++k)                double x_km1 = x[0];
//     x[k] = a[k] * x[k - 1];         =>    for (k = 1; k < nk; ++k) {
//                                             const double x_new = a[k] * x_km1;
//                                             x[k] = x_new;
//                                             x_km1 = x_new;
//                                           }
//
// Legal when every iteration makes that read and that store, and no other store can reach the
// field.

#include <fmt/format.h>

#include <algorithm>

#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// A read that every iteration makes of what `target` was in the iteration before.
std::optional<Expr> read_of_last_level(const Region& region, const Loop& loop, const Scope& body,
                                       const std::vector<Access>& all, const Expr& target) {
  const Expr before = substitute(
      target, {{loop.counter, offset_by(region.read(loop.counter), -*constant_value(loop.step))}});
  const auto same = [](const Expr& a, const Expr& b) { return constant_difference(a, b) == 0; };
  if (std::ranges::equal(before->operands, target->operands, same)) return std::nullopt;
  for (const Access& access : all)
    if (access.symbol == target->symbol && !access.write && access.scope == body &&
        std::ranges::equal(access.index, before->operands, same))
      return region.read(access.symbol, access.index);
  return std::nullopt;
}

Verdict is_only_store(Dependences& dependences, const Loop& loop, const std::vector<Access>& all,
                      const Expr& target) {
  Verdict verdict = dependences.distinct_elements(target->symbol);
  int own = 0;
  for (const Access& access : all) {
    if (!access.write) continue;
    if (access.symbol == target->symbol)
      ++own;
    else
      verdict &= dependences.separate(access.symbol, target->symbol);
  }
  const bool moves = std::ranges::any_of(target->operands, [&](const Expr& index) {
    return Polynomial(index).coefficient(loop.counter).value_or(0).as_constant().value_or(0) != 0;
  });
  if (own > 1 || !moves) verdict &= Verdict::no("the loop stores to it elsewhere too");
  return verdict;
}

// Returns the declaration that goes before the loop.
Stmt cache(Region& region, Loop& loop, std::size_t position, const Expr& previous) {
  const Symbol& field = region[previous->symbol];
  const std::string level = region[loop.counter].name + (runs_backward(loop.step) ? "p1" : "m1");
  const SymbolId carried = region.add({.name = field.name + "_" + level, .type = field.type});
  const SymbolId fresh = region.add({.name = field.name + "_new", .type = field.type});
  rewrite(loop.body,
          [&](const Expr& node) { return node == previous ? region.read(carried) : node; });
  const Stmt store = loop.body[position];
  replace(loop.body, position,
          {{Declare{fresh, store.as<Assign>()->value}, store.location, store.comment},
           {Assign{store.as<Assign>()->target, region.read(fresh)}, store.location}});
  loop.body.push_back({Assign{region.read(carried), region.read(fresh)}, store.location});
  const Expr first = Polynomial(loop.first).expr(region[loop.counter].type);
  return {Declare{carried, substitute(previous, {{loop.counter, first}})}, store.location};
}

void cache_in(Region& region, Context& context, Dependences& dependences, Stmt& stmt,
              const Scope& scope) {
  Loop& loop = *stmt.as<Loop>();
  Model& model = dependences.model();
  const auto is_element = [](const Expr& node) {
    return node->op == Op::Read && !node->operands.empty();
  };
  if (has_loop(loop.body) || loop.promised || loop.schedule != Schedule() ||
      !constant_value(loop.step) || any(runs_at_all(header(loop)), is_element))
    return;
  const Scope body = inside(scope, stmt);
  const std::vector<Access> all = accesses(region, loop.body, body);
  Block preloads;
  for (std::size_t n = loop.body.size(); n-- > 0;) {
    const auto* store = loop.body[n].as<Assign>();
    if (!store || !std::ranges::all_of(store->target->operands, [&](const Expr& index) {
          return model.is_positional(index);
        }))
      continue;
    const auto previous = read_of_last_level(region, loop, body, all, store->target);
    if (!previous) continue;
    const Verdict verdict = is_only_store(dependences, loop, all, store->target);
    const std::string name = region[store->target->symbol].name;
    if (!verdict) {
      context.refused(loop.body[n].location,
                      fmt::format("{} is not kept in a register: {}", name, *verdict.refusal));
      continue;
    }
    context.applied(loop.body[n].location,
                    fmt::format("the last level of {} is kept in a register along {}", name,
                                region[loop.counter].name));
    region.assumptions.add(verdict.assumptions);
    add_note(loop, fmt::format("the last level of {} in a register", name));
    preloads.insert(preloads.begin(), cache(region, loop, n, *previous));
  }
  if (preloads.empty()) return;
  // An empty loop reads nothing.
  const Expr runs = is_entered(model, header(loop));
  const Location location = stmt.location;
  preloads.push_back(std::move(stmt));
  stmt = {If{runs, std::move(preloads), {}}, location};
}

void run_cache_levels(Region& region, Context& context) {
  Dependences dependences(region);
  innermost_first(region.body, nullptr, [&](Block& block, const Scope& scope) {
    for (Stmt& stmt : block)
      if (stmt.as<Loop>()) cache_in(region, context, dependences, stmt, scope);
  });
}

const bool cache_levels_added = add_pass({"CacheLevels",
                                          "Keeps a sweep's last level in a register (a k-cache)",
                                          Stage::Oir,
                                          {},
                                          run_cache_levels,
                                          false,
                                          any_platform()});

}  // namespace
}  // namespace stencilcc::passes
