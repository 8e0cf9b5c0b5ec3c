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

#include <algorithm>

#include "ir/analysis/lanes.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/cpu/lane_cost.h"
#include "passes/cpu/share_loads.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/hold_components.h"
#include "passes/rewrites/invariants.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/windows.h"

namespace stencilcc::passes {
namespace {

using namespace ir;

class LaneChooser {
 public:
  LaneChooser(Region& region, Context& context)
      : region_(&region), context_(&context), dependences_(region) {}

  void run() {
    visit(region_->body, [&](const Stmt& stmt) {
      const Loop* loop = stmt.as<Loop>();
      for (int more = loop ? loop->schedule.collapse - 1 : 0; more > 0;
           --more, loop = only_inner_loop(*loop))
        collapsed_.insert(loop->counter);
    });
    Plan plan = best(region_->body, nullptr);
    for (const Choice& choice : plan.choices)
      visit(*choice.stmt, [&](const Stmt& stmt) { refusals_.erase(&stmt); });
    visit(region_->body, [&](const Stmt& stmt) {
      if (const auto reason = refusals_.find(&stmt); reason != refusals_.end())
        context_->refused(stmt.location,
                          fmt::format("no lanes for the {} loop: {}",
                                      (*region_)[stmt.as<Loop>()->counter].name, reason->second));
    });
    for (Choice& choice : plan.choices) {
      Loop& loop = *choice.stmt->as<Loop>();
      loop = std::move(choice.loop);
      loop.schedule.in_lanes = true;
      region_->assumptions.add(choice.assumptions);
      context_->applied(choice.stmt->location,
                        fmt::format("the {} loop runs in the lanes of explicit vectors",
                                    (*region_)[loop.counter].name));
    }
  }

 private:
  static constexpr double few = 8;

  struct Choice {
    Stmt* stmt = nullptr;
    Loop loop;
    Assumptions assumptions;
  };

  struct Plan {
    double cost = 0;
    bool has_vectors = false;
    bool has_scalar_loop = false;  // A long one.
    std::vector<Choice> choices;

    void add(Plan part, double share) {
      cost += share * part.cost;
      has_vectors = has_vectors || part.has_vectors;
      has_scalar_loop = has_scalar_loop || part.has_scalar_loop;
      std::ranges::move(part.choices, std::back_inserter(choices));
    }
  };

  Plan best(Block& block, const Scope& scope) {
    Plan all;
    for (Stmt& stmt : block) all.add(best(stmt, scope), 1);
    return all;
  }

  Plan best(Stmt& stmt, const Scope& scope) {
    Plan plan;
    const auto inner = blocks(stmt);
    for (std::size_t n = 0; n < inner.size() && !stmt.as<Call>(); ++n)
      plan.add(best(*inner[n], inside(scope, stmt, n)), 1 / double(inner.size()));
    plan.cost += scalar_cost(stmt);
    if (stmt.as<While>()) plan.cost *= typical_rounds, plan.has_scalar_loop = true;
    if (!stmt.as<Loop>()) return plan;
    const double trips = typical_trips(dependences_.model(), *stmt.as<Loop>(), scope);
    if (trips > few) improve(stmt, scope, plan);
    plan.has_scalar_loop = plan.has_scalar_loop || (trips > few && !plan.has_vectors);
    plan.cost *= trips;
    return plan;
  }

  // Whether nobody has chosen for it.
  bool is_open(const Loop& loop) {
    bool holds_vectors = false;
    visit(loop.body, [&](const Stmt& stmt) {
      holds_vectors |= stmt.as<Loop>() && stmt.as<Loop>()->schedule.simd;
    });
    const std::int64_t step = constant_value(loop.step).value_or(0);
    const Model& model = dependences_.model();
    const bool can_count_by_one = step > 1 && !has_loop(loop.body) &&
                                  model.is_positional(loop.first) &&
                                  model.is_positional(loop.bound);
    return !holds_vectors && (step == 1 || can_count_by_one) && !loop.schedule.simd &&
           loop.schedule.kind.empty() && !collapsed_.contains(loop.counter) &&
           !loop.schedule.line_copy && has_signed_header(*region_, loop) &&
           (*region_)[loop.counter].wish == ScheduleRequest();
  }

  // As a loop that steps from cell to cell through a flat array of their components.
  Loop counting_by_one(Loop loop) {
    if (constant_value(loop.step) == 1) return loop;
    const Polynomial number = add_counter(*region_, (*region_)[loop.counter].name + "_number");
    const Polynomial value = Polynomial(loop.first) + number * Polynomial(loop.step);
    substitute_counters(loop.body, {{loop.counter, value.expr(wide_type())}});
    loop.bound = trip_count(header(loop));
    loop.counter = *number.as_symbol();
    loop.first = integer(0);
    loop.step = integer(1);
    return loop;
  }

  // A compiler would load such an element once, but not under a mask.
  void hoist_from_short_loops(Block& lane, const Scope& around) {
    const Model& model = dependences_.model();
    innermost_first(lane, around, [&](Block& block, const Scope& scope) {
      for (std::size_t n = 0; n < block.size(); ++n) {
        Loop* loop = block[n].as<Loop>();
        if (!loop || !is_short(*loop) || constant_value(trip_count(header(*loop))) < 2 ||
            has_effects(loop->body) || has_call(loop->body))
          continue;
        const Scope body = inside(scope, block[n]);
        const std::set<SymbolId> stored = assigned(loop->body);
        std::set<Expr> elements;
        for (const Access& read : accesses(*region_, loop->body, body))
          if (!read.index.empty() && (*region_)[read.symbol].role == Role::External &&
              is_invariant_load(model, *loop, body, read) &&
              std::ranges::all_of(
                  stored, [&](SymbolId id) { return are_known_apart(*region_, id, read.symbol); }))
            elements.insert(region_->read(read.symbol, read.index));
        Block loads;
        for (const Expr& element : elements)
          loads.push_back({hold(*region_, *loop, element), block[n].location});
        block.insert(block.begin() + std::ptrdiff_t(n), loads.begin(), loads.end());
        n += loads.size();
      }
    });
  }

  // `plan` is for one iteration.
  void improve(Stmt& stmt, const Scope& scope, Plan& plan) {
    constexpr double by_compiler = 4;
    const Loop& loop = *stmt.as<Loop>();
    if (suits_vectors(*region_, loop) && !has_scalar_call(*region_, loop.body) &&
        !has_stubborn_branch(dependences_.model(), loop)) {
      if (dependences_.is_parallel(loop, scope) || !meets_itself(dependences_, loop, scope))
        plan = {plan.cost / by_compiler, true};
      return;
    }
    // Lanes around vectors would have to gather what those load at once.
    if (plan.has_vectors && !plan.has_scalar_loop) return;
    // A compiler makes what it can of short loops, which the costs do not show.
    const double least_gain = double(context_->option("least_gain")) / 100;
    const double needed = has_loop(loop.body) ? least_gain : (1 + least_gain) / 2;
    if (plan.cost == 0 || !is_open(loop)) return;
    Verdict verdict = dependences_.is_parallel(loop, scope);
    if (!verdict) return;
    Loop candidate = counting_by_one(loop);
    const Scope body = inside(scope, header(candidate));
    hold_components(*region_, dependences_, candidate.body, body, verdict.assumptions);
    hoist_from_short_loops(candidate.body, body);
    if (!has_loop(candidate.body))
      innermost_first(candidate.body, body,
                      [&](Block& block, const Scope&) { share_loads(*region_, block); });
    verdict &= Lanes(*region_, candidate).verdict();
    const double gain =
        verdict ? plan.cost / cost_in_lanes(dependences_.model(), candidate, scope) : 0;
    if (verdict && gain >= needed)
      plan = {plan.cost / gain, true, false, {{&stmt, std::move(candidate), verdict.assumptions}}};
    else if (!plan.has_vectors)
      refusals_[&stmt] =
          verdict.refusal.value_or(fmt::format("they would only run {:.1f} times as fast", gain));
  }

  Region* region_;
  Context* context_;
  Dependences dependences_;
  std::set<SymbolId> collapsed_;  // The loops that OpenMP needs to hold nothing but the next.
  std::map<const Stmt*, std::string> refusals_;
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
