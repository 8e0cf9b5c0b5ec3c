// The MPI target: for each region, the OpenMP code for one rank's part of it.

#include <fmt/format.h>

#include <algorithm>

#include "emitters/common/emitter.h"
#include "emitters/common/work_space.h"
#include "emitters/cpu/statements.h"
#include "emitters/cpu/timers.h"
#include "emitters/mpi/inputs.h"
#include "emitters/mpi/messages.h"
#include "ir/walk.h"

namespace stencilcc::emitters::mpi {
using namespace ir;
namespace {

// Code that is not split would take a block for the whole field.
std::string print_whole_fields(const Region& region) {
  std::string text;
  for (const SymbolId id : region.ids())
    if (const Symbol& field = region[id]; field.role == Role::External && field.is_field() &&
                                          !field.view_of && field.sharing >= Sharing::Restrict &&
                                          !region.distribution->parts.contains(id))
      text += fmt::format(
          "STENCIL_EXPECT_WHOLE({}, {}, \"every rank needs all of it; --explain=all says why\");\n",
          c_string(region.kernel), field.address);
  return text;
}

Body print_body(Function& function, const Dialect& dialect) {
  const Region& region = function.kernel->region;
  Names& names = function.names;
  const ExpressionPrinter print(region, dialect, names);
  RankCall call;
  Body body{.before_guard = print_whole_fields(region)};
  body.before_guard += print_fields(region, print, names, call);
  body.before_guard += print_unforeseen(*function.kernel, call);
  body.before_guard += fmt::format("stencil_split(&{});\n", call.name);
  body.before_guard += define_values(region, print, names, call);
  const auto [reservations, spaces] = print_work_space(region, print, names);
  body.after_guard = reservations;
  body.is_ready = fmt::format("stencil_all_ready(&{})", call.name);
  body.leave = fmt::format("stencil_finish(&{});\n", call.name);
  const std::string start =
      print_scalars(*function.kernel, call) + define_origins(region, print, names, call);
  const cpu::Extra on_ranks = [&](const Stmt& stmt) {
    return print_on_ranks(region, print, names, call, stmt);
  };
  if (function.profiling)
    cpu::add_timed_statements(region, dialect, names, spaces, *function.profiling, body, on_ranks);
  else
    body.statements = cpu::print_statements(region, dialect, names, spaces, {}, on_ranks);
  body.statements.insert(0, start);
  return body;
}

Code emit(Input& input) {
  Code code;
  for (Function& function : input.functions)
    code.bodies.push_back(print_body(function, input.dialect));
  return code;
}

const bool mpi_added =
    add_target({.name = "mpi",
                .summary = "The OpenMP code, with each rank of MPI on its own part",
                .header = "stencil/mpi.h",
                .verify_header = "stencil/mpi/verify.h",
                .profile_header = "stencil/mpi/profile.h",
                .cflags = {"-fopenmp"},
                .libs = {"-fopenmp", "-lm"},
                .emit = emit,
                .host_uses = {.of_statements = true, .of_original = true},
                .distributes = true});

}  // namespace
}  // namespace stencilcc::emitters::mpi
