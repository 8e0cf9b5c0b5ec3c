#include "cli/advice/summary.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>

#include "cli/advice/edits.h"
#include "cli/messages.h"
#include "emitters/common/source_lines.h"
#include "ir/walk.h"

namespace stencilcc::cli {
namespace {

using Phrases = std::vector<std::string>;

void add_once(Phrases& phrases, const std::string& phrase) {
  if (std::ranges::count(phrases, phrase) == 0) phrases.push_back(phrase);
}

// `in 3 of 4 nests, over k, j`
std::string where_in(const ir::Forecast& forecast, bool ir::Run::* has, const char* word,
                     const Phrases& counters) {
  const auto count = std::ranges::count_if(
      forecast.nests, [&](const ir::NestForecast& nest) { return nest.after.*has; });
  if (counters.empty()) return "none";
  const std::string axes = fmt::format("{} {}", word, fmt::join(counters, ", "));
  return std::cmp_equal(count, forecast.nests.size())
             ? axes
             : fmt::format("{}, in {} of {} nests", axes, count, forecast.nests.size());
}

// The source's name for a loop that the passes may have cut into strips, as in `j_strip`.
std::string axis_of(const ir::Region& source, const std::string& counter) {
  std::string axis;
  for (const ir::Symbol& symbol : source.symbols)
    if (symbol.type.is_integer() && symbol.name.size() > axis.size() &&
        (counter + "_").starts_with(symbol.name + "_"))
      axis = symbol.name;
  return axis.empty() ? "tiles" : axis;
}

std::string left_as_written(const std::string& file, const ir::Location& lines,
                            const std::string& cause) {
  return message(file, lines, "remark", fmt::format("left as written: {}", cause));
}

}  // namespace

void Summary::add(const ir::Instance& instance, const passes::Unit& tuned) {
  const ir::Region& region = tuned.region;
  // A template's instances have the same lines.
  if (!translated_.insert(region.location).second) return;
  const ir::Forecast forecast = forecast_of(instance, region);
  Phrases threads;
  Phrases vectors;
  Phrases changes;
  const bool is_fused =
      forecast.sweeps > 0 && std::cmp_less(forecast.sweeps, forecast.nests.size());
  if (is_fused)
    changes.push_back(fmt::format("{} nests run as {}", forecast.nests.size(), forecast.sweeps));
  if (!forecast.unstored.empty())
    changes.push_back(fmt::format("no whole array for {}", fmt::join(forecast.unstored, ", ")));
  ir::visit(region.body, [&](const ir::Stmt& stmt) {
    const auto* loop = stmt.as<ir::Loop>();
    if (!loop) return;
    const ir::Schedule& schedule = loop->schedule;
    const ir::Loop* shared =
        schedule.threads || schedule.spread != ir::GpuMapping::None ? loop : nullptr;
    for (int n = 0; shared && n < schedule.collapse; ++n) {
      add_once(threads, axis_of(instance.region, region[shared->counter].name));
      shared = shared->body.empty() ? nullptr : shared->body[0].as<ir::Loop>();
    }
    if (schedule.simd || schedule.in_lanes)
      add_once(vectors, axis_of(instance.region, region[loop->counter].name));
    for (const std::string& note : loop->notes)
      if (note != "fused" || !is_fused) add_once(changes, note);
  });

  std::string& text = entries_[region.location];
  text =
      message(source_->file, region.location, "remark",
              fmt::format("kernel '{}', {}", region.kernel,
                          llvm::StringRef(emitters::SourceLines(region.location).title()).lower()));
  const auto row = [&](const char* title, const std::string& value) {
    text += fmt::format("  {:<14}{}\n", title, value);
  };
  if (region.platform != ir::Platform::GridTools)
    row("Threads:", region.in_team ? "those of the source's own team"
                                   : where_in(forecast, &ir::Run::has_threads, "over", threads));
  if (region.platform == ir::Platform::Host)
    row("Vectors:", where_in(forecast, &ir::Run::has_vectors, "along", vectors));
  row("Loops:",
      changes.empty() ? "nothing is fused or tiled" : fmt::format("{}", fmt::join(changes, "; ")));
  row("Memory:", fmt::format("{:.0f} bytes a point before, {:.0f} after",
                             forecast.bytes_a_point(&ir::NestForecast::before),
                             forecast.bytes_a_point(&ir::NestForecast::after)));
  if (region.platform != ir::Platform::Host || region.distribution ||
      instance.region.stage != ir::Stage::Definition)
    return;
  const auto [obstacle, edit] = advice_on(instance, tuned, forecast, *pipeline_);
  row("Held back by:", obstacle);
  if (!edit.empty()) row("Try:", edit);
}

void Summary::add(const ir::Location& lines, const std::string& cause) {
  entries_[lines] = left_as_written(source_->file, lines, cause);
}

std::string Summary::text() const {
  std::map<ir::Location, std::string> entries = entries_;
  // An annotated kernel's obstacles are warnings already.
  for (const frontend::Function& function : source_->functions) {
    std::set<ir::Location> places;
    for (const frontend::Obstacle& obstacle : function.obstacles) {
      const auto is_inside = [&](const ir::Location& lines) {
        return obstacle.statement.holds(lines);
      };
      if (function.is_automatic && std::ranges::none_of(translated_, is_inside) &&
          places.insert(obstacle.place).second)
        entries.emplace(obstacle.statement,
                        left_as_written(source_->file, obstacle.place, obstacle.text));
    }
  }
  std::string text;
  for (const auto& [lines, entry] : entries) text += entry;
  return text;
}

}  // namespace stencilcc::cli
