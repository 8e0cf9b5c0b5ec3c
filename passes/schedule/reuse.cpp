#include "passes/schedule/reuse.h"

#include <algorithm>
#include <functional>
#include <set>

#include "ir/analysis/cost.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

constexpr std::int64_t buffer_store = 2;

// What is left to compute of a body when some of its definitions are read back instead.
class Ledger {
 public:
  // The leads are computed within the body, or else `apart` in a loop before it.
  Ledger(const Block& body, bool apart) : apart_(apart) {
    const std::set<SymbolId> variables = assigned(body);
    for (const Stmt& stmt : body) {
      const auto* declare = stmt.as<Declare>();
      const bool optional = declare && !variables.contains(declare->symbol);
      entries_.push_back({optional ? std::optional(declare->symbol) : std::nullopt,
                          cost(Block{stmt}), uses(stmt).read});
    }
  }

  // The cost, and the definitions that the body still needs.
  [[nodiscard]] std::pair<std::int64_t, std::set<SymbolId>> under(
      const std::vector<Reuse>& reuses) const {
    std::set<SymbolId> needed;
    std::set<SymbolId> loaded;
    for (const Reuse& reuse : reuses) {
      needed.insert(reuse.lead.name);
      for (const Sample& sample : reuse.buffered) loaded.insert(sample.name);
    }
    std::int64_t total = buffer_store * std::ssize(reuses);
    if (apart_) total += add_up(needed, {}, false), needed.clear();
    total += add_up(needed, loaded, true);
    return {total, needed};
  }

 private:
  std::int64_t add_up(std::set<SymbolId>& needed, const std::set<SymbolId>& loaded,
                      bool with_stores) const {
    std::int64_t total = 0;
    for (std::size_t n = entries_.size(); n-- > 0;) {
      const Entry& entry = entries_[n];
      if (entry.name ? !needed.contains(*entry.name) : !with_stores) continue;
      const bool is_load = entry.name && loaded.contains(*entry.name);
      total += is_load ? 1 : entry.cost;
      if (!is_load) needed.insert(entry.inputs.begin(), entry.inputs.end());
    }
    return total;
  }

  struct Entry {
    std::optional<SymbolId> name;
    std::int64_t cost;
    std::set<SymbolId> inputs;
  };
  std::vector<Entry> entries_;
  bool apart_;
};

// What is read back if that sample leads, given the definitions that are needed.
using Keeper =
    std::function<Reuse(const Sample&, const std::vector<Sample>&, const std::set<SymbolId>&)>;

// A buffer's first rows are filled from the samples straight behind the lead: the source computes
// those too, so they read nothing that it would not.
Reuse reuse_behind(const Sample& lead, const std::vector<Sample>& all,
                   const std::set<SymbolId>& needed) {
  Reuse reuse{lead, {}, {}};
  std::vector<Sample> behind;
  for (std::int64_t row = lead.row - 1;; --row) {
    const auto straight = std::ranges::find_if(all, [&](const Sample& sample) {
      return sample.row == row && sample.column == lead.column;
    });
    if (straight == all.end()) return reuse;
    behind.push_back(*straight);
    for (const Sample& sample : all) {
      if (sample.row != row || !needed.contains(sample.name)) continue;
      reuse.buffered.push_back(sample);
      reuse.behind = behind;
    }
  }
}

Reuse reuse_straight_behind(const Sample& lead, std::vector<Sample> all,
                            const std::set<SymbolId>& needed) {
  std::erase_if(all, [&](const Sample& sample) { return sample.column != lead.column; });
  return reuse_behind(lead, all, needed);
}

// No column between is left out, so the source computes all that the buffer gets.
Reuse reuse_beside(const Sample& lead, const std::vector<Sample>& all,
                   const std::set<SymbolId>& needed) {
  Reuse reuse{lead, {}, {}};
  std::int64_t column = lead.column;
  for (std::size_t count = 1; std::exchange(count, reuse.buffered.size()) != reuse.buffered.size();
       ++column)
    std::ranges::copy_if(all, std::back_inserter(reuse.buffered), [&](const Sample& sample) {
      return sample.column == column && needed.contains(sample.name);
    });
  if (column <= lead.column + 2) reuse.buffered.clear();
  return reuse;
}

// Takes a formula before those that it uses, since each sample that is read back spares its inputs.
// With no least saving, it takes every one.
ReusePlan take_in_turn(const std::vector<std::vector<Sample>>& formulas, const Ledger& ledger,
                       const Keeper& keeper, std::optional<std::int64_t> least_saving) {
  ReusePlan plan{{}, ledger.under({}).first};
  for (std::size_t n = formulas.size(); n-- > 0;) {
    const std::vector<Sample>& samples = formulas[n];
    if (samples.size() < 2) continue;
    const std::set<SymbolId> needed = ledger.under(plan.reuses).second;
    std::optional<ReusePlan> best;
    for (const Sample& lead : samples) {
      if (!needed.contains(lead.name)) continue;
      ReusePlan trial = plan;
      trial.reuses.push_back(keeper(lead, samples, needed));
      if (trial.reuses.back().buffered.empty()) continue;
      trial.cost = ledger.under(trial.reuses).first;
      if (!best || trial.cost < best->cost) best = std::move(trial);
    }
    if (best && (!least_saving || best->cost + *least_saving <= plan.cost)) plan = std::move(*best);
  }
  return plan;
}

// The results of one helper share most of their work, which is spared only if all are kept. So it
// also tries every formula at once, less those that do not pay then.
ReusePlan choose(const std::vector<std::vector<Sample>>& formulas, const Ledger& ledger,
                 const Keeper& keeper, std::int64_t least_saving) {
  ReusePlan apiece = take_in_turn(formulas, ledger, keeper, least_saving);
  ReusePlan together = take_in_turn(formulas, ledger, keeper, std::nullopt);
  for (std::size_t n = together.reuses.size(); n-- > 0;) {
    ReusePlan fewer = together;
    fewer.reuses.erase(fewer.reuses.begin() + static_cast<std::ptrdiff_t>(n));
    fewer.cost = ledger.under(fewer.reuses).first;
    if (fewer.cost < together.cost + least_saving) together = std::move(fewer);
  }
  // Each buffer takes a register for its address, which a long body cannot spare for a trifle.
  constexpr std::int64_t least_share = 12;
  const std::int64_t whole = ledger.under({}).first;
  const ReusePlan& best = together.cost + least_saving <= apiece.cost ? together : apiece;
  return (whole - best.cost) * least_share >= whole ? best : ReusePlan{{}, whole};
}

// The loop as later plans see it. What is read back has no formula, and the leads stay in use.
Loop under_plan(const Region& region, Loop loop, const ReusePlan& plan) {
  for (const Reuse& reuse : plan.reuses) {
    for (Stmt& stmt : loop.body)
      if (auto* declare = stmt.as<Declare>();
          declare && std::ranges::count(reuse.buffered, declare->symbol, &Sample::name) > 0)
        declare->value.reset();
    const Expr lead = region.read(reuse.lead.name);
    loop.body.push_back({If{convert(lead, bool_type()), {}, {}}});
  }
  return loop;
}

// What the plans for the rows and the columns save.
std::int64_t saved_in_plane(const Region& region, std::optional<SymbolId> rows, Loop inner,
                            const LeastSavings& least) {
  const auto whole = [&] { return Ledger(inner.body, false).under({}).first; };
  std::int64_t saved = 0;
  if (rows) {
    const ReusePlan plan = plan_row_reuse(region, *rows, inner, least.rows);
    saved = whole() - plan.cost;
    inner = under_plan(region, std::move(inner), plan);
  }
  return saved + whole() - plan_column_reuse(region, inner, least.columns).cost;
}

}  // namespace

ReusePlan plan_row_reuse(const Region& region, SymbolId rows, const Loop& inner,
                         std::int64_t least_saving) {
  return choose(samples_by_formula(region, rows, inner), Ledger(inner.body, false), reuse_behind,
                least_saving);
}

ReusePlan plan_column_reuse(const Region& region, const Loop& loop, std::int64_t least_saving) {
  const Ledger ledger(loop.body, true);
  if (is_short(loop) || has_effects(loop.body) || has_call(loop.body))
    return {{}, ledger.under({}).first};
  return choose(samples_by_formula(region, std::nullopt, loop), ledger, reuse_beside, least_saving);
}

std::optional<ReuseNest> reuse_nest(const Model& model, const Loop& outer) {
  if (!has_loop(outer.body))
    return has_plain_header(model, outer) && constant_value(outer.step) == 1
               ? std::optional(ReuseNest{&outer})
               : std::nullopt;
  const Loop* middle = only_inner_loop(outer);
  if (suits_line_buffers(model, outer)) return ReuseNest{middle, outer.counter};
  const auto is_box = [&](const Loop& loop) {
    return model.is_stable(without_rim(loop.first)) && model.is_stable(without_rim(loop.bound)) &&
           !is_short(loop) && has_signed_header(model.region(), loop);
  };
  if (!middle || !suits_line_buffers(model, *middle) || !has_plain_header(model, outer) ||
      constant_value(outer.step) != 1 || !is_box(outer) || !is_box(*middle) ||
      !is_box(*only_inner_loop(*middle)))
    return std::nullopt;
  return ReuseNest{only_inner_loop(*middle), middle->counter, outer.counter};
}

ReusePlan plan_nest_reuse(const Region& region, const ReuseNest& nest, const LeastSavings& least) {
  const Ledger ledger(nest.inner->body, false);
  ReusePlan flat{{},
                 ledger.under({}).first - saved_in_plane(region, nest.rows, *nest.inner, least)};
  if (!nest.planes) return flat;
  ReusePlan deep = choose(samples_by_formula(region, nest.planes, *nest.inner), ledger,
                          reuse_straight_behind, least.planes);
  if (deep.reuses.empty()) return flat;
  deep.cost -= saved_in_plane(region, nest.rows, under_plan(region, *nest.inner, deep), least);
  return deep.cost + least.planes <= flat.cost ? deep : flat;
}

bool keeps_planes(const Model& model, const Loop& outer) {
  const auto nest = reuse_nest(model, outer);
  return nest && nest->planes && !plan_nest_reuse(model.region(), *nest).reuses.empty();
}

std::int64_t cost_with_reuse(const Model& model, const Block& block, const LeastSavings& least) {
  std::int64_t total = 0;
  for (const Stmt& stmt : block) {
    if (const auto nest = stmt.as<Loop>() ? reuse_nest(model, *stmt.as<Loop>()) : std::nullopt) {
      total += plan_nest_reuse(model.region(), *nest, least).cost;
      continue;
    }
    for (const Expr* expr : expressions(stmt)) total += cost(*expr);
    for (const Block* inner : blocks(stmt)) total += cost_with_reuse(model, *inner, least);
  }
  return total;
}

std::vector<std::string> names_in(const Region& region, const ReusePlan& plan) {
  std::vector<std::string> names;
  for (const Reuse& reuse : plan.reuses) {
    std::vector<Sample> samples = reuse.behind.empty() ? reuse.buffered : reuse.behind;
    samples.push_back(reuse.lead);
    names.push_back(region[plainest(region, samples).name].name);
  }
  return names;
}

Verdict may_keep(Dependences& dependences, const Block& body, const ReusePlan& plan) {
  std::vector<SymbolId> leads;
  leads.reserve(plan.reuses.size());
  for (const Reuse& reuse : plan.reuses) leads.push_back(reuse.lead.name);
  return inputs_are_unchanged(dependences, body, leads);
}

}  // namespace stencilcc::passes
