// Marks each innermost parallel loop for the vectoriser.
//
//   for (i ...) out[i] = a[i] + b[i];    =>    for (i ...)  simd  ...
//
// Legal when the loop is parallel. The lanes of a vector would share an array that the body
// declares, so such a loop is left alone, as is one that makes a call.

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "ir/analysis/cost.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// Vectors would only add gathers and scatters to the few operations along a side of the domain.
bool only_moves_across_rows(const Region& region, const Loop& loop) {
  constexpr std::int64_t few = 8;
  const std::vector<Access> all = accesses(region, loop.body, nullptr);
  const auto is_across = [&](const Access& access) { return crosses_rows(access, loop.counter); };
  const auto is_along = [&](const Access& access) { return is_contiguous(access, loop.counter); };
  return !region.has_own_threads && cost(loop.body) <= few && std::ranges::any_of(all, is_across) &&
         std::ranges::none_of(all, is_along);
}

// As in a red-black sweep: each element must be picked out of a vector, for little arithmetic.
bool mostly_shuffles(const Region& region, const Loop& loop) {
  constexpr std::int64_t operations_per_element = 3;
  if (loop.directive == Directive::Simd || std::abs(constant_value(loop.step).value_or(1)) == 1)
    return false;
  std::int64_t elements = 0;
  for (const Access& access : accesses(region, loop.body, nullptr)) {
    if (!last_axis_with(access, loop.counter)) continue;
    if (!is_along_row(region, access, loop.counter) || region[access.symbol].type.bits != 64)
      return false;
    ++elements;
  }
  return cost(loop.body) < operations_per_element * elements;
}

void run_vectorize(Region& region, Context& context) {
  Dependences dependences(region);
  const std::set<SymbolId> taken = counters_in_lanes(region.body);
  outermost_first(region.body, nullptr, [&](Block& block, const Scope& scope) {
    for (Stmt& stmt : block) {
      auto* loop = stmt.as<Loop>();
      if (!loop || loop->schedule.simd || taken.contains(loop->counter) ||
          !suits_vectors(region, *loop) || only_moves_across_rows(region, *loop))
        continue;
      const Verdict verdict = dependences.is_parallel(*loop, scope);
      if (!verdict) continue;
      region.assumptions.add(verdict.assumptions);
      loop->schedule.simd = true;
      loop->schedule.strided = mostly_shuffles(region, *loop);
      context.applied(stmt.location,
                      fmt::format("the {} loop is vectorised{}", region[loop->counter].name,
                                  loop->schedule.strided ? " where there is AVX-512" : ""));
    }
  });
}

const bool vectorize_added = add_pass(
    {"Vectorize", "Marks innermost parallel loops for SIMD", Stage::Oir, {}, run_vectorize, true});

}  // namespace
}  // namespace stencilcc::passes
