#include "cli/lost_threads.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/walk.h"

namespace stencilcc::cli {
namespace {

bool holds(const ir::Location& outer, const ir::Location& inner) {
  return outer.line <= inner.line && inner.line <= outer.last_line;
}

// Passes reorder, split and fuse loops, so this asks about the statements of the source's nest.
bool has_threads(const ir::Block& body, const ir::Location& nest) {
  bool found = false;
  ir::visit(body, [&](const ir::Stmt& stmt) {
    const auto* loop = stmt.as<ir::Loop>();
    const bool is_shared =
        loop && (loop->schedule.threads || loop->schedule.spread != ir::GpuMapping::None);
    if (!is_shared && !stmt.as<ir::Computation>()) return;
    ir::visit(*ir::blocks(stmt)[0],
              [&](const ir::Stmt& inner) { found |= holds(nest, inner.location); });
  });
  return found;
}

}  // namespace

std::map<ir::Location, std::string> lost_threads(const ir::Instance& instance,
                                                 const std::vector<passes::Remark>& remarks) {
  std::map<ir::Location, std::string> warnings;
  if (instance.region.in_team) return warnings;
  for (const ir::Location& nest : instance.threaded) {
    // These come outermost first. With none, the nest is gone or too short to share.
    const auto cause = std::ranges::find_if(remarks, [&](const passes::Remark& remark) {
      return remark.topic == passes::Topic::SequentialLoop && holds(nest, remark.location);
    });
    if (cause == remarks.end() || has_threads(instance.region.body, nest)) continue;
    warnings[nest] = fmt::format(
        "this OpenMP loop loses its threads, as {}; if its iterations are independent, put "
        "'#pragma stencil map' before it or declare its pointers 'restrict'",
        cause->text);
  }
  return warnings;
}

}  // namespace stencilcc::cli
