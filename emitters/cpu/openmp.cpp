// The OpenMP target: each kernel as C or C++ with OpenMP's directives.
#include "emitters/common/emitter.h"
#include "emitters/common/nest_summary.h"
#include "emitters/common/work_space.h"
#include "emitters/cpu/statements.h"
#include "emitters/cpu/timers.h"

namespace stencilcc::emitters::cpu {
namespace {

Body print_body(Function& function, const ir::Dialect& dialect) {
  const ir::Region& region = function.kernel->region;
  Names& names = function.names;
  const auto [reservations, spaces] =
      print_work_space(region, ExpressionPrinter(region, dialect, names), names);
  Body body{.after_guard = reservations};
  if (function.profiling) {
    add_timed_statements(region, dialect, names, spaces, *function.profiling, body);
  } else if (const ir::Stmt* nest = sole_nest(region)) {
    body.summary = nest_changes(region, *nest);
    body.statements = print_sole_nest(region, dialect, names, spaces);
  } else {
    body.statements = print_statements(region, dialect, names, spaces);
  }
  return body;
}

Code emit(Input& input) {
  Code code;
  for (Function& function : input.functions)
    code.bodies.push_back(print_body(function, input.dialect));
  return code;
}

const bool openmp_added =
    add_target({.name = "openmp",
                .summary = "C or C++ with OpenMP, which the source's loops call",
                .verify_header = "stencil/verify.h",
                .profile_header = "stencil/profile.h",
                .cflags = {"-fopenmp"},
                .libs = {"-fopenmp"},
                .emit = emit,
                .calls_catalogs = true});

}  // namespace
}  // namespace stencilcc::emitters::cpu
