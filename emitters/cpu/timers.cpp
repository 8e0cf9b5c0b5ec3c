#include "emitters/cpu/timers.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "emitters/common/expressions.h"
#include "emitters/common/function.h"
#include "emitters/common/profile_rows.h"
#include "emitters/common/source_lines.h"
#include "emitters/cpu/statements.h"
#include "ir/walk.h"

namespace stencilcc::emitters::cpu {
using namespace ir;
namespace {

// If the loop goes over blocks of steps, the tiling that says how many are in one.
std::optional<Expr> time_tiling_of(const Region& region, const Loop& loop) {
  if (loop.step->op != Op::Read) return std::nullopt;
  const std::optional<Expr>& size = region[loop.step->symbol].definition;
  if (!size || (*size)->intrinsic != Intrinsic::Steps) return std::nullopt;
  return (*size)->operands.at(0);
}

// A measure by which calls of different sizes can be compared.
std::optional<Expr> size_of_call(const Region& source) {
  const Work work = count_work(source);
  return work.bytes && work.flops ? binary(Op::Add, *work.bytes, *work.flops)
         : work.flops             ? work.flops
                                  : work.bytes;
}

}  // namespace

void add_timed_statements(const Region& region, const Dialect& dialect, Names& names,
                          const std::map<SymbolId, std::string>& spaces, const Profiling& profiling,
                          Body& body, const Extra& extra) {
  const Region& source = profiling.source;
  const std::string profile = names.fresh("profile");
  body.before_guard.insert(0, print_profile_start(profile, profiling));
  body.leave += fmt::format("stencil_finish_profile({});\n", profile);

  // The printer decides what a nest is, so it is asked before the rows are made.
  std::set<SymbolId> nests;
  Names unused = names;
  print_statements(
      region, dialect, unused, spaces,
      [&](const Stmt& nest, const std::string& code, bool /*whole_team*/) {
        nests.insert(nest.as<Loop>()->counter);
        return code;
      },
      // `extra` knows only the names of the real printing.
      [](const Stmt& stmt) {
        return communicates(stmt) || stmt.as<Contribute>() ? std::optional<std::string>("")
                                                           : std::nullopt;
      });
  const std::map<SymbolId, ProfiledNest> rows = profile_rows(source, region, nests);

  const ExpressionPrinter print(region, dialect, names);

  // Ranks must all choose alike, and on blocks the original code cannot run.
  if (!region.distribution)
    body.after_guard += fmt::format("STENCIL_TAKE_TURN({}, {});\n", profile,
                                    print_amount(size_of_call(source), print));
  const auto timed = [&](const Stmt& nest, const std::string& code, bool whole_team) {
    std::string start = print_nest_start(profile, rows.at(nest.as<Loop>()->counter), print);
    if (const auto tiling = time_tiling_of(region, *nest.as<Loop>()))
      start += fmt::format(", stencil_note_tiles({}, {})", profile, print.value(*tiling));
    if (whole_team)
      return fmt::format(
          "if (stencil_is_leader()) {};\n{}stencil_barrier();\nif (stencil_is_leader()) "
          "stencil_stop_nest({});\n",
          start, code, profile);
    return fmt::format("{};\n{}stencil_stop_nest({});\n", start, code, profile);
  };
  body.statements = print_statements(region, dialect, names, spaces, timed, extra);
}

}  // namespace stencilcc::emitters::cpu
