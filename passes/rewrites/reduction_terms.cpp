#include "passes/rewrites/reduction_terms.h"

#include <algorithm>
#include <map>

#include "ir/analysis/reductions.h"
#include "ir/walk.h"
#include "passes/rewrites/tiles.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

std::set<SymbolId> declared_in(const Block& body) {
  std::set<SymbolId> result;
  visit(body, [&](const Stmt& stmt) {
    if (const auto* declare = stmt.as<Declare>()) result.insert(declare->symbol);
  });
  return result;
}

bool touches_any(const Stmt& stmt, const std::set<SymbolId>& symbols) {
  const Uses own = uses(stmt);
  return std::ranges::any_of(symbols, [&](SymbolId id) { return own.contains(id); });
}

// The scalars that outlive an iteration, and all that is set by a statement that touches one.
std::set<SymbolId> carried_by(const Region& region, const Block& body) {
  const std::set<SymbolId> own = declared_in(body);
  std::set<SymbolId> carried = assigned(body);
  std::erase_if(carried, [&](SymbolId id) { return region[id].is_field() || own.contains(id); });
  for (std::size_t before = 0; before != carried.size();) {
    before = carried.size();
    for (const Stmt& stmt : body)
      if (touches_any(stmt, carried)) carried.merge(uses(stmt).written);
  }
  return carried;
}

class FoldSeparator {
 public:
  FoldSeparator(Region& region, std::set<SymbolId> carried, Expr lane, std::int64_t length)
      : region_(&region), carried_(std::move(carried)), lane_(std::move(lane)), length_(length) {}

  std::optional<FoldedBody> run(const Block& body) {
    for (const Stmt& stmt : body) {
      if (is_exact_term(stmt) || touches_any(stmt, carried_)) {
        if (!add_fold(stmt)) return std::nullopt;
        continue;
      }
      result_.terms.push_back(stmt);
      if (const auto* declare = stmt.as<Declare>())
        has_value_[declare->symbol] = declare->value.has_value();
    }
    return std::move(result_);
  }

 private:
  bool add_fold(const Stmt& source) {
    Block fold = {source};
    const std::string name =
        is_exact_term(source) ? "sum" : (*region_)[*uses(source).written.begin()].name;
    std::vector<Expr> terms;
    for (const Expr* expr : expressions(source)) find_terms(*expr, terms);
    std::map<Expr, Expr> slots;
    for (const Expr& term : terms)
      if (!slots.contains(term)) slots[term] = hold(term, name, source.location);
    modify(fold, [&](Stmt& stmt) {
      for (Expr* expr : expressions(stmt)) *expr = replaced(*expr, slots);
    });
    // What only a condition leads to is not worked out beforehand, but its inputs are kept.
    for (const SymbolId id : uses(fold).read) {
      const auto local = has_value_.find(id);
      if (local == has_value_.end()) continue;
      if (!local->second) return false;
      substitute(fold, {{id, hold(region_->read(id), name, source.location)}});
    }
    result_.folds.push_back(std::move(fold[0]));
    return true;
  }

  // The largest parts that are always evaluated, vary, and do not depend on what is carried.
  void find_terms(const Expr& expr, std::vector<Expr>& terms) const {
    const auto is_carried = [&](const Expr& e) {
      return e->op == Op::Read && carried_.contains(e->symbol);
    };
    const auto varies = [&](const Expr& e) {
      return e->op == Op::Read && (!e->operands.empty() || has_value_.contains(e->symbol));
    };
    if (!any(expr, is_carried)) {
      if (any(expr, varies)) terms.push_back(expr);
      return;
    }
    const bool guards = expr->op == Op::Select || expr->op == Op::And || expr->op == Op::Or;
    for (std::size_t n = 0; n < (guards ? 1 : expr->operands.size()); ++n)
      find_terms(expr->operands[n], terms);
  }

  static Expr replaced(const Expr& expr, const std::map<Expr, Expr>& slots) {
    if (const auto slot = slots.find(expr); slot != slots.end()) return slot->second;
    std::vector<Expr> operands;
    operands.reserve(expr->operands.size());
    for (const Expr& operand : expr->operands) operands.push_back(replaced(operand, slots));
    return expr.with(std::move(operands));
  }

  Expr hold(const Expr& term, const std::string& scalar, const Location& location) {
    const bool is_named = term->op == Op::Read && term->operands.empty();
    const std::string name =
        is_named ? (*region_)[term->symbol].name + "_values" : scalar + "_terms";
    result_.arrays.push_back(add_buffer(*region_, name, term->type, {integer(length_)}));
    const Expr slot = region_->read(result_.arrays.back(), {lane_});
    result_.terms.push_back({Assign{slot, term}, location});
    return slot;
  }

  Region* region_;
  std::set<SymbolId> carried_;
  Expr lane_;
  std::int64_t length_;
  std::map<SymbolId, bool> has_value_;  // The independent scalars so far, as they were declared.
  FoldedBody result_;
};

// In the source's own state, a condition may be what keeps a read or an integer within bounds.
bool is_always_safe(const Expr& node, const std::vector<SymbolId>& arrays) {
  if (node->operands.empty()) return true;
  if (node->op == Op::Read) return std::ranges::count(arrays, node->symbol) > 0;
  return !node->type.is_integer() && std::ranges::all_of(node->operands, [&](const Expr& operand) {
    return is_always_safe(operand, arrays);
  });
}

std::optional<Expr> change_test(const Stmt& fold) {
  if (const auto* branch = fold.as<If>())
    return branch->else_body.empty() ? std::optional(branch->condition) : std::nullopt;
  const auto* store = fold.as<Assign>();
  const auto update = store ? as_update(fold, store->target->symbol) : std::nullopt;
  if (!update || store->target->type.kind != Kind::Floating) return std::nullopt;
  const Op op = update->reduction.op;
  if (op != Op::Min && op != Op::Max) return std::nullopt;
  return call(op == Op::Min ? Intrinsic::MayLower : Intrinsic::MayRaise, bool_type(),
              {store->target, update->value});
}

}  // namespace

bool is_exact_term(const Stmt& stmt) {
  return stmt.as<Contribute>() && stmt.as<Contribute>()->fold == ReduceOp::ExactSum;
}

std::optional<FoldedBody> separate_folds(Region& region, const Block& body, const Expr& lane,
                                         std::int64_t length) {
  std::set<SymbolId> carried = carried_by(region, body);
  const auto sets_nothing = [](const Stmt& stmt) {
    return uses(stmt).written.empty() && !is_exact_term(stmt);
  };
  if ((carried.empty() && std::ranges::none_of(body, is_exact_term)) ||
      std::ranges::any_of(body, sets_nothing) ||
      std::ranges::any_of(carried, [&](SymbolId id) { return region[id].is_field(); }))
    return std::nullopt;
  return FoldSeparator(region, std::move(carried), lane, length).run(body);
}

std::optional<Expr> may_change_anything(const FoldedBody& body) {
  const std::set<SymbolId> carried = assigned(body.folds);
  Expr result = boolean(false);
  for (const Stmt& fold : body.folds) {
    const auto test = change_test(fold);
    // A test of the terms alone, as in a masked sum, would hold in most blocks.
    if (!test || !is_always_safe(*test, body.arrays) ||
        std::ranges::none_of(carried, [&](SymbolId id) { return mentions(*test, id); }))
      return std::nullopt;
    result = either(result, *test);
  }
  return result;
}

}  // namespace stencilcc::passes
