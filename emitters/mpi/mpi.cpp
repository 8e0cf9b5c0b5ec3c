// The targets on ranks: for each region, the OpenMP or the CUDA code for one rank's part of it.

#include <fmt/format.h>

#include <algorithm>

#include "emitters/common/emitter.h"
#include "emitters/common/name_lists.h"
#include "emitters/common/work_space.h"
#include "emitters/cpu/statements.h"
#include "emitters/cpu/timers.h"
#include "emitters/gpu/cuda.h"
#include "emitters/gpu/host.h"
#include "emitters/mpi/inputs.h"
#include "emitters/mpi/messages.h"
#include "ir/walk.h"

namespace stencilcc::emitters::mpi {
using namespace ir;
namespace {

// Code that is not split would take a block for the whole field.
std::string print_whole_fields(const Region& region) {
  NameLists arrays;
  for (const SymbolId id : region.ids())
    if (const Symbol& field = region[id]; field.role == Role::External && field.is_field() &&
                                          !field.view_of && field.sharing >= Sharing::Restrict &&
                                          !region.distribution->parts.contains(id))
      arrays.add_last("STENCIL_EXPECT_WHOLE", c_string(region.kernel), field.address);
  return arrays.text();
}

// What the ranks add to a function, whatever computes.
class RankPrinter {
 public:
  RankPrinter(Function& function, const Dialect& dialect)
      : kernel_(function.kernel), names_(&function.names), print_(region(), dialect, *names_) {
    call_.name = names_->fresh("call");
    entry_ = print_whole_fields(region());
    entry_ += print_fields(*kernel_, print_, *names_, foreseen_on_entry(region()), call_);
    entry_ += print_early_preview(region(), print_, call_);
    entry_ += print_unforeseen(*kernel_, print_, call_);
    entry_ += print_split(region(), *names_, call_);
    entry_ += print_envelopes(region(), print_, call_);
    entry_ += define_values(region(), print_, *names_, call_);
  }

  std::string start() {
    const std::string origins = define_origins(region(), print_, *names_, call_);
    return origins + print_start(*kernel_, print_, call_);
  }

  [[nodiscard]] auto statement() const {
    return
        [this](const Stmt& stmt) { return print_on_ranks(*kernel_, print_, *names_, call_, stmt); };
  }

  [[nodiscard]] Body around(Body body) const {
    body.enter =
        fmt::format("STENCIL_ENTER_ON_RANKS({}, {});\n", c_string(region().kernel), call_.name);
    body.before_guard += entry_;
    body.is_ready = fmt::format("stencil_all_ready(&{})", call_.name);
    body.statements += restore_swapped(region(), call_);
    body.leave_gives_one = body.leave.empty();
    body.leave.insert(0, fmt::format("stencil_finish(&{});\n", call_.name));
    return body;
  }

 private:
  [[nodiscard]] const Region& region() const { return kernel_->region; }

  const Kernel* kernel_;
  Names* names_;
  ExpressionPrinter print_;
  RankCall call_;
  std::string entry_;
};

Body print_on_cpu(Function& function, const Dialect& dialect) {
  const Region& region = function.kernel->region;
  Names& names = function.names;
  RankPrinter ranks(function, dialect);
  const auto [reservations, spaces] =
      print_work_space(region, ExpressionPrinter(region, dialect, names), names);
  Body body{.after_guard = reservations, .leave = ""};
  const std::string start = ranks.start();
  if (function.profiling)
    cpu::add_timed_statements(region, dialect, names, spaces, *function.profiling, body,
                              ranks.statement());
  else
    body.statements = cpu::print_statements(region, dialect, names, spaces, {}, ranks.statement());
  body.statements.insert(0, start);
  return ranks.around(std::move(body));
}

Body print_on_gpu(Function& function, const Dialect& dialect, gpu::Kernels& kernels) {
  RankPrinter ranks(function, dialect);
  return ranks.around(gpu::print_host_code(function, dialect, kernels,
                                           {[&] { return ranks.start(); }, ranks.statement()}));
}

Code emit(Input& input) {
  Code code;
  for (Function& function : input.functions)
    code.bodies.push_back(print_on_cpu(function, input.dialect));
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

Target cuda_on_ranks() {
  Target target = gpu::cuda_target(print_on_gpu);
  target.name = "cuda+mpi";
  target.summary = "The CUDA code, with each rank of MPI on its own part and its own GPU";
  target.header = "stencil/cuda_mpi.h";
  target.verify_header = "stencil/mpi/gpu_verify.h";
  target.profile_header = "stencil/mpi/gpu_profile.h";
  target.distributes = true;
  target.calls_catalogs = false;
  return target;
}

const bool cuda_on_ranks_added = add_target(cuda_on_ranks());

}  // namespace
}  // namespace stencilcc::emitters::mpi
