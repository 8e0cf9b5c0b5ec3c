// Runs neighbouring iterations of a parallel loop in the lanes of explicit vectors, where a
// compiler would leave its body scalar: it holds recurrences, loops of uncertain length, local
// arrays or calls.
//
//   for (i ...) {                      for (i ...)  in_lanes  {
//     double t = a[i];                   ...the same body, of which each statement runs for
//     while (t > 1) t = log(t);   =>     all the lanes that come to it
//     b[i] = t;                        }
//   }
//
// Legal when the loop is parallel, and its body only computes (ir/analysis/lanes.h). Of the loops
// within one another, it takes those that make the whole nest cheapest.
#include <fmt/format.h>

#include "ir/analysis/lanes.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/cpu/lane_cost.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/hold_components.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
namespace {

using namespace ir;

class LaneChooser {
 public:
  LaneChooser(Region& region, Context& context)
      : region_(&region), context_(&context), dependences_(region) {}

  void run() {
    for (Choice& choice : best(region_->body, nullptr).choices) {
      Loop& loop = *choice.stmt->as<Loop>();
      loop.body = std::move(choice.body);
      loop.schedule.in_lanes = true;
      region_->assumptions.add(choice.assumptions);
      context_->applied(choice.stmt->location,
                        fmt::format("the {} loop runs in the lanes of explicit vectors",
                                    (*region_)[loop.counter].name));
    }
  }

 private:
  struct Choice {
    Stmt* stmt = nullptr;
    Block body;
    Assumptions assumptions;
  };

  struct Plan {
    double cost = 0;
    std::vector<Choice> choices;
  };

  Plan best(Block& block, const Scope& scope) {
    Plan all;
    for (Stmt& stmt : block) {
      Plan own = best(stmt, scope);
      all.cost += own.cost;
      std::ranges::move(own.choices, std::back_inserter(all.choices));
    }
    return all;
  }

  Plan best(Stmt& stmt, const Scope& scope) {
    Plan plan;
    const auto inner = blocks(stmt);
    for (std::size_t n = 0; n < inner.size() && !stmt.as<Call>(); ++n) {
      Plan part = best(*inner[n], inside(scope, stmt, n));
      plan.cost += part.cost / double(inner.size());
      std::ranges::move(part.choices, std::back_inserter(plan.choices));
    }
    plan.cost += scalar_cost(stmt);
    if (stmt.as<While>()) plan.cost *= typical_rounds;
    if (!stmt.as<Loop>()) return plan;
    improve(stmt, scope, plan);
    plan.cost *= typical_trips(*stmt.as<Loop>());
    return plan;
  }

  // Whether it is long enough to fill vectors, and nobody has chosen for it.
  bool is_open(const Loop& loop, const Scope& scope) {
    constexpr std::int64_t few = 8;
    const Expr is_long = binary(Op::Greater, trip_count(header(loop)), integer(few));
    return typical_trips(loop) > few && constant_value(loop.step) == 1 && !loop.schedule.simd &&
           loop.schedule.kind.empty() && loop.schedule.collapse == 1 && !loop.schedule.line_copy &&
           has_signed_header(*region_, loop) &&
           (*region_)[loop.counter].wish == ScheduleRequest() &&
           !dependences_.model().proves(scope, negation(is_long));
  }

  // `plan` is for one iteration.
  void improve(Stmt& stmt, const Scope& scope, Plan& plan) {
    constexpr double by_compiler = 4;
    const Loop& loop = *stmt.as<Loop>();
    if (suits_vectors(*region_, loop) && !has_scalar_call(*region_, loop.body)) {
      if (dependences_.is_parallel(loop, scope)) plan.cost /= by_compiler;
      return;
    }
    // A compiler makes what it can of short loops, which the costs do not show.
    const double least_gain = double(context_->option("least_gain")) / 100;
    const double needed = has_loop(loop.body) ? least_gain : (1 + least_gain) / 2;
    if (plan.cost == 0 || !is_open(loop, scope) || !Lanes(*region_, loop).verdict()) return;
    Verdict verdict = dependences_.is_parallel(loop, scope);
    if (!verdict) return;
    Loop candidate = loop;
    hold_components(*region_, dependences_, candidate.body, inside(scope, stmt),
                    verdict.assumptions);
    const double cost = cost_in_lanes(*region_, candidate);
    if (cost * needed <= plan.cost && Lanes(*region_, candidate).verdict())
      plan = {cost, {{&stmt, std::move(candidate.body), verdict.assumptions}}};
  }

  Region* region_;
  Context* context_;
  Dependences dependences_;
};

const bool vectorize_lanes_added =
    add_pass({"VectorizeLanes",
              "Runs independent points, columns or lines in explicit vectors, under masks",
              Stage::Oir,
              {{"least_gain",
                160,
                0,
                100000,
                "The speed, in percent of that without them, that lanes must promise",
                {110, 250}}},
              [](Region& region, Context& context) { LaneChooser(region, context).run(); },
              true});

}  // namespace
}  // namespace stencilcc::passes
