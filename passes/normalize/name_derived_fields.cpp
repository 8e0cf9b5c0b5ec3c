// Names the parts of an expression that are one formula at several rows, as a macro leaves them.
// They then have the form that a lambda or a work array gives, and line buffers can hold them.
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
#include "passes/schedule/row_reuse.h"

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
  FieldNamer(Region& region, SymbolId rows, const Loop& inner)
      : region_(&region), rows_(rows), inner_(inner), formulas_(region, rows, inner) {}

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
    [[nodiscard]] bool is_field() const {
      return rows.size() > 1 && (has_name || parents.size() > 1 || !*parents.begin());
    }
  };

  void gather(const Expr& node, const Parent& parent) {
    if (cost(node) < default_least_saving) return;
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
    if (!own.is_field()) return;
    const auto from_middle = [&](SymbolId counter, std::int64_t at, const auto& all) {
      return offset_by(region_->read(counter), at - *std::next(all.begin(), std::ssize(all) / 2));
    };
    const std::size_t number = numbers_.try_emplace(formula, numbers_.size() + 1).first->second;
    const std::string name = name_at(
        *region_, number == 1 ? "term" : fmt::format("term{}", number),
        {from_middle(rows_, row, own.rows), from_middle(inner_.counter, column, own.columns)});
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
  SymbolId rows_;
  Loop inner_;
  Formulas formulas_;
  std::map<std::size_t, FormulaUses> uses_;
  std::map<std::size_t, std::size_t> numbers_;
  std::map<Expr, Placed> places_;
  std::map<Expr, Expr> names_;
};

void run_name_derived_fields(Region& region, Context& context) {
  Dependences dependences(region);
  innermost_first(region.body, nullptr, [&](Block& block, const Scope& scope) {
    for (Stmt& stmt : block) {
      auto* rows = stmt.as<Loop>();
      if (!rows || !suits_line_buffers(dependences.model(), *rows)) continue;
      Loop& inner = *only_inner_loop(*rows);
      Loop named = FieldNamer(region, rows->counter, inner).run();
      const auto cost_of = [&](const Loop& loop) {
        return plan_row_reuse(region, rows->counter, loop, default_least_saving).cost;
      };
      // Unless line buffers will gain by the names, the user's text reads better.
      if (named.body.size() == inner.body.size() ||
          cost_of(named) + default_least_saving > cost_of(inner) ||
          !dependences.is_parallel(*rows, scope))
        continue;
      context.applied(rows->body[0].location,
                      fmt::format("{} terms that other rows compute too get names",
                                  named.body.size() - inner.body.size()));
      inner = std::move(named);
    }
  });
}

const bool name_derived_fields_added =
    add_pass({"NameDerivedFields",
              "Names the terms that are one formula at several rows, as a macro leaves them",
              Stage::Gtir,
              {},
              run_name_derived_fields});

}  // namespace
}  // namespace stencilcc::passes
