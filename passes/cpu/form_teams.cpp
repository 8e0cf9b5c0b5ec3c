// Starts one team for neighbouring nests, or for a whole time loop, and places its barriers.
//
//   for (t ...) {                        team {
//     for (j ...)  threads  b = f(a);      for (t ...) {
//     for (j ...)  threads  c = g(a);        for (j ...)  threads  b = f(a);
//     a[0] = b[1] + c[1];           =>       for (j ...)  threads  c = g(a);
//   }                                        barrier;
//                                            leader { a[0] = b[1] + c[1]; }
//                                            barrier;
//                                        } }
//
// Every thread follows the loops and conditions around the nests, and keeps a copy of the scalars
// that are declared there. The leader runs what else stores to shared memory. A barrier stands
// before a statement that may conflict with anything done since the last one. The entry checks are
// already built, so two symbols are apart only if those checks, or the language, say so.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ir/analysis/dependence.h"
#include "ir/walk.h"
#include "passes/cpu/fences.h"
#include "passes/cpu/form_teams.h"
#include "passes/normalize/steps.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

bool is_shared_out(const Stmt& stmt) {
  return stmt.as<Loop>() && stmt.as<Loop>()->schedule.threads;
}
bool holds_threads(const Stmt& stmt) { return has_threads({&stmt, 1}); }
// A loop or a condition around loops that are shared out.
bool is_control(const Stmt& stmt) { return holds_threads(stmt) && !is_shared_out(stmt); }

bool declares_array(const Region& region, const Stmt& stmt) {
  return stmt.as<Declare>() && region[stmt.as<Declare>()->symbol].is_field();
}

void add(Uses& all, const Uses& more) {
  all.read.insert(more.read.begin(), more.read.end());
  all.written.insert(more.written.begin(), more.written.end());
}

// What has been done to shared memory since the last barrier.
struct Pending {
  Uses by_all;
  Uses by_leader;
};

// A nest makes a team worth starting if it is reached, and has work enough.
struct Reason {
  Expr reached = boolean(true);
  // The nest's `worthwhile`, which is mostly a call on its points and its cost for each.
  std::optional<Expr> work;

  [[nodiscard]] bool always_holds() const { return !work && reached == boolean(true); }
  // The points, less what a halo takes away.
  [[nodiscard]] Polynomial domain() const {
    const Polynomial points = work ? Polynomial((*work)->operands.at(0)) : 0;
    Polynomial leading;
    for (const auto& [monomial, factor] : points.terms())
      if (monomial.size() == points.degree())
        leading = leading + Polynomial::term(monomial, factor);
    return leading;
  }
  [[nodiscard]] std::int64_t cost() const {
    return work ? constant_value((*work)->operands.at(1)).value_or(0) : 0;
  }
};
using Reasons = std::vector<Reason>;

// Of the nests over one domain, the dearest speaks for all.
std::optional<Expr> condition_for(const Reasons& reasons) {
  if (std::ranges::any_of(reasons, &Reason::always_holds)) return std::nullopt;
  Reasons dearest;
  for (const Reason& reason : reasons) {
    const auto alike = std::ranges::find_if(dearest, [&](const Reason& other) {
      return other.reached == reason.reached && other.domain() == reason.domain();
    });
    if (alike == dearest.end())
      dearest.push_back(reason);
    else if (reason.cost() > alike->cost())
      *alike = reason;
  }
  Expr result = boolean(false);
  for (const auto& [reached, work] : dearest)
    result = either(result, both(reached, work.value_or(boolean(true))));
  return result;
}

// Builds one team.
class Former {
 public:
  Former(const Region& region, const Model& model, const std::set<SymbolId>& swapped)
      : region_(&region), model_(&model), swapped_(&swapped) {}

  // Takes the next statement, and notes the scalars that it declares. Nothing if a team cannot run
  // it. One that is `alone` has the team to itself.
  std::optional<Reasons> admit(const Stmt& stmt, bool alone) {
    bool suits = true;
    visit(stmt, [&](const Stmt& part) {
      // The other threads would run on past an assertion that fails. Only the calling thread may
      // use MPI, and a plug-in's loop is not written for a whole team to come to.
      const auto* loop = part.as<Loop>();
      suits = suits && !part.as<Assert>() && !communicates(part) &&
              !(loop && !loop->schedule.kind.empty() && holds_threads(part));
    });
    return suits ? reasons_for(stmt, alone) : std::nullopt;
  }

  Block build(Block stmts, const Reasons& reasons) {
    const Location location = stmts[0].location;
    Pending pending;
    Team team{condition_for(reasons), with_barriers(std::move(stmts), pending)};
    arrays_.push_back({std::move(team), location});
    return std::move(arrays_);
  }

  int nests = 0;
  int barriers = 0;

 private:
  std::optional<Reasons> reasons_for(const Stmt& stmt, bool alone) {
    if (is_control(stmt)) return reasons_inside(stmt, alone);
    if (const auto* declare = stmt.as<Declare>()) {
      const Symbol& symbol = (*region_)[declare->symbol];
      if (symbol.alias_of || swapped_->contains(declare->symbol)) return std::nullopt;
      if (!symbol.is_field()) private_.insert(declare->symbol);
      return Reasons();
    }
    if (is_shared_out(stmt)) {
      const std::optional<Expr>& work = stmt.as<Loop>()->schedule.worthwhile;
      if (sets_private(stmt) || (work && !model_->is_stable(*work))) return std::nullopt;
      return Reasons{{.work = work}};
    }
    return !sets_private(stmt) || suits_each_thread(stmt) ? std::optional(Reasons()) : std::nullopt;
  }

  // What sets a thread's own copy is run by each. So it can store to nothing that they share, and
  // should not go through a whole field.
  [[nodiscard]] bool suits_each_thread(const Stmt& stmt) const {
    bool has_array = false;
    visit(stmt, [&](const Stmt& part) { has_array |= declares_array(*region_, part); });
    const Uses shared = shared_uses(stmt);
    const auto is_large = [&](SymbolId id) {
      return (*region_)[id].is_field() && (*region_)[id].storage != Storage::Stack;
    };
    return !has_array && shared.written.empty() &&
           !(has_loop({&stmt, 1}) && std::ranges::any_of(shared.read, is_large));
  }

  std::optional<Reasons> reasons_inside(const Stmt& control, bool alone) {
    const auto* branch = control.as<If>();
    Reasons all;
    for (const Block* body : blocks(control)) {
      Reasons own;
      for (const Stmt& stmt : *body) {
        const auto more = reasons_for(stmt, false);
        if (!more) return std::nullopt;
        std::ranges::copy(*more, std::back_inserter(own));
      }
      for (Reason& reason : own) {
        if (!branch) break;
        const Expr& condition = branch->condition;
        if (model_->is_stable(condition))
          reason.reached =
              both(body == &branch->then_body ? condition : negation(condition), reason.reached);
        else if (reason.always_holds())
          return std::nullopt;
      }
      std::ranges::copy(own, std::back_inserter(all));
    }
    // A team that another nest has called for would meet at each of this loop's small steps.
    if (!branch && !alone && !walks_tiles(control) &&
        std::ranges::none_of(all, &Reason::always_holds))
      return std::nullopt;
    return all;
  }

  // The steps of such a loop are as large as the run-time header can make them.
  [[nodiscard]] bool walks_tiles(const Stmt& control) const {
    const auto* loop = control.as<Loop>();
    return loop &&
           (loop->bound->intrinsic == Intrinsic::Rounds || reads_setting(*region_, loop->step));
  }

  [[nodiscard]] bool sets_private(const Stmt& stmt) const {
    return std::ranges::any_of(assigned({&stmt, 1}),
                               [&](SymbolId id) { return private_.contains(id); });
  }

  [[nodiscard]] Uses shared_among(const std::vector<Access>& all) const {
    Uses result;
    for (const Access& access : all)
      if (!private_.contains(access.symbol))
        (access.write ? result.written : result.read).insert(region_->owner(access.symbol));
    return result;
  }

  [[nodiscard]] Uses shared_uses(const Stmt& stmt) const {
    return shared_among(accesses(*region_, {&stmt, 1}, nullptr));
  }

  [[nodiscard]] Uses header_uses(const Stmt& control) const {
    Uses result;
    for (const Expr* expr : expressions(control))
      add(result, shared_among(reads(*region_, *expr, nullptr)));
    return result;
  }

  [[nodiscard]] bool may_meet(const std::set<SymbolId>& stored,
                              const std::set<SymbolId>& others) const {
    return std::ranges::any_of(stored, [&](SymbolId a) {
      return !std::ranges::all_of(others,
                                  [&](SymbolId b) { return are_known_apart(*region_, a, b); });
    });
  }

  [[nodiscard]] bool conflict(const Uses& a, const Uses& b) const {
    return may_meet(a.written, b.written) || may_meet(a.written, b.read) ||
           may_meet(b.written, a.read);
  }

  void wait_for(const Uses& next, bool by_leader, Pending& pending, Block& result) {
    if (!conflict(pending.by_all, next) && (by_leader || !conflict(pending.by_leader, next)))
      return;
    result.push_back({Barrier{}});
    pending = {};
    ++barriers;
  }

  Block with_barriers(Block stmts, Pending& pending) {
    Block result;
    for (Stmt& stmt : stmts) {
      if (declares_array(*region_, stmt)) {
        arrays_.push_back(std::move(stmt));
        continue;
      }
      if (is_control(stmt)) {
        add_control(std::move(stmt), pending, result);
        continue;
      }
      const Uses own = shared_uses(stmt);
      const bool by_leader = !is_shared_out(stmt) && !stmt.as<Declare>() && !sets_private(stmt);
      wait_for(own, by_leader, pending, result);
      add(by_leader ? pending.by_leader : pending.by_all, own);
      if (is_shared_out(stmt)) {
        stmt.as<Loop>()->schedule.worthwhile.reset();
        ++nests;
      }
      if (by_leader && (result.empty() || !result.back().as<Leader>()))
        result.push_back({Leader{}, stmt.location});
      (by_leader ? result.back().as<Leader>()->body : result).push_back(std::move(stmt));
    }
    return result;
  }

  void add_control(Stmt control, Pending& pending, Block& result) {
    const bool repeats = !control.as<If>();
    const Uses header = header_uses(control);
    // All that any iteration may touch, with the arrays that are declared inside.
    Uses whole = header;
    visit(control, [&](const Stmt& part) {
      if (!repeats || !is_control(part)) return;
      add(whole, header_uses(part));
      for (const Block* body : blocks(part))
        for (const Stmt& stmt : *body)
          if (!is_control(stmt)) add(whole, shared_uses(stmt));
    });
    wait_for(whole, false, pending, result);
    add(pending.by_all, header);

    const Pending before = pending;
    for (Block* body : blocks(control)) {
      Pending inner = before;
      *body = with_barriers(std::move(*body), inner);
      if (repeats) wait_for(whole, false, inner, *body);
      add(pending.by_all, inner.by_all);
      add(pending.by_leader, inner.by_leader);
    }
    result.push_back(std::move(control));
  }

  const Region* region_;
  const Model* model_;
  const std::set<SymbolId>* swapped_;
  std::set<SymbolId> private_;
  Block arrays_;  // Declared before the team, so that there is one of each.
};

class Finder {
 public:
  Finder(const Region& region, Context& context)
      : region_(&region), context_(&context), model_(region), swapped_(swapped(region.body)) {}

  void run(Block& block) {
    Block result;
    for (std::size_t begin = 0; begin < block.size();) {
      const std::size_t end = holds_threads(block[begin]) ? form(block, begin, result) : begin;
      if (end > begin) {
        begin = end;
        continue;
      }
      if (is_control(block[begin]))
        for (Block* body : blocks(block[begin])) run(*body);
      result.push_back(std::move(block[begin++]));
    }
    block = std::move(result);
  }

 private:
  // Moves as many statements as it can into a team. Returns the position of the first that is left.
  std::size_t form(Block& block, std::size_t begin, Block& result) {
    Former former(*region_, model_, swapped_);
    Reasons reasons;
    std::size_t end = begin;
    std::size_t reasons_used = 0;
    std::size_t last_use = begin;  // Of a scalar that the team would declare.
    for (std::size_t n = begin; n < block.size(); ++n) {
      const auto more = former.admit(block[n], false);
      if (!more) break;
      std::ranges::copy(*more, std::back_inserter(reasons));
      if (const auto* declare = block[n].as<Declare>();
          declare && !declares_array(*region_, block[n]))
        for (std::size_t later = block.size(); --later > std::max(n, last_use);)
          if (touches(block[later], declare->symbol)) last_use = later;
      if (!holds_threads(block[n]) || last_use > n) continue;
      end = n + 1;
      reasons_used = reasons.size();
    }
    reasons.resize(reasons_used);
    if (end <= begin + 1) {
      const bool is_time_loop = is_control(block[begin]) && !block[begin].as<If>();
      // Each thread is to come to the fence that follows the nest.
      const bool needs_team = is_time_loop || has_streaming_stores(block[begin]);
      const auto own = needs_team ? former.admit(block[begin], true) : std::nullopt;
      if (!own) return begin;
      reasons = *own;
      end = begin + 1;
    }
    const Location location = block[begin].location;
    const auto at = [&](std::size_t n) {
      return std::make_move_iterator(block.begin() + static_cast<std::ptrdiff_t>(n));
    };
    std::ranges::move(former.build({at(begin), at(end)}, reasons), std::back_inserter(result));
    context_->applied(location, fmt::format("one team runs {} nest{} from here, with {} barrier{}",
                                            former.nests, former.nests == 1 ? "" : "s",
                                            former.barriers, former.barriers == 1 ? "" : "s"));
    return end;
  }

  const Region* region_;
  Context* context_;
  Model model_;
  std::set<SymbolId> swapped_;
};

}  // namespace

void form_teams(Region& region, Context& context) { Finder(region, context).run(region.body); }

}  // namespace stencilcc::passes
