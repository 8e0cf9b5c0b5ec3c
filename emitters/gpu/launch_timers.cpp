#include "emitters/gpu/launch_timers.h"

#include <fmt/format.h>

#include <optional>
#include <set>

#include "ir/walk.h"

namespace stencilcc::emitters::gpu {
using namespace ir;
namespace {

// A launch is reported under its first loop.
std::optional<SymbolId> first_counter(const Launch& launch) {
  std::optional<SymbolId> counter;
  visit(launch.body, [&](const Stmt& stmt) {
    if (!counter && stmt.as<Loop>()) counter = stmt.as<Loop>()->counter;
  });
  return counter;
}

}  // namespace

LaunchTimers::LaunchTimers(Function& function, Body& body)
    : profile_(function.names.fresh("profile")) {
  body.before_guard = print_profile_start(profile_, *function.profiling);
  body.leave += fmt::format("stencil_finish_profile({});\n", profile_);
  const Region& region = function.kernel->region;
  std::set<SymbolId> nests;
  std::set<SymbolId> in_launches;
  visit(region.body, [&](const Stmt& stmt) {
    const auto* launch = stmt.as<Launch>();
    if (!launch) return;
    in_launches.merge(declared(launch->body));
    if (const auto counter = first_counter(*launch)) nests.insert(*counter);
  });
  rows_ = profile_rows(function.profiling->source, region, nests);
  // The host works out the amounts.
  const auto is_on_device = [&](const Expr& node) {
    return node->op == Op::Read && (in_launches.contains(node->symbol) ||
                                    region[region.owner(node->symbol)].storage == Storage::Device);
  };
  for (auto& [counter, row] : rows_) {
    if (!row.work) continue;
    for (std::optional<Expr>* amount : {&row.work->bytes, &row.work->flops})
      if (*amount && any(**amount, is_on_device)) amount->reset();
  }
}

std::string LaunchTimers::timed(const Launch& launch, const std::string& code,
                                const ExpressionPrinter& print) const {
  const auto counter = first_counter(launch);
  if (!counter) return code;
  return fmt::format("{0}{1};\n{2}{0}stencil_stop_nest({3});\n",
                     "stencil_wait_for_launches(&entry);\n",
                     print_nest_start(profile_, rows_.at(*counter), print), code, profile_);
}

}  // namespace stencilcc::emitters::gpu
