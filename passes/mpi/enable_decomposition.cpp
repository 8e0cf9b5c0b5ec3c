// Makes room for exchanges between the stages of one loop, and bounds periodic subscripts.
//
//   for (k ...) {                            for (k ...)
//     for (j ...) t[k, j] = a[k, j];           for (j ...) t[k, j] = a[k, j];
//     for (j ...) b[k, j] = t[k, j + 1]; =>  for (k ...)
//   }                                          for (j ...) b[k, j] = t[k, j + 1];
//
//   a[(j + 2) % n]                       =>  j + 2 < n ? a[j + 2] : a[j + 2 - n]     if n >= 4
//
// The first is MapFission, and costs reuse in the cache. The second costs the tiny domains.

#include <algorithm>
#include <ranges>

#include "ir/walk.h"
#include "passes/mpi/ownership.h"
#include "passes/mpi/prepare.h"
#include "passes/normalize/steps.h"
#include "passes/pipeline/transformation.h"

namespace stencilcc::passes::mpi {
using namespace ir;
namespace {

// The first statement that reads a field which those before it store, unless all stay at one point.
std::optional<std::size_t> seam_in(const Region& region, const Block& body) {
  std::map<SymbolId, std::set<std::vector<Expr>>> points;
  for (const Access& access : all_accesses(region, body, nullptr))
    points[access.symbol].insert(access.index);
  for (std::size_t n = 1; n < body.size(); ++n) {
    const std::set<SymbolId> stored = assigned(std::span(body).first(n));
    for (const Access& access : accesses(region, {&body[n], 1}, nullptr))
      if (!access.write && stored.contains(access.symbol) && points[access.symbol].size() > 1)
        return n;
  }
  return std::nullopt;
}

bool separate_stages(Region& region) {
  const Transformation& fission = registered_transformations().at("MapFission");
  bool is_changed = false;
  // From the last and innermost, so that the places before stay good.
  for (Place place : all_loops(region) | std::views::reverse) {
    while (const auto seam = seam_in(region, locate(region, place).loop().body)) {
      const std::size_t length = locate(region, place).block->size();
      auto result = fission.attempt(region, place, {{"after", static_cast<std::int64_t>(*seam)}});
      auto* edited = std::get_if<Edited>(&result);
      if (!edited) break;
      region = std::move(edited->region);
      place = place.after(locate(region, place).block->size() - length);
      is_changed = true;
    }
  }
  return is_changed;
}

std::vector<Expr> periods_in(const Region& region) {
  const Model model(region);
  std::vector<Expr> periods;
  for (const Access& access : all_accesses(region, region.body, nullptr))
    for (const Expr& index : access.index)
      visit(index, [&](const Expr& node) {
        if (node->op == Op::Remainder && !constant_value(node->operands[1]) &&
            model.is_stable(node->operands[1]))
          periods.push_back(node->operands[1]);
      });
  return periods;
}

bool unwrap_on_large_domains(Region& region) {
  const Region source = region;
  const std::vector<Expr> periods = periods_in(source);
  std::size_t left = periods.size();
  for (const std::int64_t least : {std::int64_t{4}, widest_halo}) {
    if (left == 0) break;
    Region trial = source;
    for (const Expr& period : std::set(periods.begin(), periods.end()))
      leave_out_tiny(trial, period, least);
    if (!unwrap_remainders(trial) || periods_in(trial).size() >= left) continue;
    left = periods_in(trial).size();
    lift_choices(trial);
    region = std::move(trial);
  }
  return left < periods.size();
}

}  // namespace

void leave_out_tiny(Region& region, const Expr& size, const Polynomial& least) {
  const Expr is_large = binary(Op::GreaterEqual, size, safe_expr(least));
  region.facts.push_back(is_large);
  region.declined = either(region.declined.value_or(boolean(false)), negation(is_large));
}

bool enable_decomposition(Region& region) {
  const bool is_unwrapped = unwrap_on_large_domains(region);
  const bool is_delayed = delay_periodic_stores(region);
  return separate_stages(region) || is_unwrapped || is_delayed;
}

}  // namespace stencilcc::passes::mpi
