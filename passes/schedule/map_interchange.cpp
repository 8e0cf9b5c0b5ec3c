// Exchanges loops where that pays (rewrites/interchange.h).
//
// A parallel loop is moved out of a sequential one, which turns level-by-level sweeps into columns.
// Two loops of one kind are put in the order of the fields' layout.

#include <fmt/format.h>

#include "ir/walk.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/interchange.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// Positive if most accesses take shorter steps along `outer` than along `inner`.
int votes_for_exchange(const std::vector<Access>& all, SymbolId outer, SymbolId inner) {
  int votes = 0;
  for (const Access& access : all) {
    const auto a = last_axis_with(access, outer);
    const auto b = last_axis_with(access, inner);
    if (a && b)
      votes += (*a > *b ? 1 : 0) - (*a < *b ? 1 : 0);
    else
      votes += (is_contiguous(access, outer) ? 1 : 0) - (is_contiguous(access, inner) ? 1 : 0);
  }
  return votes;
}

class Interchanger {
 public:
  Interchanger(Region& region, Context& context)
      : region_(&region), context_(&context), dependences_(region) {}

  void run(Stmt& stmt, const Scope& scope) {
    if (!suits_exchange(dependences_.model(), stmt)) return;
    const Loop& outer = *stmt.as<Loop>();
    const Loop& inner = *outer.body.back().as<Loop>();
    if (!constant_value(outer.step) || !constant_value(inner.step) || is_short(outer) ||
        is_short(inner))
      return;
    const Scope between = inside(scope, stmt);
    const std::vector<Access> all = accesses(*region_, inner.body, inside(between, header(inner)));
    const bool layout = votes_for_exchange(all, outer.counter, inner.counter) > 0;
    const bool was_parallel = static_cast<bool>(dependences_.is_parallel(outer, scope));
    if (was_parallel && !layout) return;
    Stmt candidate = interchanged(stmt);
    const Verdict parallel = dependences_.is_provably_parallel(*candidate.as<Loop>(), scope);
    const bool gains_threads = parallel && !was_parallel && constant_value(inner.step) >= -1;
    if (!gains_threads && !(layout && was_parallel == static_cast<bool>(parallel))) return;

    const std::string pair = fmt::format("the {} and {} loops", (*region_)[outer.counter].name,
                                         (*region_)[inner.counter].name);
    const Verdict verdict = may_exchange(dependences_, stmt, scope);
    if (!verdict) {
      context_->refused(stmt.location,
                        fmt::format("{} keep their order: {}", pair, *verdict.refusal));
      return;
    }
    // An exchange would cost a loop the promise that alone makes it parallel.
    if ((outer.promised && !dependences_.is_provably_parallel(outer, scope)) ||
        (inner.promised && !parallel))
      return;
    context_->applied(stmt.location, fmt::format("{} are exchanged, {}", pair,
                                                 gains_threads ? "so that the outer one is parallel"
                                                               : "to follow the layout"));
    region_->assumptions.add(verdict.assumptions);
    add_note(*candidate.as<Loop>(), "loops reordered");
    stmt = std::move(candidate);
  }

 private:
  Region* region_;
  Context* context_;
  Dependences dependences_;
};

void run_interchange_loops(Region& region, Context& context) {
  Interchanger interchanger(region, context);
  outermost_first(region.body, nullptr, [&](Block& block, const Scope& scope) {
    for (Stmt& stmt : block)
      if (stmt.as<Loop>()) interchanger.run(stmt, scope);
  });
}

const bool interchange_loops_added =
    add_pass({"MapInterchange",
              "Moves parallel loops outward, and orders loops by the layout",
              Stage::Oir,
              {},
              run_interchange_loops,
              false,
              any_platform()});

}  // namespace
}  // namespace stencilcc::passes
