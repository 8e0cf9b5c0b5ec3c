// Exchanges a time loop's halos once for several steps.
//
//   for (t ...) {                  for (t ...) {
//     exchange a, 1 wide     =>      if (t % 3 == 0) exchange a and b, 3 wide
//     b = f(a[i - 1] ...)            b = f(a[i - 1] ...)    also on 2 points beyond the rank's own
//     swap(a, b)                     swap(a, b)
//   }                              }
//
// Every step has the same margins, so their outer points go stale, but no further than the next
// exchange renews. Legal when computing with stale values can do no harm, and each statement can
// run on what it finds at its start.

#include <fmt/format.h>

#include <algorithm>

#include "ir/analysis/extents.h"
#include "ir/walk.h"
#include "passes/mpi/halos.h"

namespace stencilcc::passes::mpi {
using namespace ir;
namespace {

// What a stale value must not reach.
std::optional<std::string> harm_in(const Region& region, const Model& model, const Stmt& step) {
  std::optional<std::string> harm;
  visit(step, [&](const Stmt& stmt) {
    const auto* loop = stmt.as<Loop>();
    if (stmt.as<While>() || stmt.as<Assert>() ||
        (loop && !(model.is_positional(loop->first) && model.is_positional(loop->bound))))
      harm = fmt::format("line {} has an assertion, or a loop that depends on data",
                         stmt.location.line);
    for (const Expr* expr : expressions(stmt)) {
      visit(*expr, [&](const Expr& node) {
        const bool divides = (node->op == Op::Divide || node->op == Op::Remainder) &&
                             node->type.is_integer() && !model.is_positional(node->operands[1]);
        const bool gathers =
            node->op == Op::Read && !std::ranges::all_of(node->operands, [&](const Expr& index) {
              return model.is_positional(index);
            });
        if (divides) harm = fmt::format("line {} divides by data", stmt.location.line);
        if (gathers) harm = region[node->symbol].name + " has a subscript that depends on data";
      });
    }
  });
  return harm;
}

std::optional<std::string> why_not_wide(Region& region, Dependences& dependences, Ownership& survey,
                                        const Stmt& stmt) {
  const auto* loop = stmt.as<Loop>();
  Model& model = dependences.model();
  if (!loop || constant_value(loop->step) != 1 || !model.is_stable(loop->first))
    return "the loop does not count up by one";
  if (std::ranges::any_of(survey.within(stmt), &HaloAccess::is_far))
    return "a read is periodic, or otherwise far from its point";
  if (std::ranges::any_of(survey.cuts, [](const GridAxis& cut) {
        return std::ranges::any_of(cut.pitches, [](const auto& entry) { return entry.second > 1; });
      }))
    return "the grids differ in resolution";
  if (auto harm = harm_in(region, model, stmt)) return harm;
  std::optional<std::string> reduction;
  visit(stmt, [&](const Stmt& part) {
    if (!survey.shared.contains(&part)) return;
    for (const Access& access : accesses(region, {&part, 1}, nullptr))
      if (access.write && access.index.empty())
        reduction = "the ranks meet at each step anyway, to reduce " + region[access.symbol].name;
  });
  return reduction;
}

}  // namespace

std::optional<std::string> widen_halos(Region& region, Dependences& dependences, Ownership& survey,
                                       const Stmt& stmt, Exchanges& exchanges) {
  if (auto refusal = why_not_wide(region, dependences, survey, stmt)) return refusal;
  const Block& body = stmt.as<Loop>()->body;
  const std::set<SymbolId> changed = changed_fields(region, stmt);
  const auto for_each_axis = [&](std::span<HaloAccess> touches, const auto& action) {
    for (HaloAccess& touch : touches)
      for (std::size_t axis = 0; axis < touch.reach.size(); ++axis)
        if (const auto cut = survey.cut_of(touch.access.symbol, axis))
          action(touch, touch.reach[axis], *cut);
  };

  // How far staleness has crept in after each statement of the first step.
  std::vector<std::vector<std::int64_t>> spent;
  for (const Stmt& part : body) {
    if (const auto flow = inner_flow(region, dependences, survey, part)) return flow->text;
    if (!part.as<Swap>() && !swapped({&part, 1}).empty()) return "a swap is not made at each step";
    const auto before =
        spent.empty() ? std::vector<std::int64_t>(survey.cuts.size()) : spent.back();
    std::vector<std::int64_t>& after = spent.emplace_back(before);
    for_each_axis(survey.within(part),
                  [&](const HaloAccess& touch, const HaloSide& reach, std::size_t cut) {
                    if (!touch.access.write && changed.contains(touch.access.symbol))
                      after[cut] = std::max({after[cut], before[cut] - *constant_value(reach.least),
                                             before[cut] + *constant_value(reach.most)});
                  });
  }
  std::vector<std::int64_t> width = spent.back();
  for (std::int64_t& each : width) each *= exchanges.steps;

  std::map<SymbolId, std::vector<HaloAccess>> reads;
  for (std::size_t n = 0; n < body.size(); ++n) {
    std::vector<std::int64_t>& margins = exchanges.margins[&body[n]];
    std::ranges::transform(width, spent[n], std::back_inserter(margins), std::minus());
    for_each_axis(
        survey.within(body[n]), [&](const HaloAccess& touch, HaloSide& reach, std::size_t cut) {
          const bool is_renewed = !touch.access.write && changed.contains(touch.access.symbol);
          reach = is_renewed ? shifted(-width[cut], width[cut])
                             : shifted(*constant_value(reach.least) - margins[cut],
                                       *constant_value(reach.most) + margins[cut]);
        });
    for (HaloAccess read : survey.within(body[n])) {
      if (read.access.write || !changed.contains(read.access.symbol) ||
          survey.residents.contains(read.access.symbol))
        continue;
      for (const SymbolId id : swap_group(region, read.access.symbol)) {
        read.access.symbol = id;
        reads[id].push_back(read);
      }
    }
  }
  for (const auto& [field, own] : reads)
    std::ranges::move(halos_for(dependences.model(), own, survey.scopes.at(&stmt)),
                      std::back_inserter(exchanges.every_few_steps[&stmt]));
  return std::nullopt;
}

}  // namespace stencilcc::passes::mpi
