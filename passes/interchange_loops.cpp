// Exchanges a loop with the one that is its body.
//
//   for (k ...)  sequential           for (j ...)
//     for (j ...)  parallel     =>      for (k ...)
//
// Legal when no iteration conflicts with one that is later in the outer loop and earlier in the
// inner. A parallel loop is moved out of a sequential one, which turns level-by-level sweeps into
// columns. Two loops of one kind are put in the order of the fields' layout.

#include <fmt/format.h>

#include <algorithm>

#include "ir/walk.h"
#include "passes/pass.h"
#include "passes/shared/loops.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// The nest with its loops exchanged. Cheap definitions between the two move into the body.
std::optional<Stmt> exchanged(const Region& region, const Model& model, const Stmt& stmt) {
  const Loop& outer = *stmt.as<Loop>();
  const Loop* inner = outer.body.empty() ? nullptr : outer.body.back().as<Loop>();
  if (!inner || !has_plain_header(model, outer) || !has_plain_header(model, *inner) ||
      header_mentions(*inner, outer.counter) || is_short(*inner) || is_short(outer))
    return std::nullopt;
  Block body(outer.body.begin(), outer.body.end() - 1);
  const std::set<SymbolId> changed = assigned(inner->body);
  for (const Stmt& definition : body) {
    const auto* declare = definition.as<Declare>();
    if (!declare || !declare->value || region[declare->symbol].is_field() ||
        changed.contains(declare->symbol) ||
        any(*declare->value, [](const Expr& node) { return node->op == Op::Call; }))
      return std::nullopt;
  }
  std::ranges::copy(inner->body, std::back_inserter(body));
  const Stmt now_inner = {
      Loop{outer.counter, outer.first, outer.bound, outer.step, std::move(body)}, stmt.location,
      outer.body.back().comment};
  Loop now_outer{inner->counter, inner->first, inner->bound, inner->step, {now_inner}};
  for (const Loop* loop : {&outer, inner}) {
    std::ranges::copy(loop->merged, std::back_inserter(now_outer.merged));
    for (const std::string& note : loop->notes) add_note(now_outer, note);
  }
  return Stmt{std::move(now_outer), stmt.location, stmt.comment};
}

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
    auto candidate = exchanged(*region_, dependences_.model(), stmt);
    if (!candidate) return;
    const Loop& outer = *stmt.as<Loop>();
    const Loop& inner = *outer.body.back().as<Loop>();
    const Scope between = inside(scope, stmt);
    const std::vector<Access> all = accesses(*region_, inner.body, inside(between, header(inner)));
    const bool layout = votes_for_exchange(all, outer.counter, inner.counter) > 0;
    const bool was_parallel = static_cast<bool>(dependences_.is_parallel(outer, scope));
    if (was_parallel && !layout) return;
    const Verdict parallel = dependences_.is_provably_parallel(*candidate->as<Loop>(), scope);
    const bool gains_threads = parallel && !was_parallel && constant_value(inner.step) >= -1;
    if (!gains_threads && !(layout && was_parallel == static_cast<bool>(parallel))) return;

    const std::string pair = fmt::format("the {} and {} loops", (*region_)[outer.counter].name,
                                         (*region_)[inner.counter].name);
    const Verdict verdict = may_exchange(outer, all, scope, between);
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
    add_note(*candidate->as<Loop>(), "loops reordered");
    stmt = std::move(*candidate);
  }

 private:
  Verdict may_exchange(const Loop& outer, const std::vector<Access>& all, const Scope& scope,
                       const Scope& between) {
    const Header inner = header(*outer.body.back().as<Loop>());
    const Order later = {header(outer), header(outer), Order::Is::Later};
    const std::span<const Stmt> definitions(outer.body.begin(), outer.body.end() - 1);
    const std::vector<Access> moved = accesses(*region_, definitions, between);
    Verdict verdict =
        dependences_.no_conflict(all, all, scope, {later, {inner, inner, Order::Is::Earlier}});
    return verdict &= dependences_.no_conflict(moved, all, scope, {});
  }

  Region* region_;
  Context* context_;
  Dependences dependences_;
};

void run(Region& region, Context& context) {
  Interchanger interchanger(region, context);
  outermost_first(region.body, nullptr, [&](Block& block, const Scope& scope) {
    for (Stmt& stmt : block)
      if (stmt.as<Loop>()) interchanger.run(stmt, scope);
  });
}

const bool registered = add_pass({"MapInterchange",
                                  "Moves parallel loops outward, and orders loops by the layout",
                                  Stage::Oir,
                                  {},
                                  run,
                                  false,
                                  any_platform()});

}  // namespace
}  // namespace stencilcc::passes
