//   for (j = 1; j < nj - 1; ++j)          exchange a; await a
//     b[j] = a[j - 1];              =>    for (j = j_first; j < j_end; ++j) b[j] = a[j - 1];
//   b[0] = 0;                             if (own_first <= 0 && 0 < own_end) b[0] = 0;

#include "passes/mpi/rewrite.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "ir/walk.h"
#include "passes/mpi/reductions.h"
#include "passes/mpi/time_blocks.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes::mpi {
using namespace ir;
namespace {

// `u at j - 1`
std::string halo_text(const Region& region, const Halo& halo) {
  const Distribution& distribution = *region.distribution;
  if (halo.into != halo.field) return region[halo.field].name + " from afar";
  std::vector<std::string> sides;
  for (std::size_t axis = 0; axis < halo.sides.size(); ++axis) {
    const HaloSide& side = halo.sides[axis];
    if (side.is == HaloSide::Is::Own) continue;
    const std::size_t along = *distribution.parts.at(halo.field).dimensions[axis];
    sides.push_back(fmt::format("{} {} {}", distribution.dimensions[along].name,
                                side.is == HaloSide::Is::Below ? '-' : '+',
                                *constant_value(side.most)));
  }
  return fmt::format("{} at {}{}{}", region[halo.field].name, sides.size() > 1 ? "(" : "",
                     fmt::join(sides, ", "), sides.size() > 1 ? ")" : "");
}

class RankRewriter {
 public:
  RankRewriter(Region& region, Ownership& survey, const Exchanges& exchanges,
               const Previews& previews, Context& context)
      : region_(&region),
        survey_(&survey),
        exchanges_(&exchanges),
        previews_(&previews),
        context_(&context),
        model_(region),
        around_(survey.cuts.size()),
        margins_(survey.cuts.size()) {}

  void run(Block& block) {
    std::map<SymbolId, int> sites;
    for (const auto& [scalar, reduction] : reductions_)
      for (const Stmt& stmt : block) sites[scalar] += touches(stmt, scalar) ? 1 : 0;
    Block result;
    for (Stmt& stmt : block) {
      if (const auto preview = previews_->find(&stmt); preview != previews_->end())
        result.push_back({preview->second, stmt.location});
      if (const auto halos = exchanges_->before.find(&stmt); halos != exchanges_->before.end())
        std::ranges::move(exchange(halos->second, stmt.location), std::back_inserter(result));
      const auto* declare = stmt.as<Declare>();
      if (declare && region_->distribution->parts.contains(declare->symbol)) continue;
      for (const auto& [scalar, count] : sites)
        if (count > 1) reductions_.at(scalar).place.push_back(integer(&stmt - block.data()));
      std::ranges::move(rewritten(stmt), std::back_inserter(result));
      for (const auto& [scalar, count] : sites)
        if (count > 1) reductions_.at(scalar).place.pop_back();
    }
    block = std::move(result);
  }

 private:
  struct Around {
    SharedLoop how;
    SymbolId counter;
  };

  Block exchange(const std::vector<Halo>& halos, Location location) {
    Await await;
    std::vector<std::string> texts;
    for (const Halo& halo : halos) {
      if (std::ranges::count(await.fields, halo.into) == 0) await.fields.push_back(halo.into);
      if (const std::string text = halo_text(*region_, halo); std::ranges::count(texts, text) == 0)
        texts.push_back(text);
    }
    context_->applied(location, fmt::format("the ranks exchange {}", fmt::join(texts, ", ")));
    return {{HaloExchange{halos}, location}, {await, location}};
  }

  // In points, as places are.
  [[nodiscard]] Polynomial own_first(std::size_t cut) const {
    const Polynomial first(region_->read(region_->distribution->dimensions[cut].first));
    return first * survey_->cuts[cut].cell() - margins_[cut];
  }
  [[nodiscard]] Polynomial own_end(std::size_t cut) const {
    const Polynomial end(region_->read(region_->distribution->dimensions[cut].end));
    return end * survey_->cuts[cut].cell() + margins_[cut];
  }
  [[nodiscard]] Expr owns(std::size_t cut, const Polynomial& index) const {
    const Expr place = index.expr();
    return both(binary(Op::LessEqual, own_first(cut).expr(), place),
                binary(Op::Less, place, own_end(cut).expr()));
  }

  void clip(Loop& loop, const SharedLoop& how) {
    const std::int64_t pitch = survey_->cuts[how.cut].pitch(loop.counter);
    const Polynomial least = rounded_up(own_first(how.cut) - how.base - how.most, pitch);
    const Polynomial end = rounded_up(own_end(how.cut) - how.base - how.least, pitch);
    const std::string name = (*region_)[loop.counter].name;
    const std::int64_t step = *constant_value(loop.step);
    const std::int64_t length = std::abs(step);
    if (length == 1) {
      loop.first = step > 0
                       ? clipped(*region_, model_, Op::Max, loop.first, least, name + "_first")
                       : clipped(*region_, model_, Op::Min, loop.first, end - 1, name + "_first");
    } else {
      const Polynomial first(loop.first);
      const Polynomial gap = (step > 0 ? least - first : first - end + 1) + (length - 1);
      const Polynomial steps(binary(Op::FloorDivide, gap.expr(wide_type()), integer(length)));
      const Expr skipped = clipped(*region_, model_, Op::Max, integer(0), steps, name + "_skipped");
      loop.first = (first + Polynomial(skipped) * step).expr(wide_type());
    }
    loop.bound = step > 0 ? clipped(*region_, model_, Op::Min, loop.bound, end, name + "_end")
                          : clipped(*region_, model_, Op::Max, loop.bound, least, name + "_least");
  }

  void read_from_copies(Stmt& stmt) {
    Replacements copies;
    for (const HaloAccess& touch : survey_->within(stmt))
      if (const auto copy = exchanges_->copies.find(&touch);
          touch.stmt == &stmt && copy != exchanges_->copies.end())
        copies[touch.element] = region_->read(copy->second, touch.element->operands);
    auto* assign = stmt.as<Assign>();
    for (Expr* expr : copies.empty() ? std::vector<Expr*>() : expressions(stmt)) {
      const Expr result = replace_elements(*expr, copies);
      *expr = assign && expr == &assign->target ? expr->with(result->operands) : result;
    }
  }

  // The scalars that shared loops in the statement reduce, and that can wait until its end.
  std::vector<SymbolId> start_reductions(const Stmt& stmt) {
    const bool is_shared = survey_->shared.contains(&stmt);
    if (std::ranges::any_of(around_, &std::optional<Around>::has_value) ||
        (!is_shared && !survey_->is_spatial(stmt)))
      return {};
    std::set<SymbolId> scalars;
    bool is_counted = true;
    visit(stmt, [&](const Stmt& part) {
      is_counted = is_counted && !part.as<While>();
      if (!survey_->shared.contains(&part)) return;
      for (const Access& access : accesses(*region_, {&part, 1}, nullptr))
        if (access.write && access.index.empty()) scalars.insert(access.symbol);
    });
    const std::set<SymbolId> own = declared({&stmt, 1});
    std::vector<SymbolId> started;
    for (const SymbolId id : scalars) {
      const auto reduction = reduction_of(*region_, {stmt}, id);
      if (!reduction || reductions_.contains(id) || own.contains(id)) continue;
      const auto is_apart = [&](const Access& access) {
        return access.symbol == id || are_known_apart(*region_, id, region_->owner(access.symbol));
      };
      if (!is_shared &&
          !(is_counted && std::ranges::all_of(accesses(*region_, {&stmt, 1}, nullptr), is_apart)))
        continue;
      reductions_.try_emplace(id, *region_, id, *reduction, slots_++);
      started.push_back(id);
    }
    return started;
  }

  // Of the ranks that come to the statement, those that are to run it.
  [[nodiscard]] Expr guard_of(const Stmt& stmt, bool is_update) const {
    const auto* assign = stmt.as<Assign>();
    Expr guard = boolean(true);
    for (std::size_t cut = 0; cut < around_.size(); ++cut) {
      const auto& axes = survey_->cuts[cut].axes;
      const std::optional<Around>& loop = around_[cut];
      if (!loop && assign && axes.contains(assign->target->symbol))
        guard = both(guard, owns(cut, survey_->cuts[cut].place(assign->target->symbol,
                                                               assign->target->operands)));
      else if (!loop && is_update)
        guard = both(guard, owns(cut, 0));
      else if (is_update && loop->how.least != loop->how.most)
        guard = both(guard,
                     owns(cut, survey_->cuts[cut].place(*region_, loop->counter) + loop->how.base));
    }
    return guard;
  }

  // The reductions for which all of this shared loop is one run.
  std::vector<SymbolId> start_runs(const Stmt& stmt) {
    std::vector<SymbolId> runs;
    for (auto& [scalar, reduction] : reductions_) {
      bool is_innermost = true;
      visit(stmt.as<Loop>()->body, [&, id = scalar](const Stmt& part) {
        is_innermost = is_innermost && !(survey_->shared.contains(&part) && touches(part, id));
      });
      if (!is_innermost || !reduction.takes_runs() || !touches(stmt, scalar)) continue;
      reduction.is_in_run = true;
      runs.push_back(scalar);
    }
    return runs;
  }

  void rewrite_loop(Stmt& stmt, const SharedLoop* how) {
    Loop& loop = *stmt.as<Loop>();
    const Expr counter = region_->read(loop.counter);
    for (auto& [scalar, reduction] : reductions_)
      reduction.place.push_back(runs_backward(loop.step) ? unary(Op::Negate, counter) : counter);
    if (how) {
      clip(loop, *how);
      loop.promised = true;  // The survey has proved it, and the new bounds say less.
      around_[how->cut] = {*how, loop.counter};
    }
    run(loop.body);
    if (how) around_[how->cut].reset();
    for (auto& [scalar, reduction] : reductions_) reduction.place.pop_back();
  }

  Block rewritten(Stmt& stmt) {
    const Location location = stmt.location;
    const std::vector<std::int64_t> margins = margins_;
    if (exchanges_->margins.contains(&stmt)) margins_ = exchanges_->margins.at(&stmt);
    const auto shared = survey_->shared.find(&stmt);
    const SharedLoop* how = shared == survey_->shared.end() ? nullptr : &shared->second;
    const std::vector<SymbolId> started = start_reductions(stmt);
    const std::vector<SymbolId> runs = how ? start_runs(stmt) : std::vector<SymbolId>();
    const auto updated = std::ranges::find_if(
        reductions_, [&](const auto& entry) { return as_update(stmt, entry.first).has_value(); });
    const Expr guard = guard_of(stmt, updated != reductions_.end());

    read_from_copies(stmt);
    if (stmt.as<Loop>())
      rewrite_loop(stmt, how);
    else
      for (Block* inner : blocks(stmt)) run(*inner);
    margins_ = margins;

    const bool is_backward = how && runs_backward(stmt.as<Loop>()->step);
    const auto wide = exchanges_->every_few_steps.find(&stmt);
    Block result = {std::move(stmt)};
    if (wide != exchanges_->every_few_steps.end() && !wide->second.empty())
      result = in_time_blocks(*region_, std::move(result[0]), exchanges_->steps,
                              exchange(wide->second, location));
    if (updated != reductions_.end() && !updated->second.is_in_run)
      updated->second.contribute(*region_, result);
    if (guard != boolean(true)) {
      std::string comment = std::exchange(result[0].comment, {});
      result = {{If{guard, std::move(result), {}}, location, std::move(comment)}};
    }
    for (const SymbolId id : runs) {
      RankReduction& reduction = reductions_.at(id);
      // Ranks that own nothing have no iterations of their own, so a tie does no harm.
      const Polynomial place =
          is_backward ? Polynomial() - own_first(how->cut) : own_first(how->cut);
      reduction.place.push_back(place.expr());
      reduction.contribute(*region_, result);
      reduction.place.pop_back();
      reduction.is_in_run = false;
    }
    for (const SymbolId id : started) {
      std::ranges::move(reductions_.at(id).combine(*region_, location), std::back_inserter(result));
      reductions_.erase(id);
      context_->applied(
          location,
          fmt::format("the ranks combine their shares of {} after this nest", (*region_)[id].name));
    }
    return result;
  }

  Region* region_;
  Ownership* survey_;
  const Exchanges* exchanges_;
  const Previews* previews_;
  Context* context_;
  Model model_;
  std::vector<std::optional<Around>> around_;  // For each cut.
  std::vector<std::int64_t> margins_;
  std::map<SymbolId, RankReduction> reductions_;
  int slots_ = 0;
};

}  // namespace

Expr clipped(Region& region, const Model& model, Op op, const Expr& bound, const Polynomial& limit,
             const std::string& name) {
  const Expr own = Polynomial(bound).expr(wide_type());
  Expr value = binary(op, own, limit.expr(wide_type()));
  if (!model.is_stable(value)) return value;
  std::vector<Declare>& values = region.distribution->values;
  if (const auto known = std::ranges::find(values, value, &Declare::value); known != values.end())
    return region.read(known->symbol);

  // The analyses are told only what is convex, as a choice for each bound would swamp them.
  const Expr result = region.read(add_entry_value(region, name));
  region.facts.push_back(binary(op == Op::Max ? Op::GreaterEqual : Op::LessEqual, result, own));
  for (const auto& [id, other] : values) {
    const auto a = constant_difference(own, (*other)->operands[0]);
    const auto b = (limit - Polynomial((*other)->operands[1])).as_constant();
    if ((*other)->op != op || !a || !b) continue;
    const Expr base = region.read(id);
    region.facts.push_back(both(binary(Op::GreaterEqual, result, offset_by(base, std::min(*a, *b))),
                                binary(Op::LessEqual, result, offset_by(base, std::max(*a, *b)))));
    break;
  }
  values.push_back({result->symbol, value});
  return result;
}

void rewrite_for_rank(Region& region, Ownership& survey, const Exchanges& exchanges,
                      const Previews& previews, Context& context) {
  RankRewriter(region, survey, exchanges, previews, context).run(region.body);
}

}  // namespace stencilcc::passes::mpi
