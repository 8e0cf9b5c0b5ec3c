// Checks on entry that each iteration fills as much of a work array as it reads.
//
//   for (j ...) {                                     check first >= 1 && end < ni
//     for (i = 0; i < ni; ++i) work[i] = ...
//     for (i = first; i < end; ++i) ... work[i - 1] + work[i + 1]
//   }
//
// The array can then be made private. If the check fails, the source may mean to read older values,
// so the original code runs. An array is taken only if all its uses are in one loop that does not
// run along it.
#include <algorithm>

#include "ir/analysis/lifetimes.h"
#include "ir/walk.h"
#include "passes/normalize/entry_facts.h"
#include "passes/normalize/steps.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {

using namespace ir;

namespace {

// The body of the innermost loop that holds all the accesses, if each iteration uses the same part.
Scope reusing_loop(const std::vector<Access>& all) {
  const auto holds_all = [&](const Scope& scope) {
    return std::ranges::all_of(all, [&](const Access& access) {
      return std::ranges::count(levels(access.scope), scope.get()) > 0 &&
             !last_axis_with(access, scope->loop->counter);
    });
  };
  Scope scope = all[0].scope;
  while (scope && !(scope->loop && holds_all(scope))) scope = scope->outer;
  return scope;
}

bool has_first_value(const Region& region, SymbolId field) {
  bool found = false;
  visit(region.body, [&](const Stmt& stmt) {
    const auto* declare = stmt.as<Declare>();
    found = found || (declare && declare->symbol == field && declare->value);
  });
  return found;
}

// The statements from the first that touches the field to the last.
std::span<const Stmt> users_of(std::span<const Stmt> stmts, SymbolId field) {
  while (!stmts.empty() && !touches(stmts.front(), field)) stmts = stmts.subspan(1);
  while (!stmts.empty() && !touches(stmts.back(), field)) stmts = stmts.first(stmts.size() - 1);
  return stmts;
}

std::optional<Expr> is_filled_first(const Region& region, SymbolId field) {
  const std::vector<Access> all = accesses_to(region, users_of(region.body, field), nullptr, field);
  const Scope body = all.empty() ? nullptr : reusing_loop(all);
  // A time loop gains no threads from it, and may well keep values from step to step.
  const auto is_along_result = [&](const Access& access) {
    return access.write && last_axis_with(access, body->loop->counter);
  };
  if (!body || std::ranges::none_of(accesses(region, region.body, nullptr), is_along_result))
    return std::nullopt;
  Dependences dependences(region);
  Model& model = dependences.model();
  std::vector<Access> writes;
  std::ranges::copy_if(all, std::back_inserter(writes), &Access::write);
  Set faulty = Set::nothing();
  Set ordinary = Set::everything();
  for (const Access& read : all) {
    if (read.write) continue;
    const Set missing = dependences.uncovered(writes, read, body);
    if (missing.is_empty()) continue;
    if (!has_known_index(model, read) || !model.is_exact(read.scope, body)) return std::nullopt;
    faulty = faulty | on_entry(missing);
    ordinary = ordinary & at_full_size(model, read.scope);
  }
  // A vector's first values are there to be read, unless that takes a loop that hardly runs.
  if (has_first_value(region, field)) {
    for (const Access& write : writes)
      if (!write.scope || write.scope->loop) ordinary = ordinary & at_full_size(model, write.scope);
    if (!(ordinary & faulty).is_empty()) return std::nullopt;
  }
  return faulty.is_empty() ? std::nullopt : avoids(model, faulty, ordinary);
}

}  // namespace

void check_work_arrays(Region& region) {
  if (region.platform != Platform::Host || region.distribution || region.in_team) return;
  for (const SymbolId field : temporary_fields(region))
    if (const auto condition = is_filled_first(region, field))
      require_on_entry(region, *condition, "");
}

}  // namespace stencilcc::passes
