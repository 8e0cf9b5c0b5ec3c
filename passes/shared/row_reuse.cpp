#include "passes/shared/row_reuse.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>

#include "ir/analysis/cost.h"
#include "ir/polynomial.h"
#include "ir/walk.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// Along the rows and along the columns. A value that does not depend on one has no offset there.
using Offsets = std::array<std::optional<std::int64_t>, 2>;

// Sorts the body's definitions by formula: two have the same one if a shift turns one into the
// other. A formula is numbered after those that it uses.
class Formulas {
 public:
  Formulas(const Region& region, SymbolId rows, const Loop& inner)
      : region_(&region), counters_{rows, inner.counter} {
    for (const SymbolId id : uses(inner.body).written) varying_.insert(region.owner(id));
    const std::set<SymbolId> variables = assigned(inner.body);
    for (const Stmt& stmt : inner.body) {
      const auto* declare = stmt.as<Declare>();
      if (!declare || !declare->value || variables.contains(declare->symbol) ||
          region[declare->symbol].is_field())
        continue;
      anchor_ = {};
      const auto shape = relative(*declare->value);
      if (!shape) continue;
      const std::size_t number = numbers_.try_emplace(*shape, numbers_.size()).first->second;
      placed_[declare->symbol] = {number, anchor_};
      samples.resize(numbers_.size());
      if (anchor_[0] && anchor_[1])
        samples[number].push_back({declare->symbol, *anchor_[0], *anchor_[1]});
    }
  }

  std::vector<std::vector<Sample>> samples;

 private:
  // The first offset along each counter anchors the rest.
  Expr anchored(std::size_t along, std::int64_t offset) {
    if (!anchor_.at(along)) anchor_.at(along) = offset;
    return integer(offset - *anchor_.at(along));
  }

  std::optional<Expr> relative_index(const Expr& index) {
    for (std::size_t along = 0; along < 2; ++along) {
      const SymbolId counter = counters_.at(along);
      if (!mentions(index, counter)) continue;
      const Polynomial position = (Polynomial(index) - Polynomial(region_->read(counter))).folded();
      const auto rest = relative((position - position.constant_term()).expr());
      if (!rest) return std::nullopt;
      return call(std::to_string(along), int_type(),
                  {*rest, anchored(along, position.constant_term())});
    }
    return relative(index);
  }

  // Nothing if the value is more than a function of fields that the loop leaves alone.
  std::optional<Expr> relative(const Expr& expr) {
    const bool is_read = expr->op == Op::Read;
    if (const auto known = is_read ? placed_.find(expr->symbol) : placed_.end();
        known != placed_.end()) {
      std::vector<Expr> at = {integer(static_cast<std::int64_t>(known->second.first))};
      for (std::size_t along = 0; along < 2; ++along)
        if (const auto offset = known->second.second.at(along))
          at.push_back(anchored(along, *offset));
      return call("formula", expr->type, std::move(at));
    }
    if (is_read && (varying_.contains(region_->owner(expr->symbol)) ||
                    std::ranges::count(counters_, expr->symbol) > 0))
      return std::nullopt;
    std::vector<Expr> operands;
    for (const Expr& operand : expr->operands) {
      const auto part = is_read ? relative_index(operand) : relative(operand);
      if (!part) return std::nullopt;
      operands.push_back(*part);
    }
    return expr.with(std::move(operands));
  }

  const Region* region_;
  std::array<SymbolId, 2> counters_;
  std::set<SymbolId> varying_;
  std::map<Expr, std::size_t> numbers_;
  std::map<SymbolId, std::pair<std::size_t, Offsets>> placed_;
  Offsets anchor_;
};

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
  const Formulas formulas(region, rows, inner);
  const Ledger ledger(inner.body);
  ReusePlan plan{{}, ledger.under({}).first};
  // A formula before those that it uses, since each row that is read back spares its inputs.
  for (std::size_t n = formulas.samples.size(); n-- > 0;) {
    const std::vector<Sample>& samples = formulas.samples[n];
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
