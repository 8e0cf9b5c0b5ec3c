// Settles what the user's promises of independence are good for.
//
// `map` is taken at its word, and is an error if the iterations certainly conflict. An OpenMP
// directive only settles what is unknown: what can be proved or checked on entry still is.
#include <algorithm>

#include "ir/analysis/dependence.h"
#include "ir/analysis/reductions.h"
#include "ir/walk.h"
#include "passes/normalize/entry_facts.h"
#include "passes/normalize/steps.h"

namespace stencilcc::passes {

using namespace ir;

namespace {

class PromiseSettler {
 public:
  PromiseSettler(Region& region, Context& context)
      : region_(&region), context_(&context), dependences_(region) {}

  void run() {
    outermost_first(region_->body, nullptr, [&](Block& block, const Scope& scope) {
      for (Stmt& stmt : block) {
        auto* loop = stmt.as<Loop>();
        if (loop && loop->directive != Directive::None)
          settle_directive(stmt, scope);
        else if (loop && loop->promised)
          check_map(stmt, scope);
      }
    });
    for (const auto& [condition, failure] : checks_) require_on_entry(*region_, condition, failure);
    if (trusts_a_scatter_) decline_on_one_thread();
  }

 private:
  // One thread runs the iterations in order, and a source may count on that where it has only one.
  void decline_on_one_thread() {
    region_->decline_if(call(Intrinsic::HasOneThread, bool_type(), {}));
    if (region_->threads) region_->decline_if(binary(Op::Equal, *region_->threads, integer(1)));
  }

  // It covers the user's fields, and cannot make a scalar or a work array private.
  void check_map(Stmt& stmt, const Scope& scope) {
    Loop& loop = *stmt.as<Loop>();
    std::vector<Access> shared;
    std::vector<Access> work;
    for (const Access& access : accesses(*region_, loop.body, inside(scope, stmt))) {
      const Symbol& symbol = (*region_)[access.symbol];
      if (symbol.is_field() || !reduction_of(*region_, loop.body, access.symbol))
        (symbol.is_field() && symbol.is_temporary() ? work : shared).push_back(access);
    }
    if (const auto conflict = dependences_.certain_conflict(loop, scope, shared))
      throw InputError(stmt.location,
                       "this loop is marked 'map', but its iterations conflict: " + *conflict);
    if (dependences_.certain_conflict(loop, scope, work)) loop.promised = false;
  }

  void settle_directive(Stmt& stmt, const Scope& scope) {
    Loop& loop = *stmt.as<Loop>();
    const std::optional<bool> is_needed = needs_directive(loop, scope);
    loop.promised = is_needed.value_or(false);
    if (!loop.promised) loop.directive = Directive::None;
    std::vector<Access> scalars = accesses(*region_, loop.body, inside(scope, stmt));
    std::erase_if(scalars, [&](const Access& access) {
      return (*region_)[access.symbol].is_field() ||
             reduction_of(*region_, loop.body, access.symbol);
    });
    if (is_needed && !dependences_.certain_conflict(loop, scope, scalars)) return;
    context_->refused(
        stmt.location,
        "the directive promises nothing, as iterations certainly depend on each other");
    context_->about(Topic::Conflict);
  }

  // Nothing if the iterations certainly conflict.
  std::optional<bool> needs_directive(Loop& loop, const Scope& scope) {
    loop.promised = true;
    std::map<SymbolId, std::vector<Access>> by_field;
    for (const Access& access : accesses(*region_, loop.body, inside(scope, header(loop))))
      if (is_promised(*region_, loop, access)) by_field[access.symbol].push_back(access);
    const std::vector<Order> later = {{header(loop), header(loop), Order::Is::Later}};
    Verdict checkable;
    bool is_needed = false;
    for (const auto& [field, own] : by_field) {
      if (const Verdict alone = dependences_.no_conflict(own, own, scope, later); alone) {
        checkable &= alone;
      } else {
        const std::optional<bool> is_avoidable = check_conflicts(loop, scope, own);
        if (is_avoidable == false ||
            (!is_avoidable && dependences_.certain_conflict(loop, scope, own)))
          return std::nullopt;
        is_needed = is_needed || !is_avoidable;
        trusts_a_scatter_ =
            trusts_a_scatter_ || (!is_avoidable && loop.directive == Directive::For);
      }
      for (const auto& [other, theirs] : by_field) {
        if (other == field) continue;
        const Verdict apart = dependences_.no_conflict(own, theirs, scope, later);
        if (apart) checkable &= apart;
        is_needed = is_needed || !apart;
      }
    }
    // The user's threads do not wait for a check in an earlier iteration either.
    is_needed = is_needed || (loop.directive == Directive::For && !exits(loop.body).empty() &&
                              !dependences_.is_provably_parallel(loop, scope));
    if (is_needed) region_->assumptions.add(checkable.assumptions);
    return is_needed;
  }

  // Whether ordinary calls are free of the field's conflicts, which is then checked on entry.
  // Nothing if that is unknown.
  std::optional<bool> check_conflicts(const Loop& loop, const Scope& scope,
                                      const std::vector<Access>& all) {
    constexpr std::size_t most_accesses = 32;
    Model& model = dependences_.model();
    const auto is_exact = [&](const Access& access) {
      return has_known_index(model, access) && model.is_exact(access.scope, scope);
    };
    if (all.size() > most_accesses || !std::ranges::all_of(all, is_exact) ||
        !dependences_.distinct_elements(all[0].symbol))
      return std::nullopt;
    Set faulty = Set::nothing();
    Set ordinary = Set::everything();
    for (const Access& first : all) {
      Scope unconditional = scope;
      for (const Header& inner : loops(first.scope, scope))
        unconditional = inside(unconditional, inner);
      if (first.write) ordinary = ordinary & at_full_size(model, unconditional);
      for (const Access& second : all)
        if ((first.write || second.write) &&
            !dependences_.no_conflict({first}, {second}, scope,
                                      {{header(loop), header(loop), Order::Is::Later}}))
          faulty = faulty | on_entry(dependences_.meetings(loop, scope, first, second));
    }
    if (ordinary.is_inhabited() && ordinary.implies(faulty)) return false;
    const auto condition = model.is_exact(scope) ? avoids(model, faulty, ordinary) : std::nullopt;
    if (!condition) return std::nullopt;
    // A branch in which they meet is the source's own way to run on one thread.
    const bool is_chosen = dependences_.certain_conflict(loop, scope, all).has_value();
    checks_.push_back({*condition, is_chosen ? ""
                                             : "the iterations of an OpenMP loop meet in " +
                                                   (*region_)[all[0].symbol].name});
    return true;
  }

  Region* region_;
  Context* context_;
  Dependences dependences_;
  std::vector<Check> checks_;
  bool trusts_a_scatter_ = false;
};

}  // namespace

void settle_promises(Region& region, Context& context) { PromiseSettler(region, context).run(); }

}  // namespace stencilcc::passes
