#include "cli/assessment.h"

#include <algorithm>

#include "cli/shortfalls.h"
#include "ir/analysis/cost.h"
#include "ir/polynomial.h"
#include "ir/walk.h"
#include "passes/pipeline/run.h"

namespace stencilcc::cli {
namespace {

constexpr double least_gain = 1.1;
// Below this, entering a kernel costs more than any pass can save.
constexpr double least_fixed_work = 20'000;

// The work of the statements, if all their loops have fixed lengths.
std::optional<double> fixed_work(const ir::Block& block) {
  double work = 0;
  for (const ir::Stmt& stmt : block) {
    const auto* loop = stmt.as<ir::Loop>();
    const auto trips = loop ? ir::constant_difference(loop->bound, loop->first) : 1;
    if (!trips || stmt.as<ir::While>()) return std::nullopt;
    work += 1;
    for (const ir::Expr* expr : ir::expressions(stmt)) work += static_cast<double>(ir::cost(*expr));
    for (const ir::Block* inner : ir::blocks(stmt)) {
      const auto each = fixed_work(*inner);
      if (!each) return std::nullopt;
      work += *each * static_cast<double>(std::abs(*trips));
    }
  }
  return work;
}

Objection too_small() {
  const char* text = "its loops are too short to gain anything";
  return {text, text, true};
}

std::optional<Objection> judge(const ir::Instance& instance, const ir::Region& plain,
                               const passes::Unit& unit, const ir::Forecast& forecast) {
  const ir::Region& tuned = unit.region;
  if (const auto work = fixed_work(plain.body); work && *work < least_fixed_work)
    return too_small();
  const std::vector<ir::NestForecast> stuck = nests_on_one_thread(forecast, tuned);
  const bool loses_threads =
      std::ranges::any_of(stuck,
                          [](const ir::NestForecast& nest) { return nest.before.has_threads; }) ||
      missing_threads({"", tuned, instance.threaded}, unit.remarks).is_better_as_written;
  const bool is_row = std::ranges::none_of(
      forecast.nests, [](const ir::NestForecast& nest) { return nest.points >= 1000; });
  const bool is_never_run = tuned.declined && ir::constant_value(*tuned.declined).value_or(0) != 0;
  if (!loses_threads && !is_never_run && forecast.gain(usual_cores) >= least_gain) {
    // Each call then pays for the entry checks, however little it has to do.
    const bool may_be_tiny = !tuned.small && !(tuned.has_own_threads && !tuned.in_team) && is_row;
    if (!may_be_tiny) return std::nullopt;
    const char* text =
        "its work is not known on entry, and may be too little; annotate it if calls are large";
    return Objection{text, text, true};
  }
  if (const std::string cause =
          stuck.empty() ? "" : sequential_cause(unit.remarks, stuck[0].location);
      !cause.empty())
    return Objection{
        "iterations may depend on each other; --kernel NAME --explain says if a clause would help",
        cause};
  return Objection{"", "it has threads and vectors already, and nothing fuses",
                   tuned.in_team && is_row};
}

}  // namespace

std::vector<ir::NestForecast> nests_on_one_thread(const ir::Forecast& forecast,
                                                  const ir::Region& tuned) {
  std::vector<ir::NestForecast> nests;
  for (const ir::NestForecast& nest : forecast.nests)
    if (!nest.after.has_threads && !tuned.in_team && 10 * nest.operations >= forecast.operations())
      nests.push_back(nest);
  std::ranges::stable_sort(nests, std::greater(), &ir::NestForecast::operations);
  return nests;
}

ir::Region plain_gtir(ir::Region region) {
  std::vector<passes::Remark> repeated;
  passes::run_pipeline({}, ir::Stage::Gtir, region, repeated);
  return region;
}

ir::Forecast forecast_of(const ir::Instance& instance, const ir::Region& tuned) {
  return ir::forecast(instance, plain_gtir(instance.region), tuned);
}

Assessment assess(const ir::Instance& instance, passes::Pipeline pipeline) {
  Assessment result{{instance.region}};
  pipeline.choices.clear();
  if (fixed_work(instance.region.body).value_or(least_fixed_work) < least_fixed_work) {
    result.objection = too_small();
    return result;
  }
  try {
    // The first step lowers it.
    std::optional<ir::Region> plain;
    passes::run_pipeline(pipeline, ir::Stage::Oir, {&result.unit}, [&](const std::string&) {
      if (!plain) plain = result.unit.region;
    });
    result.forecast = ir::forecast(instance, plain.value(), result.unit.region);
    result.objection = judge(instance, *plain, result.unit, result.forecast);
  } catch (const std::exception& error) {
    result.objection = {"the optimiser fails on it", error.what()};
  }
  return result;
}

Selection select_sites(frontend::Source& source, const passes::Pipeline& pipeline) {
  Selection selection;
  for (ir::Site& site : source.sites) {
    if (!site.is_automatic) continue;
    for (ir::Instance& instance : std::exchange(site.instances, {})) {
      Assessment assessment = assess(instance, pipeline);
      if (assessment.objection) {
        if (!site.is_inner) selection.left.emplace(instance.region.location, *assessment.objection);
        continue;
      }
      selection.lowered[{site.begin, site.is_inner}].push_back(std::move(assessment.unit));
      site.instances.push_back(std::move(instance));
    }
  }
  std::erase_if(source.sites, [](const ir::Site& site) { return site.instances.empty(); });
  return selection;
}

void unmark_idle_kernels(frontend::Source& source) {
  for (const frontend::Function& function : source.functions) {
    const auto [begin, end] = function.text;
    const auto is_inside = [&](const ir::Site& site) {
      return begin <= site.begin && site.begin < end;
    };
    if (function.is_automatic && std::ranges::none_of(source.sites, is_inside))
      source.insertions.erase(source.insertions.lower_bound(begin),
                              source.insertions.lower_bound(end));
  }
}

}  // namespace stencilcc::cli
