#include "emitters/cpu/timers.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "emitters/common/expressions.h"
#include "emitters/common/profile_rows.h"
#include "emitters/common/source_lines.h"
#include "emitters/cpu/statements.h"

namespace stencilcc::emitters::cpu {
using namespace ir;

std::string print_region_timer(const Region& source, const std::string& file,
                               const std::string& profile, const std::string& entry) {
  Location place = source.body.empty() ? source.location : source.body.front().location;
  for (const Stmt& stmt : source.body)
    place.last_line = std::max({place.last_line, stmt.location.line, stmt.location.last_line});
  return fmt::format("STENCIL_PROFILE({}, &{}, {}, {});\n", profile, entry,
                     emitters::c_string(file), emitters::c_string(SourceLines(place).text()));
}

std::string print_timed_statements(const Region& region, const Dialect& dialect, Names& names,
                                   const std::map<SymbolId, std::string>& spaces,
                                   const Region& source, const std::string& profile) {
  // The formulas may name what the tuned code no longer does.
  names.reserve(source);

  // The printer decides what a nest is, so it is asked before the rows are made.
  std::set<SymbolId> nests;
  Names unused = names;
  print_statements(region, dialect, unused, spaces,
                   [&](const Stmt& nest, const std::string& code, bool /*whole_team*/) {
                     nests.insert(nest.as<Loop>()->counter);
                     return code;
                   });
  const std::map<SymbolId, ProfiledNest> rows = profile_rows(source, region, nests);

  const ExpressionPrinter print(region, dialect, names);
  const auto amount = [&](const std::optional<Expr>& expr) {
    return expr ? print.value(*expr) : "STENCIL_UNKNOWN_WORK";
  };
  const auto timed = [&](const Stmt& nest, const std::string& code, bool whole_team) {
    const auto& [lines, work] = rows.at(nest.as<Loop>()->counter);
    const std::string start =
        work ? fmt::format("stencil_start_nest(&{}, \"{}\", /*bytes=*/{}, /*flops=*/{})", profile,
                           lines, amount(work->bytes), amount(work->flops))
             : fmt::format("stencil_resume_nest(&{}, \"{}\")", profile, lines);
    if (whole_team)
      return fmt::format(
          "if (stencil_is_leader()) {};\n{}stencil_barrier();\nif (stencil_is_leader()) "
          "stencil_stop_nest(&{});\n",
          start, code, profile);
    return fmt::format("{};\n{}stencil_stop_nest(&{});\n", start, code, profile);
  };
  return print_statements(region, dialect, names, spaces, timed);
}

}  // namespace stencilcc::emitters::cpu
