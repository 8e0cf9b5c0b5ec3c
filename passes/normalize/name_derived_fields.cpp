// Names the parts of an expression that are one formula at several planes, rows or columns, as a
// macro leaves them. They then have the form that a lambda or a work array gives, and line buffers
// can hold them.
//
//   out[j, i] = (a[j + 1, i] - a[j, i]) / h      const double term = (a[j + 1, i] - a[j, i]) / h;
//             - (a[j, i] - a[j - 1, i]) / h; =>  const double term_jm1 = (a[j, i] - a[j - 1, i]) /
//             h;
//                                                out[j, i] = term - term_jm1;
//
// Always legal: only what a statement is sure to evaluate is defined, and just before it.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "ir/analysis/cost.h"
#include "ir/walk.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/loops.h"
#include "passes/schedule/reuse.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

constexpr std::size_t most_nodes_to_search = 4000;

Expr* value_of(Stmt& stmt) {
  if (auto* assign = stmt.as<Assign>()) return &assign->value;
  auto* declare = stmt.as<Declare>();
  return declare && declare->value ? &*declare->value : nullptr;
}

// How many of its operands a node is sure to evaluate as values.
std::size_t certain_operands(const Expr& node) {
  if (node->op == Op::Read) return 0;
  const bool chooses = node->op == Op::Select || node->op == Op::And || node->op == Op::Or;
  return chooses ? 1 : node->operands.size();
}

class FieldNamer {
 public:
  // Without a counter of rows, it looks along the columns.
  FieldNamer(Region& region, std::optional<SymbolId> rows, std::size_t& count, const Loop& inner)
      : region_(&region),
        rows_(rows),
        count_(&count),
        inner_(inner),
        formulas_(region, rows, inner) {}

  // The loop with the definitions.
  Loop run() {
    for (Stmt& stmt : inner_.body) {
      const Expr* value = value_of(stmt);
      if (!value || node_count(*value) > most_nodes_to_search) continue;
      gather(*value, std::nullopt);
      if (const auto placed = stmt.as<Declare>() ? formulas_.place(*value) : std::nullopt)
        uses_[placed->formula].has_name = true;
    }
    Block body;
    for (Stmt& stmt : inner_.body) {
      if (Expr* value = value_of(stmt)) {
        define_parts(*value, stmt.as<Assign>() != nullptr, stmt.location, body);
        *value = with_names(*value);
        names_.clear();
      }
      body.push_back(std::move(stmt));
    }
    inner_.body = std::move(body);
    return inner_;
  }

 private:
  // A formula, and which of its operands.
  using Parent = std::optional<std::pair<std::size_t, std::size_t>>;
  struct FormulaUses {
    std::set<std::int64_t> rows;
    std::set<std::int64_t> columns;
    std::set<Parent> parents;
    bool has_name = false;

    // One that always stands in the same place of a larger formula is named with that.
    [[nodiscard]] bool is_field(bool has_rows) const {
      return (has_rows ? rows : columns).size() > 1 &&
             (has_name || parents.size() > 1 || !*parents.begin());
    }
  };

  void gather(const Expr& node, const Parent& parent) {
    if (cost(node) < LeastSavings().rows) return;
    const auto placed = node->type.kind == Kind::Floating ? formulas_.place(node) : std::nullopt;
    if (placed) {
      FormulaUses& own = uses_[placed->formula];
      own.rows.insert(placed->row);
      own.columns.insert(placed->column);
      own.parents.insert(parent);
      places_.emplace(node, *placed);
    }
    for (std::size_t n = 0; n < certain_operands(node); ++n)
      gather(node->operands[n], placed ? Parent({placed->formula, n}) : std::nullopt);
  }

  void define_parts(const Expr& node, bool may_name, const Location& location, Block& body) {
    for (std::size_t n = 0; n < certain_operands(node); ++n)
      define_parts(node->operands[n], true, location, body);
    const auto placed = places_.find(node);
    if (!may_name || placed == places_.end() || names_.contains(node)) return;
    const auto& [formula, row, column] = placed->second;
    const FormulaUses& own = uses_.at(formula);
    if (!own.is_field(rows_.has_value())) return;
    const auto from_middle = [&](SymbolId counter, std::int64_t at, const auto& all) {
      return offset_by(region_->read(counter), at - *std::next(all.begin(), std::ssize(all) / 2));
    };
    const auto [entry, is_new] = numbers_.try_emplace(formula, *count_ + 1);
    if (is_new) ++*count_;
    std::vector<Expr> point = {from_middle(inner_.counter, column, own.columns)};
    if (rows_) point.insert(point.begin(), from_middle(*rows_, row, own.rows));
    const std::string name = name_at(
        *region_, entry->second == 1 ? "term" : fmt::format("term{}", entry->second), point);
    const SymbolId id = region_->add({.name = name, .type = node->type});
    body.push_back({Declare{id, with_names(node)}, location});
    names_.emplace(node, region_->read(id));
  }

  // Names last for one statement, since a store under another name may change what they read.
  [[nodiscard]] Expr with_names(const Expr& node) const {
    if (const auto name = names_.find(node); name != names_.end()) return name->second;
    std::vector<Expr> operands = node->operands;
    for (Expr& operand : operands) operand = with_names(operand);
    return node.with(std::move(operands));
  }

  Region* region_;
  std::optional<SymbolId> rows_;
  std::size_t* count_;  // Of the formulas that have names.
  Loop inner_;
  Formulas formulas_;
  std::map<std::size_t, FormulaUses> uses_;
  std::map<std::size_t, std::size_t> numbers_;
  std::map<Expr, Placed> places_;
  std::map<Expr, Expr> names_;
};

// Unless buffers will gain by the names, the user's text reads better.
void name_terms(Region& region, Loop& inner, ReuseNest nest) {
  std::optional<std::int64_t> least;
  std::size_t count = 0;
  std::vector<std::optional<SymbolId>> axes;
  for (const auto& counter : {nest.rows, nest.planes})
    if (counter) axes.push_back(counter);
  axes.emplace_back();
  for (const auto& axis : axes) {
    std::size_t more = count;
    Loop named = FieldNamer(region, axis, more, inner).run();
    if (named.body.size() == inner.body.size()) continue;
    if (!least) least = plan_nest_reuse(region, nest).cost;
    nest.inner = &named;
    const std::int64_t own = plan_nest_reuse(region, nest).cost;
    if (own + LeastSavings().rows > *least) continue;
    least = own, count = more;
    inner = std::move(named);
  }
}

void run_name_derived_fields(Region& region, Context& context) {
  Dependences dependences(region);
  const LoopAction action = [&](Stmt& stmt, const Scope& scope, const std::vector<Header>&) {
    Loop* inner = stmt.as<Loop>();
    const auto nest = reuse_nest(dependences.model(), *inner);
    if (!nest || !dependences.is_parallel(*inner, scope)) return false;
    Location location = stmt.location;
    for (; inner != nest->inner; inner = only_inner_loop(*inner))
      location = inner->body[0].location;
    const std::size_t before = inner->body.size();
    name_terms(region, *inner, *nest);
    if (inner->body.size() > before)
      context.applied(location, fmt::format("{} terms that other points compute too get names",
                                            inner->body.size() - before));
    return true;
  };
  for_each_loop(dependences, region.body, nullptr, {}, action);
}

const bool name_derived_fields_added =
    add_pass({"NameDerivedFields",
              "Names the terms that are one formula at several points, as a macro leaves them",
              Stage::Gtir,
              {},
              run_name_derived_fields});

}  // namespace
}  // namespace stencilcc::passes
