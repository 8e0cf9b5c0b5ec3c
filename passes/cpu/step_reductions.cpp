#include "passes/cpu/step_reductions.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ir/walk.h"
#include "passes/rewrites/fission.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/partial_results.h"
#include "passes/rewrites/tiles.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// The iterations of the longest loop in the block, as far as they are known on entry.
Expr row_length(const Model& model, const Block& block) {
  constexpr std::int64_t guess = 16;
  Expr longest = integer(0, wide_type());
  for (const Stmt& stmt : block) {
    const auto* loop = stmt.as<Loop>();
    if (!loop) continue;
    const Expr trips = trip_count(header(*loop));
    const Expr own = model.is_stable(trips) ? trips : integer(guess, wide_type());
    if (own != longest)
      longest = constant_value(longest) == 0 ? own : binary(Op::Max, longest, own);
  }
  return longest;
}

// The points in one iteration of the loop.
Expr row_points(const Model& model, const Loop& loop) {
  const Loop* inner = only_inner_loop(loop);
  Expr length = row_length(model, loop.body);
  if (!inner || !has_loop(inner->body)) return length;
  return binary(Op::Multiply, length, row_points(model, *inner));
}

// A few components at a point are no row.
bool holds_rows(const Model& model, const Loop& loop) {
  constexpr std::int64_t least_row = 32;
  return constant_value(row_length(model, loop.body)).value_or(least_row) >= least_row;
}

// The outer loops, at most two, of which each iteration is a row or more.
std::vector<Loop*> loops_over_rows(const Model& model, Stmt& nest) {
  std::vector<Loop*> found;
  for (Loop* loop = nest.as<Loop>();
       loop && found.size() < 2 &&
       (found.empty() ? has_loop(loop->body) : holds_rows(model, *loop)) &&
       constant_value(loop->step) == 1 && has_signed_header(model.region(), *loop) &&
       model.is_stable(loop->first) && model.is_stable(loop->bound);
       loop = only_inner_loop(*loop))
    found.push_back(loop);
  return found;
}

// A floating sum is grouped by chunks elsewhere, and must have the same bits with or without tiles.
bool is_exact_in_parts(const Symbol& scalar, const Reduction& reduction) {
  return scalar.type.is_integer() || reduction.op == Op::Min || reduction.op == Op::Max;
}

// Makes the nest store its rows' results. Returns the nest that combines them.
Stmt expand(Region& region, const std::vector<Loop*>& rows, const Reductions& reductions,
            const Expr& slot, const Location& location, std::set<SymbolId>& partials) {
  std::vector<Expr> lengths = {integer(1)};
  std::vector<Expr> index = {slot};
  for (const Loop* loop : rows) {
    const Polynomial first(loop->first);
    lengths.push_back(
        binary(Op::Max, (Polynomial(loop->bound) - first).expr(wide_type()), integer(1)));
    index.push_back((Polynomial(region.read(loop->counter)) - first).expr(wide_type()));
  }
  Block& body = rows.back()->body;
  Block folds;
  for (const auto& [scalar, reduction] : reductions.found) {
    const PartialResult part(region, scalar, reduction, body);
    std::vector<Expr> kept;
    for (const Declare& variable : part.variables()) {
      const Symbol& own = region[variable.symbol];
      const SymbolId all = add_buffer(region, own.name + "s", own.type, lengths);
      partials.insert(all);
      kept.push_back(region.read(all, index));
      body.insert(body.begin(), {variable, location});
      body.push_back({Assign{kept.back(), region.read(variable.symbol)}, location});
    }
    folds.push_back(part.fold(kept, location));
  }
  for (std::size_t n = rows.size(); n-- > 0;)
    folds = {
        {Loop{rows[n]->counter, rows[n]->first, rows[n]->bound, rows[n]->step, folds}, location}};
  folds[0].comment = "Combine the rows' results, in order.";
  return clone(region, folds)[0];
}

// Adds whatever is set from the deferred symbols. `own` are the statements but for the folds.
Verdict defer_dependents(const Region& region, const Block& own, std::set<SymbolId>& deferred) {
  for (std::size_t known = 0; std::exchange(known, deferred.size()) != deferred.size();) {
    for (const Stmt& stmt : own) {
      const Uses used = uses(stmt);
      const auto needed =
          std::ranges::find_if(deferred, [&](SymbolId id) { return used.contains(id); });
      if (needed == deferred.end()) continue;
      if (has_loop({&stmt, 1}) && reduction_of(region, {stmt}, *needed))
        return Verdict::no(
            fmt::format("line {} reduces {} under a condition, or in a part of a nest",
                        stmt.location.line, region[*needed].name));
      if (has_loop({&stmt, 1}) || has_effects({&stmt, 1}) || !swapped({&stmt, 1}).empty())
        return Verdict::no(fmt::format("line {} needs {}, which takes a whole sweep to find",
                                       stmt.location.line, region[*needed].name));
      deferred.insert(used.written.begin(), used.written.end());
    }
  }
  return {};
}

}  // namespace

ExpandedStep expand_reductions(Region& region, Dependences& dependences, const Block& step,
                               const Scope& scope, const Expr& slot) {
  ExpandedStep result;
  Block own = unroll_short_loops(region, clone(region, step));
  for (Stmt& stmt : own) {
    const std::vector<Loop*> rows = loops_over_rows(dependences.model(), stmt);
    const Reductions reductions =
        rows.empty() ? Reductions() : find_reductions(dependences, *rows[0], scope);
    const auto is_exact = [&](const auto& entry) {
      return is_exact_in_parts(region[entry.first], entry.second);
    };
    if (reductions.found.empty() || !reductions.verdict ||
        !std::ranges::all_of(reductions.found, is_exact)) {
      result.step.push_back(stmt);
      continue;
    }
    result.verdict &= reductions.verdict;
    for (const auto& [scalar, reduction] : reductions.found) result.deferred.insert(scalar);
    const Expr most = binary(Op::Divide, row_points(dependences.model(), *rows.back()), integer(2));
    result.most_slots = result.most_slots ? binary(Op::Min, *result.most_slots, most) : most;
    Stmt folds = expand(region, rows, reductions, slot, stmt.location, result.partials);
    result.step.push_back(stmt);
    result.step.push_back(std::move(folds));
  }
  result.verdict &= defer_dependents(region, own, result.deferred);
  return result;
}

}  // namespace stencilcc::passes
