#include "passes/schedule/row_reuse.h"

#include <algorithm>
#include <optional>
#include <set>

#include "ir/analysis/cost.h"
#include "ir/walk.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// What is left to compute of a body when some of its definitions are read back instead.
class Ledger {
 public:
  explicit Ledger(const Block& body) {
    const std::set<SymbolId> variables = assigned(body);
    for (const Stmt& stmt : body) {
      const auto* declare = stmt.as<Declare>();
      const bool optional = declare && !variables.contains(declare->symbol);
      entries_.push_back({optional ? std::optional(declare->symbol) : std::nullopt,
                          cost(Block{stmt}), uses(stmt).read});
    }
  }

  // The cost, and the definitions that are still needed.
  [[nodiscard]] std::pair<std::int64_t, std::set<SymbolId>> under(
      const std::vector<Reuse>& reuses) const {
    constexpr std::int64_t store = 2;
    std::int64_t total = 0;
    std::set<SymbolId> needed;
    std::set<SymbolId> loaded;
    for (const Reuse& reuse : reuses) {
      total += store;
      needed.insert(reuse.lead.name);
      for (const Sample& sample : reuse.buffered) loaded.insert(sample.name);
    }
    for (std::size_t n = entries_.size(); n-- > 0;) {
      const Entry& entry = entries_[n];
      if (entry.name && !needed.contains(*entry.name)) continue;
      const bool is_load = entry.name && loaded.contains(*entry.name);
      total += is_load ? 1 : entry.cost;
      if (!is_load) needed.insert(entry.inputs.begin(), entry.inputs.end());
    }
    return {total, needed};
  }

 private:
  struct Entry {
    std::optional<SymbolId> name;
    std::int64_t cost;
    std::set<SymbolId> inputs;
  };
  std::vector<Entry> entries_;
};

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

}  // namespace

ReusePlan plan_row_reuse(const Region& region, SymbolId rows, const Loop& inner,
                         std::int64_t least_saving) {
  const auto formulas = samples_by_formula(region, rows, inner);
  const Ledger ledger(inner.body);
  ReusePlan plan{{}, ledger.under({}).first};
  // A formula before those that it uses, since each row that is read back spares its inputs.
  for (std::size_t n = formulas.size(); n-- > 0;) {
    const std::vector<Sample>& samples = formulas[n];
    if (samples.size() < 2) continue;
    const std::set<SymbolId> needed = ledger.under(plan.reuses).second;
    ReusePlan best{plan.reuses, plan.cost - least_saving + 1};
    for (const Sample& lead : samples) {
      if (!needed.contains(lead.name)) continue;
      ReusePlan trial = plan;
      trial.reuses.push_back(reuse_behind(lead, samples, needed));
      trial.cost = ledger.under(trial.reuses).first;
      if (!trial.reuses.back().buffered.empty() && trial.cost < best.cost) best = std::move(trial);
    }
    if (best.reuses.size() > plan.reuses.size()) plan = std::move(best);
  }
  return plan;
}

}  // namespace stencilcc::passes
