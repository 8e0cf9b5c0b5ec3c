#include "emitters/common/nest_summary.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include <utility>
#include <vector>

#include "emitters/common/source_lines.h"
#include "ir/walk.h"

namespace stencilcc::emitters {
using namespace ir;

bool is_driver(const Loop& loop) {
  bool found = false;
  visit(loop.body, [&](const Stmt& stmt) {
    found = found || stmt.as<Launch>() || stmt.as<Computation>() ||
            (stmt.as<Loop>() && stmt.as<Loop>()->schedule.threads);
  });
  return found && loop.notes.empty();
}

const Stmt* sole_nest(const Region& region) {
  const Block* block = &region.body;
  for (;;) {
    const auto is_work = [](const Stmt& stmt) {
      const auto* call = stmt.as<Call>();
      return !stmt.as<Declare>() && !(call && call->call->intrinsic == Intrinsic::FinishLines);
    };
    if (std::ranges::count_if(*block, is_work) != 1) return nullptr;
    const Stmt& stmt = *std::ranges::find_if(*block, is_work);
    if (!stmt.as<Team>()) return stmt.as<Loop>() && !is_driver(*stmt.as<Loop>()) ? &stmt : nullptr;
    block = &stmt.as<Team>()->body;
  }
}

std::string nest_changes(const Region& region, const Stmt& nest) {
  std::vector<std::string> notes;
  std::vector<std::string> schedules;
  std::vector<std::string> spread;
  const auto add = [](std::vector<std::string>& list, const std::string& text) {
    if (std::ranges::count(list, text) == 0) list.push_back(text);
  };
  visit(nest, [&](const Stmt& stmt) {
    const auto* loop = stmt.as<Loop>();
    if (!loop) return;

    for (const std::string& note : loop->notes) add(notes, note);
    if (!loop->schedule.kind.empty()) {
      add(schedules, fmt::format("{} over {}", loop->schedule.kind, region[loop->counter].name));
    } else if (loop->schedule.threads) {
      std::vector<std::string> counters = {region[loop->counter].name};
      for (const Loop* inner = loop; std::cmp_less(counters.size(), loop->schedule.collapse);) {
        inner = inner->body[0].as<Loop>();
        counters.push_back(region[inner->counter].name);
      }
      add(schedules, fmt::format("threads over {}", fmt::join(counters, " and ")));
    }
    if (loop->schedule.simd) add(schedules, "vectors along " + region[loop->counter].name);
    if (loop->schedule.in_lanes) add(schedules, "lanes along " + region[loop->counter].name);
    if (const GpuMapping over = loop->schedule.spread;
        over == GpuMapping::Grid || over == GpuMapping::Threads || over == GpuMapping::Lanes)
      add(spread, region[loop->counter].name);
  });
  if (!spread.empty()) schedules.push_back(fmt::format("threads over {}", fmt::join(spread, ", ")));
  if (schedules.empty()) schedules.emplace_back("sequential");
  std::ranges::copy(schedules, std::back_inserter(notes));
  return fmt::format("{}", fmt::join(notes, "; "));
}

std::string nest_summary(const Region& region, const Stmt& nest) {
  if (const Loop* outermost = nest.as<Loop>(); outermost && is_driver(*outermost))
    return fmt::format("{}: {} runs in order.", SourceLines(nest.location).title(),
                       region[outermost->counter].name);
  return fmt::format("{}: {}.", SourceLines(nest).title(), nest_changes(region, nest));
}

}  // namespace stencilcc::emitters
