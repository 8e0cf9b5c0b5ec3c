#include "cli/shortfalls.h"

#include <fmt/format.h>

#include <algorithm>

#include <fmt/ranges.h>
#include "ir/walk.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::cli {
namespace {

// Passes reorder, split and fuse loops, so this asks about the statements of the source's nest.
bool has_threads(const ir::Block& body, const ir::Location& nest) {
  bool found = false;
  ir::visit(body, [&](const ir::Stmt& stmt) {
    const auto* loop = stmt.as<ir::Loop>();
    const bool is_shared =
        loop && (loop->schedule.threads || loop->schedule.spread != ir::GpuMapping::None);
    if (!is_shared && !stmt.as<ir::Computation>()) return;
    ir::visit(*ir::blocks(stmt)[0],
              [&](const ir::Stmt& inner) { found |= nest.holds(inner.location); });
  });
  return found;
}

// These come outermost first. With none, the nest is gone or too short to share.
const passes::Remark* first_about(const std::vector<passes::Remark>& remarks, passes::Topic topic,
                                  const ir::Location& nest) {
  const auto found = std::ranges::find_if(remarks, [&](const passes::Remark& remark) {
    return remark.topic == topic && nest.holds(remark.location);
  });
  return found == remarks.end() ? nullptr : &*found;
}

// How many of the loops within one another run for as long as the caller says.
int long_loops(const ir::Stmt& stmt) {
  int most = 0;
  for (const ir::Block* inner : ir::blocks(stmt))
    for (const ir::Stmt& part : *inner) most = std::max(most, long_loops(part));
  const auto* loop = stmt.as<ir::Loop>();
  return most + (loop && !passes::is_short(*loop) ? 1 : 0);
}

// A nest on one thread of a GPU is hot if it has two long loops, or as many as any of the launches.
Warnings lone_gpu_threads(const ir::Region& region, const std::vector<passes::Remark>& remarks) {
  int deepest = 1;
  ir::visit(region.body, [&](const ir::Stmt& stmt) {
    if (stmt.as<ir::Launch>()) deepest = std::max(deepest, long_loops(stmt));
  });
  Warnings warnings;
  ir::visit(region.body, [&](const ir::Stmt& stmt) {
    const auto* launch = stmt.as<ir::Launch>();
    if (!launch || !launch->counts.empty()) return;
    for (const ir::Stmt& nest : launch->body) {
      if (long_loops(nest) < std::min(deepest, 2)) continue;
      const auto* cause = first_about(remarks, passes::Topic::SequentialLoop, nest.location);
      warnings[nest.location] = "this nest runs on one GPU thread, far more slowly than on a CPU" +
                                (cause ? ", as " + cause->text : "");
    }
  });
  return warnings;
}

}  // namespace

Shortfalls missing_threads(const ir::Instance& instance,
                           const std::vector<passes::Remark>& remarks) {
  const ir::Region& region = instance.region;
  Shortfalls result;
  if (region.in_team) return result;
  for (const auto& [nest, is_free] : instance.threaded) {
    const passes::Remark* cause = first_about(remarks, passes::Topic::SequentialLoop, nest);
    if (!cause || has_threads(region.body, nest)) continue;
    // What is merely unknown, the directive settles.
    const bool stays = is_free && region.platform == ir::Platform::Host && !region.distribution &&
                       !instance.replaced && !first_about(remarks, passes::Topic::Conflict, nest);
    result.is_better_as_written |= stays;
    result.warnings[nest] = stays
                                ? fmt::format(
                                      "lines {} to {} are left as written, so that this OpenMP "
                                      "loop keeps its threads, as {}",
                                      region.location.line, region.location.last_line, cause->text)
                                : "this OpenMP loop loses its threads, as " + cause->text;
  }
  int deepest = 2;
  for (const ir::Stmt& stmt : region.body) deepest = std::max(deepest, long_loops(stmt));
  for (const ir::Stmt& stmt : region.body) {
    const passes::Remark* cause =
        first_about(remarks, passes::Topic::SequentialLoop, stmt.location);
    if (cause && result.warnings.empty() && region.platform == ir::Platform::Host &&
        long_loops(stmt) == deepest && !has_threads(region.body, stmt.location))
      result.warnings[stmt.location] = "this nest runs on one thread, as " + cause->text;
  }
  result.warnings.merge(lone_gpu_threads(region, remarks));
  return result;
}

std::string sequential_cause(const std::vector<passes::Remark>& remarks, const ir::Location& nest) {
  const passes::Remark* cause = first_about(remarks, passes::Topic::SequentialLoop, nest);
  return cause ? cause->text : "";
}

Warnings idle_clauses(const std::vector<ir::Site>& sites) {
  std::map<std::pair<std::string, std::string>, std::optional<ir::Location>> idle;
  for (const ir::Site& site : sites)
    for (const ir::Instance& instance : site.instances)
      for (const auto& [name, holds] : instance.facts.scratch) {
        auto& place = idle.try_emplace({instance.region.kernel, name}, instance.region.location)
                          .first->second;
        if (holds) place.reset();
      }
  std::map<ir::Location, std::vector<std::string>> names;
  for (const auto& [array, place] : idle)
    if (place) names[*place].push_back(array.second);
  Warnings warnings;
  for (const auto& [place, all] : names)
    warnings[place] = fmt::format(
        "'scratch' has no effect on {}, which a later statement or call in the kernel may read; "
        "move that statement to the caller",
        fmt::join(all, ", "));
  return warnings;
}

}  // namespace stencilcc::cli
