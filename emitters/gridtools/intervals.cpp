#include "emitters/gridtools/intervals.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

namespace stencilcc::emitters::gridtools {
using namespace ir;
namespace {

// Its wished name, and its type.
std::pair<std::string, std::string> describe(const LevelMark& first, const LevelMark& last) {
  const auto offset = [](const LevelMark& mark) {
    return mark.distance * (mark.from_top ? -1 : 1);
  };
  const std::string ends = fmt::format("::modify<{}, {}>", offset(first), offset(last));
  const bool is_plain = first.distance == 0 && last.distance == 0;
  if (first.from_top == last.from_top) {
    const std::string end = first.from_top ? "last" : "first";
    const std::string type = fmt::format("full_t::{}_level", end);
    if (is_plain) return {end + "_t", type};
    return {fmt::format("near_{}_t", end), type + ends};
  }
  if (first.distance != 0 && last.distance != 0) return {"middle_t", "full_t" + ends};
  return {first.distance == 0 ? "below_last_t" : "above_first_t", "full_t" + ends};
}

}  // namespace

IntervalTypes name_intervals(const Computation& computation, const std::vector<StageView>& stages,
                             Names& names) {
  IntervalTypes result;
  std::map<std::string, std::string> known;
  for (const StageView& stage : stages) {
    std::vector<std::string>& own = result.of_stage.emplace_back();
    for (const Interval& interval : stage.intervals) {
      const auto [first, last] = marks_of(interval.levels, computation.domain[dim_k]);
      if (!first.from_top && last.from_top && first.distance == 0 && last.distance == 0) continue;
      const auto [wish, type] = describe(first, last);
      const auto [entry, is_new] = known.try_emplace(type);
      if (is_new) {
        entry->second = names.fresh(wish);
        result.definitions += fmt::format("using {} = {};\n", entry->second, type);
      }
      own.push_back(entry->second);
    }
  }
  if (result.definitions.empty()) return result;
  const auto [bottom, top] = end_levels(computation, stages);
  result.definitions = fmt::format(
      "using axis_t = axis<1, axis_config::offset_limit<{}>>;\n"
      "using full_t = axis_t::full_interval;\n{}",
      std::max(bottom, top) + 2, result.definitions);
  return result;
}

}  // namespace stencilcc::emitters::gridtools
