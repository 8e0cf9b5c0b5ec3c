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

// The outer loops, at most two, of which each iteration is a row or more.
std::vector<Loop*> loops_over_rows(const Model& model, Stmt& nest) {
  std::vector<Loop*> found;
  for (Loop* loop = nest.as<Loop>();
       loop && found.size() < 2 && has_loop(loop->body) && constant_value(loop->step) == 1 &&
       has_signed_header(model.region(), *loop) && model.is_stable(loop->first) &&
       model.is_stable(loop->bound);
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
    Stmt folds = expand(region, rows, reductions, slot, stmt.location, result.partials);
    result.step.push_back(stmt);
    result.step.push_back(std::move(folds));
  }
  result.verdict &= defer_dependents(region, own, result.deferred);
  return result;
}

}  // namespace stencilcc::passes
