#include "emitters/nest_summary.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "ir/walk.h"

namespace stencilcc::emitters {
using namespace ir;
namespace {

std::string lines_text(const std::set<std::pair<int, int>>& ranges) {
  std::vector<std::pair<int, int>> joined;
  for (const auto& [first, last] : ranges) {
    if (!joined.empty() && first <= joined.back().second + 1)
      joined.back().second = std::max(joined.back().second, last);
    else
      joined.emplace_back(first, last);
  }
  std::vector<std::string> parts;
  parts.reserve(joined.size());
  for (const auto& [first, last] : joined)
    parts.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
  const bool one = joined.size() == 1 && joined[0].first == joined[0].second;
  return fmt::format("{} {}", one ? "Line" : "Lines", fmt::join(parts, ", "));
}

}  // namespace

bool is_driver(const Loop& loop) {
  bool found = false;
  visit(loop.body, [&](const Stmt& stmt) {
    found = found || (stmt.as<Loop>() && stmt.as<Loop>()->schedule.threads);
  });
  return found && loop.notes.empty();
}

std::string nest_summary(const Region& region, const Stmt& nest) {
  std::set<std::pair<int, int>> lines;
  const auto add_lines = [&](const Location& place) {
    if (place.line > 0) lines.emplace(place.line, std::max(place.line, place.last_line));
  };
  add_lines(nest.location);
  // A loop of our own making does the work of what it holds.
  if (lines.empty()) visit(nest, [&](const Stmt& stmt) { add_lines(stmt.location); });
  const Loop& outermost = *nest.as<Loop>();
  if (is_driver(outermost))
    return fmt::format("{}: {} runs in order.", lines_text(lines), region[outermost.counter].name);

  std::vector<std::string> notes;
  std::vector<std::string> schedules;
  const auto add = [](std::vector<std::string>& list, const std::string& text) {
    if (std::ranges::count(list, text) == 0) list.push_back(text);
  };
  visit(nest, [&](const Stmt& stmt) {
    const auto* loop = stmt.as<Loop>();
    if (!loop) return;
    std::ranges::for_each(loop->merged, add_lines);
    for (const std::string& note : loop->notes) add(notes, note);
    if (loop->schedule.threads) {
      std::vector<std::string> counters = {region[loop->counter].name};
      for (const Loop* inner = loop; std::cmp_less(counters.size(), loop->schedule.collapse);) {
        inner = inner->body[0].as<Loop>();
        counters.push_back(region[inner->counter].name);
      }
      add(schedules, fmt::format("threads over {}", fmt::join(counters, " and ")));
    }
    if (loop->schedule.simd) add(schedules, "vectors along " + region[loop->counter].name);
  });
  if (schedules.empty()) schedules.emplace_back("sequential");
  std::ranges::copy(schedules, std::back_inserter(notes));
  return fmt::format("{}: {}.", lines_text(lines), fmt::join(notes, "; "));
}

}  // namespace stencilcc::emitters
