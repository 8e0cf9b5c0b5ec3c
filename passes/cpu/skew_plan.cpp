#include "passes/cpu/skew_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ir/analysis/cost.h"
#include "ir/analysis/extents.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/cpu/skew_reaches.h"
#include "passes/rewrites/fission.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

constexpr std::int64_t greatest_slope = 1024;

// The loops from a statement down to its deepest and dearest one.
std::vector<const Loop*> main_nest(const Block& block) {
  const auto weight = [](const std::vector<const Loop*>& nest) {
    return std::pair(nest.size(), nest.empty() ? 0 : cost(nest.back()->body));
  };
  std::vector<const Loop*> best;
  for (const Stmt& stmt : block) {
    for (const Block* inner : blocks(stmt)) {
      std::vector<const Loop*> nest = main_nest(*inner);
      if (const auto* loop = stmt.as<Loop>(); loop && !is_short(*loop))
        nest.insert(nest.begin(), loop);
      if (weight(nest) > weight(best)) best = std::move(nest);
    }
  }
  return best;
}

// The lesser or greater of two limits.
Expr outer_limit(Op op, const Expr& a, const Expr& b) {
  if (const auto ahead = constant_difference(a, b)) return (*ahead < 0) == (op == Op::Min) ? a : b;
  return binary(op, a, b);
}

class Planner {
 public:
  Planner(Region& region, Dependences& dependences, Scope scope, const SweepRequest& request)
      : region_(&region), dependences_(&dependences), scope_(std::move(scope)), plan_{request} {}

  SweepPlan run(const Block& step) {
    if (!exits(step).empty()) {
      refuse("it may end the program");
      return plan_;
    }
    plan_.step = unroll_short_loops(*region_, step);
    if (!take_out_work_arrays() || !find_changing_fields() || !find_axes(plan_.request.most_axes))
      return plan_;
    const auto has_several_places = [&](Stmt& stmt, const Scope& scope) {
      return std::ranges::any_of(plan_.axes, [&](const SweptAxis& axis) {
        const auto pieces = cut(stmt, scope, axis);
        return !pieces || pieces->size() > 1;
      });
    };
    distribute(*region_, *dependences_, plan_.step, scope_, has_several_places, plan_.verdict);
    for (Stmt& stmt : plan_.step)
      if (!add_statement(stmt)) return blocked_by(stmt);
    for (std::size_t n = 0; n < plan_.step.size(); ++n)
      if (plan_.lags[n] && !add_reaches(plan_.step[n], reaches_[n]))
        return blocked_by(plan_.step[n]);
    plan_.radius = survey_.radius();
    for (SweptAxis& axis : plan_.axes)
      if (axis.margin > 0) axis.margin += plan_.radius;
    find_lags();
    keep_fields_apart();
    keep_deferred_apart();
    honour_promises(step);
    measure();
    return plan_;
  }

 private:
  bool refuse(std::string reason) {
    plan_.verdict = Verdict::no(std::move(reason));
    return false;
  }

  SweepPlan blocked_by(const Stmt& stmt) {
    plan_.obstacle = stmt.location;
    return plan_;
  }

  std::optional<std::vector<Piece>> cut(Stmt& stmt, const Scope& scope, const SweptAxis& axis) {
    return pieces_of(dependences_->model(), stmt, scope, axis, plan_.request);
  }

  [[nodiscard]] const std::string& name(SymbolId id) const { return (*region_)[id].name; }

  bool take_out_work_arrays() {
    const auto is_array = [&](const Stmt& stmt) {
      return stmt.as<Declare>() && (*region_)[stmt.as<Declare>()->symbol].is_field();
    };
    for (const Stmt& stmt : plan_.step)
      if (is_array(stmt) && stmt.as<Declare>()->value)
        return refuse(
            fmt::format("{} is filled anew in each step", name(stmt.as<Declare>()->symbol)));
    Block rest;
    for (Stmt& stmt : plan_.step)
      (is_array(stmt) ? plan_.work_arrays : rest).push_back(std::move(stmt));
    plan_.step = std::move(rest);
    return true;
  }

  bool find_changing_fields() {
    Block prompt;
    std::ranges::partition_copy(plan_.step, std::back_inserter(deferred_),
                                std::back_inserter(prompt),
                                [&](const Stmt& stmt) { return plan_.request.defers(stmt); });
    all_ = plan_.request.shared_accesses(*region_, prompt, scope_);
    for (const Access& access : all_)
      if (access.write)
        ((*region_)[access.symbol].is_field() ? changing_ : plan_.carried).insert(access.symbol);
    for (const Stmt& stmt : plan_.step) {
      const auto* swap = stmt.as<Swap>();
      if (!swap) continue;
      plan_.carried.insert({swap->a, swap->b});
      const Symbol& a = (*region_)[swap->a];
      const Symbol& b = (*region_)[swap->b];
      if (!std::ranges::equal(a.axes, b.axes, {}, &Axis::stride, &Axis::stride))
        return refuse(fmt::format("{} and {} are swapped, but differ in shape", a.name, b.name));
    }
    return true;
  }

  // Fields that a swap joins are one to the analysis, whichever name they have in a step.
  [[nodiscard]] bool may_be_one(SymbolId a, SymbolId b) const {
    return a == b || (plan_.carried.contains(a) && plan_.carried.contains(b) &&
                      swap_group(*region_, a).contains(b));
  }

  // A counter that moves along the axis in one field does so in all.
  std::map<SymbolId, std::size_t> follow(SymbolId counter) const {
    std::set<SymbolId> counters = {counter};
    std::map<SymbolId, std::size_t> of_field;
    for (std::size_t known = 0; std::exchange(known, counters.size()) != counters.size();) {
      for (const Access& access : all_) {
        if (!changing_.contains(access.symbol) || access.index.empty()) continue;
        for (const Header& loop : loops(access.scope, scope_)) {
          const auto axis = last_axis_with(access, loop.counter);
          if (axis && counters.contains(loop.counter))
            for (const SymbolId id : changing_)
              if (may_be_one(id, access.symbol)) of_field.try_emplace(id, *axis);
        }
      }
      for (const Access& access : all_)
        if (of_field.contains(access.symbol) && !access.index.empty())
          for (const Header& loop : loops(access.scope, scope_))
            if (mentions(access.index[of_field.at(access.symbol)], loop.counter))
              counters.insert(loop.counter);
    }
    return of_field;
  }

  bool find_axes(std::size_t count) {
    const std::vector<const Loop*> nest = main_nest(plan_.step);
    if (nest.size() < count) return refuse("it holds too few loops");
    plan_.points = integer(1, wide_type());
    for (std::size_t n = count; n < nest.size(); ++n) {
      constexpr std::int64_t guess = 16;
      const Expr trips = trip_count(header(*nest[n]));
      const Expr factor = dependences_->model().is_stable(trips) ? trips : integer(guess);
      plan_.points =
          n == count ? convert(factor, wide_type()) : binary(Op::Multiply, plan_.points, factor);
    }
    for (std::size_t n = 0; n < count; ++n) {
      const Loop& loop = *nest[n];
      plan_.axes.push_back(
          {name(loop.counter), follow(loop.counter), {}, runs_backward(loop.step)});
      for (const SymbolId id : changing_)
        if (!plan_.axes.back().of_field.contains(id))
          return refuse(fmt::format("{} does not extend along {}", name(id), name(loop.counter)));
      plan_.axes.back().origins =
          origins_along(dependences_->model(), plan_.axes.back(), changing_, all_,
                        [&](SymbolId a, SymbolId b) { return may_be_one(a, b); });
    }
    limits_.resize(count);
    return true;
  }

  bool add_statement(Stmt& stmt) {
    const bool is_sweep = !stmt.as<Swap>() && std::ranges::any_of(changing_, [&](SymbolId id) {
      return touches(stmt, id);
    });
    plan_.lags.push_back(is_sweep ? std::optional(0) : std::nullopt);
    reaches_.emplace_back();
    if (plan_.request.defers(stmt))
      return !is_sweep ||
             refuse(fmt::format("line {} reads both a field and a reduction", stmt.location.line));
    if (!is_sweep)
      return !has_loop({&stmt, 1}) ||
             refuse(fmt::format("the loop at line {} would be repeated", stmt.location.line));
    for (std::size_t n = 0; n < plan_.axes.size(); ++n) {
      const auto pieces = cut(stmt, scope_, plan_.axes[n]);
      if (!pieces ||
          !std::ranges::all_of(*pieces, [&](const Piece& p) { return add_limits(p, n); }))
        return refuse(fmt::format("line {} reaches across all of {}, or sets a shared scalar",
                                  stmt.location.line, plan_.axes[n].name));
    }
    return true;
  }

  bool add_reaches(Stmt& sweep, std::vector<Reaches>& by_axis) {
    for (SweptAxis& axis : plan_.axes) {
      const std::vector<Piece> pieces = cut(sweep, scope_, axis).value();
      const std::optional<Reaches> reaches = survey_.reaches_of(pieces, axis);
      if (!reaches)
        return refuse(
            fmt::format("line {} reaches across all of {}", sweep.location.line, axis.name));
      if (!can_run_in_parts(sweep, pieces, *reaches, axis))
        return refuse(fmt::format("the nest at line {} depends on itself along {}",
                                  sweep.location.line, axis.name));
      by_axis.push_back(*reaches);
    }
    return true;
  }

  bool add_limits(const Piece& piece, std::size_t n) {
    SweptAxis& axis = plan_.axes[n];
    const auto range =
        dependences_->model().range(piece.is_loop ? inside(piece.scope, *piece.stmt) : piece.scope,
                                    piece.index(*region_) * (axis.backward ? -1 : 1));
    if (!range) return false;
    const auto widen = [](std::vector<Expr>& limits, Op op, const Expr& limit) {
      const auto like = std::ranges::find_if(
          limits, [&](const Expr& known) { return constant_difference(known, limit).has_value(); });
      if (like == limits.end())
        limits.push_back(limit);
      else
        *like = outer_limit(op, *like, limit);
      Expr result = limits[0];
      for (const Expr& other : limits) result = outer_limit(op, result, other);
      return result;
    };
    axis.first = widen(limits_[n].first, Op::Min, Polynomial(range->first).expr(wide_type()));
    axis.bound = widen(limits_[n].second, Op::Max, (Polynomial(range->last) + 1).expr(wide_type()));
    return true;
  }

  bool can_run_in_parts(Stmt& sweep, const std::vector<Piece>& pieces, const Reaches& reaches,
                        const SweptAxis& axis) {
    // The two ends of an axis run one after the other.
    const auto stores_across = [](const auto& entry) {
      return entry.second.wraps && !entry.second.written.empty();
    };
    if ((pieces.size() > 1 || (pieces.size() == 1 && pieces[0].is_loop)) &&
        std::ranges::any_of(reaches, stores_across))
      return false;
    if (std::ranges::all_of(reaches, [](const auto& entry) {
          return distance(entry.second, entry.second).value_or(0) == 0;
        }))
      return true;
    if (pieces.size() > 1) return false;
    if (!pieces[0].is_loop && pieces[0].stmt == &sweep) return true;
    // Only the loops around the piece, and its own, can lead from one position to another.
    Scope scope = scope_;
    for (Stmt* stmt = &sweep;;) {
      const bool is_piece = stmt == pieces[0].stmt;
      if (const auto* loop = stmt->as<Loop>(); loop && (!is_piece || pieces[0].is_loop)) {
        if (is_piece && plan_.request.within == Within::InOrder)
          return runs_backward(loop->step) == axis.backward;
        const Verdict parallel = dependences_->is_parallel(*loop, scope);
        if (!parallel) return false;
        plan_.verdict &= parallel;
      }
      if (is_piece) return true;
      Block& inner = *blocks(*stmt)[0];
      scope = inside(scope, *stmt);
      const auto next = std::ranges::find_if(inner, [&](const Stmt& child) {
        bool holds = false;
        visit(child, [&](const Stmt& part) { holds = holds || &part == pieces[0].stmt; });
        return holds;
      });
      if (next == inner.end()) return false;
      stmt = &*next;
    }
  }

  // What statement q must lag behind an earlier run of statement p, given which fields are one.
  template <class AreOne>
  std::optional<std::int64_t> need(std::size_t p, std::size_t q, const AreOne& are_one) const {
    std::optional<std::int64_t> most;
    if (!plan_.lags[p] || !plan_.lags[q]) return most;
    for (std::size_t axis = 0; axis < plan_.axes.size(); ++axis)
      for (const auto& [a, one] : reaches_[p][axis])
        for (const auto& [b, other] : reaches_[q][axis])
          if (are_one(a, b)) most = std::max(most, distance(one, other));
    return most;
  }

  void find_lags() {
    std::map<std::pair<SymbolId, SymbolId>, bool> joined;
    const auto are_one = [&](SymbolId a, SymbolId b) {
      const auto [entry, is_new] = joined.try_emplace({a, b});
      if (is_new) entry->second = may_be_one(a, b);
      return entry->second;
    };
    auto& lags = plan_.lags;
    for (std::size_t q = 0; q < lags.size(); ++q)
      for (std::size_t p = 0; p < q; ++p)
        if (lags[p] && lags[q])
          lags[q] = std::max(*lags[q], *lags[p] + need(p, q, are_one).value_or(0));
    for (std::size_t q = 0; q < lags.size(); ++q)
      for (std::size_t p = 0; p < lags.size(); ++p)
        if (lags[p] && lags[q])
          plan_.slope =
              std::max(plan_.slope, *lags[p] + need(p, q, are_one).value_or(0) - *lags[q]);
    if (std::max(plan_.slope, plan_.radius) > greatest_slope) refuse("its sweeps reach too far");
  }

  // Whether the lags would also do if the two names stood for one array.
  [[nodiscard]] bool may_be_the_same(SymbolId a, SymbolId b) const {
    const Symbol& one = (*region_)[a];
    const Symbol& other = (*region_)[b];
    if (!survey_.follows(b, a) || one.type != other.type || one.axes.size() != other.axes.size() ||
        one.path != other.path)
      return false;
    const auto are_one = [&](SymbolId x, SymbolId y) {
      return (x == a && y == b) || (x == b && y == a);
    };
    const auto& lags = plan_.lags;
    for (std::size_t q = 0; q < lags.size(); ++q) {
      for (std::size_t p = 0; p < lags.size(); ++p) {
        const auto lag = need(p, q, are_one);
        if (lag && *lag > (p == q ? 0 : *lags[q] - *lags[p] + (p < q ? 0 : plan_.slope)))
          return false;
      }
    }
    return true;
  }

  void keep_fields_apart() {
    std::set<SymbolId> used;
    for (const Access& access : all_) used.insert(access.symbol);
    // What is read outside the pieces is read at no position.
    for (const Stmt& stmt : plan_.step) note_reads_outside_pieces(stmt);
    std::set<SymbolId> written = changing_;
    written.insert(plan_.carried.begin(), plan_.carried.end());
    for (const SymbolId a : written)
      for (const SymbolId b : used)
        if (a != b)
          plan_.verdict &= dependences_->separate(
              a, b, may_be_the_same(a, b) ? Separation::ApartOrSame : Separation::Apart);
    for (const SymbolId id : changing_) {
      plan_.verdict &= dependences_->distinct_elements(id);
      if (plan_.carried.contains(id)) require_rows_to_fit_all_names(id);
    }
  }

  // What is deferred runs after sweeps that it came before.
  void keep_deferred_apart() {
    for (const Access& late : plan_.request.shared_accesses(*region_, deferred_, scope_)) {
      for (const Access& early : all_) {
        if (late.symbol != early.symbol && (late.write || early.write))
          plan_.verdict &= dependences_->separate(late.symbol, early.symbol);
      }
    }
  }

  // `map` may be there because the arrays do overlap in a way that no entry check would pass.
  void honour_promises(const Block& step) {
    bool is_promised = false;
    visit(step,
          [&](const Stmt& stmt) { is_promised |= stmt.as<Loop>() && stmt.as<Loop>()->promised; });
    for (const auto& [pair, separation] : plan_.verdict.assumptions.separate) {
      if (!is_promised || region_->assumptions.separate.contains(pair) ||
          !(*region_)[pair.first].is_field() || !(*region_)[pair.second].is_field())
        continue;
      refuse(fmt::format("a promise of independence allows that {} may overlap {}",
                         name(pair.first), name(pair.second)));
      return;
    }
  }

  void note_reads_outside_pieces(const Stmt& stmt) {
    for (const SweptAxis& axis : plan_.axes) {
      Stmt rest = stmt;
      for (const Piece& piece : cut(rest, scope_, axis).value_or(std::vector<Piece>()))
        piece.stmt->node = Assert{boolean(true)};
      survey_.note_irregular(uses(rest).read);
    }
  }

  void require_rows_to_fit_all_names(SymbolId field) {
    std::vector<Box> boxes;
    for (const SymbolId id : changing_) {
      if (!may_be_one(id, field)) continue;
      if (id < field) return;
      if (region_->extents.contains(id))
        std::ranges::copy(region_->extents.at(id), std::back_inserter(boxes));
    }
    if (const auto fits = rows_fit(dependences_->model(), (*region_)[field], boxes))
      plan_.holds = both(plan_.holds, *fits);
    else
      refuse(fmt::format("the rows of {} may run into each other", name(field)));
  }

  void measure() {
    std::size_t rank = 0;
    for (const SymbolId id : changing_) rank = std::max(rank, (*region_)[id].axes.size());
    std::set<SymbolId> large = changing_;
    for (const Access& access : all_)
      if (access.index.size() >= rank) large.insert(access.symbol);
    for (const SymbolId id : large) plan_.point_bytes += (*region_)[id].type.bits / 8;
    plan_.bytes = (Polynomial(plan_.points) * plan_.point_bytes).expr(wide_type());
  }

  Region* region_;
  Dependences* dependences_;
  Scope scope_;
  SweepPlan plan_;
  Block deferred_;
  std::vector<Access> all_;  // But for those of what is deferred.
  std::set<SymbolId> changing_;
  ReachSurvey survey_{dependences_->model(), plan_.request, changing_};
  std::vector<std::vector<Reaches>> reaches_;  // For each statement and axis.
  std::vector<std::pair<std::vector<Expr>, std::vector<Expr>>> limits_;
};

}  // namespace

bool SweepRequest::defers(const Stmt& stmt) const {
  if (deferred.empty()) return false;
  const Uses used = uses(stmt);
  return std::ranges::any_of(deferred, [&](SymbolId id) { return used.contains(id); });
}

std::vector<Access> SweepRequest::shared_accesses(const Region& region, std::span<const Stmt> stmts,
                                                  const Scope& scope) const {
  std::vector<Access> all = accesses(region, stmts, scope);
  std::erase_if(all, [&](const Access& access) { return partials.contains(access.symbol); });
  return all;
}

Polynomial Piece::index(const Region& region) const {
  return is_loop ? shift + Polynomial(region.read(stmt->as<Loop>()->counter)) : shift;
}

Polynomial SweptAxis::place(SymbolId field, const std::vector<Expr>& index) const {
  return Polynomial(index[of_field.at(field)]) - origins.at(field);
}

Expr SweptAxis::length() const { return (Polynomial(bound) - Polynomial(first)).expr(wide_type()); }

SweepPlan plan_sweeps(Region& region, Dependences& dependences, const Block& step,
                      const Scope& scope, SweepRequest request) {
  SweepPlan plan = Planner(region, dependences, scope, request).run(step);
  if (plan.verdict || --request.most_axes == 0) return plan;
  return plan_sweeps(region, dependences, step, scope, std::move(request));
}

}  // namespace stencilcc::passes
