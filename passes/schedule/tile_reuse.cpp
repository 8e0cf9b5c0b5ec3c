#include "passes/schedule/tile_reuse.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "ir/analysis/cost.h"
#include "passes/rewrites/dead_code.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;

Formula::Formula(const Region& region, std::vector<Sample> all) : samples(std::move(all)) {
  const Sample middle = plainest(region, samples);
  centre = middle.name;
  for (Sample& sample : samples) {
    sample.row -= middle.row;
    sample.column -= middle.column;
    reach = {std::min(reach.top, sample.row), std::max(reach.bottom, sample.row),
             std::min(reach.left, sample.column), std::max(reach.right, sample.column)};
  }
}

std::vector<Reach> Formula::rectangles() const {
  std::set<std::pair<std::int64_t, std::int64_t>> offsets;
  for (const Sample& sample : samples) offsets.emplace(sample.row, sample.column);
  std::vector<Reach> runs;
  for (const auto& [row, column] : offsets) {
    if (!runs.empty() && runs.back().top == row && runs.back().right + 1 == column)
      runs.back().right = column;
    else
      runs.push_back({row, row, column, column});
  }
  std::vector<Reach> result;
  for (const Reach& run : runs) {
    const auto above = std::ranges::find_if(result, [&](const Reach& other) {
      return other.bottom + 1 == run.top && other.left == run.left && other.right == run.right;
    });
    if (above == result.end())
      result.push_back(run);
    else
      above->bottom = run.bottom;
  }
  return result;
}

Block with_values(const Region& region, Block body, const Substitution& values) {
  for (Stmt& stmt : body)
    if (auto* declare = stmt.as<Declare>(); declare && values.contains(declare->symbol))
      declare->value = values.at(declare->symbol);
  remove_unused(region, body);
  return body;
}

TilePlan plan_tile_reuse(const Region& region, const Loop& rows, std::int64_t tile_rows,
                         std::int64_t least_saving) {
  constexpr std::int64_t most_shared_bytes = 40 << 10;
  const Loop& columns = *only_inner_loop(rows);
  const auto formulas = samples_by_formula(region, rows.counter, columns);
  std::vector<Formula> chosen;
  std::int64_t bytes = 0;
  std::int64_t filling = 0;
  Block left = columns.body;
  for (std::vector<Sample> samples : std::views::reverse(formulas)) {
    std::erase_if(samples, [&](const Sample& sample) { return !declares(left, sample.name); });
    if (samples.size() < 2) continue;
    const Formula formula(region, samples);
    Substitution nothing;
    for (const Sample& sample : samples)
      nothing[sample.name] = integer(0, region[sample.name].type);
    Block rest = with_values(region, left, nothing);
    const Stmt keep = {Assert{convert(region.read(formula.centre), bool_type())}};
    const std::int64_t points = formula.rows(tile_rows) * formula.columns();
    const std::int64_t fill =
        cost(with_definitions(region, columns.body, {keep})) * points / (tile_rows * tile_columns);
    const std::int64_t size = points * region[formula.centre].type.bits / 8;
    if (cost(left) - cost(rest) - fill - std::ssize(samples) < least_saving ||
        bytes + size > most_shared_bytes)
      continue;
    bytes += size;
    filling += fill + std::ssize(samples);
    chosen.push_back(formula);
    left = std::move(rest);
  }
  return {chosen, cost(left) + filling};
}

}  // namespace stencilcc::passes
