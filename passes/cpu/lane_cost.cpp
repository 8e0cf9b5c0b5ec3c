#include "passes/cpu/lane_cost.h"

#include <algorithm>
#include <cstdlib>

#include <map>
#include "ir/analysis/access.h"
#include "ir/analysis/cost.h"
#include "ir/analysis/lanes.h"
#include "ir/path.h"
#include "ir/simplify.h"
#include "ir/walk.h"

namespace stencilcc::passes {

using namespace ir;

namespace {

constexpr double lane_count = 4;
constexpr double small_call = 8;  // To `fmin` or `fmax`.

// Compilers turn these powers into a product or a quotient.
bool is_folded_power(const Expr& node) {
  if (node->intrinsic != Intrinsic::Pow) return false;
  Expr exponent = node->operands[1];
  while (is_conversion(exponent)) exponent = Expr(exponent->operands[0]);
  const bool is_negative = exponent->op == Op::Negate;
  if (is_negative) exponent = Expr(exponent->operands[0]);
  const double value = exponent->value               ? double(*exponent->value)
                       : exponent->op == Op::Literal ? std::strtod(exponent->text.c_str(), nullptr)
                                                     : 3;
  return value == 1 || (!is_negative && (value == 0 || value == 2));
}

bool is_small_call(const Expr& node) {
  return node->intrinsic == Intrinsic::Fmin || node->intrinsic == Intrinsic::Fmax;
}

// Of the node without its operands.
double node_cost(const Expr& node) {
  if (is_small_call(node)) return small_call;
  if (is_folded_power(node)) return 1;
  if (node->op == Op::Call || node->op == Op::Read)
    return double(cost(node.with(std::vector<Expr>(node->operands.size()))));
  if (node->operands.empty() || node->operands[0]->type.is_integer()) return 0;
  return node->op == Op::Divide ? 8 : 1;
}

double expression_cost(const Expr& expr) {
  double total = 0;
  visit(expr, [&](const Expr& node) { total += node_cost(node); });
  return total;
}

class LaneCost {
 public:
  LaneCost(Model& model, const Loop& loop) : model_(&model), lanes_(model.region(), loop) {}

  [[nodiscard]] double of(const Block& block, const Scope& scope) const {
    double total = 0;
    for (const Stmt& stmt : block) total += of(stmt, scope);
    return total;
  }

 private:
  // Lanes that part ways take both branches, and the most rounds that any needs.
  [[nodiscard]] double of(const Stmt& stmt, const Scope& scope) const {
    constexpr double mask = 3;
    double own = 0;
    bool diverges = false;
    for (const Expr* expr : expressions(stmt)) {
      own += of(*expr);
      diverges = diverges || lanes_.varies(*expr);
    }
    if (const auto* store = stmt.as<Assign>(); store && !lanes_.is_vector(store->target->symbol)) {
      if (!diverges) return own;
      if (!lanes_.is_vector_operation(store->target))
        return one_by_one(store->target) + one_by_one(store->value);
      return own + of(store->target) / 2;
    }
    const auto inner = blocks(stmt);
    double within = 0;
    for (std::size_t n = 0; n < inner.size(); ++n) within += of(*inner[n], inside(scope, stmt, n));
    if (inner.empty()) return own;
    if (diverges) own += mask, within *= 1.25;
    if (stmt.as<If>()) return own + within / 2;
    return (own + within) *
           (stmt.as<Loop>() ? typical_trips(*model_, *stmt.as<Loop>(), scope) : typical_rounds);
  }

  static double one_by_one(const Expr& expr) { return lane_count * (expression_cost(expr) + 2); }

  [[nodiscard]] double of(const Expr& expr) const {
    if (!lanes_.varies(expr)) return expression_cost(expr);
    const bool is_vector = lanes_.is_vector_operation(expr);
    if (expr->op == Op::Read && !expr->operands.empty()) {
      if (!is_vector) return one_by_one(expr);
      return lanes_.is_vector(expr->symbol) || lanes_.stride(expr) == 1 ? 1.25 : 2 * lane_count;
    }
    double total = node_cost(expr);
    if (!is_vector) total = lane_count * (total + 2);
    if (has_exact_vector_version(expr)) total *= 1.4;
    for (const Expr& operand : expr->operands) total += of(operand);
    return total;
  }

  Model* model_;
  Lanes lanes_;
};

}  // namespace

double typical_trips(Model& model, const Loop& loop, const Scope& scope) {
  constexpr double guess = 64;
  const Polynomial trips = Polynomial(trip_count(header(loop))).folded();
  if (const auto count = trips.as_constant()) return std::max(double(*count), 1.0);
  const auto range = model.is_stable(trips.expr()) ||
                             any(loop.step, [](const Expr& node) { return node->op == Op::Read; })
                         ? std::nullopt
                         : model.range(scope, trips);
  const auto most = range ? constant_value(range->last) : std::nullopt;
  return most ? std::clamp(double(*most + 1) / 2, 1.0, guess) : guess;
}

double scalar_cost(const Stmt& stmt) {
  double total = 0;
  for (const Expr* expr : expressions(stmt)) total += expression_cost(*expr);
  return total;
}

bool has_scalar_call(const Region& region, const Block& block) {
  const auto stays_scalar = [&](const Expr& node) {
    return is_small_call(node) || (is_library_call(node) && is_mathematical(node->intrinsic) &&
                                   !is_folded_power(node) && !region.vector_math);
  };
  bool found = false;
  visit(block, [&](const Stmt& stmt) {
    for (const Expr* expr : expressions(stmt)) found = found || any(*expr, stays_scalar);
  });
  return found;
}

bool has_stubborn_branch(Model& model, const Loop& loop) {
  const Region& region = model.region();
  const Lanes lanes(region, loop);
  std::map<Expr, bool> is_only_in_branches;
  for (const Access& access : accesses(region, loop.body, nullptr)) {
    if (access.index.empty()) continue;
    const bool is_in_branch =
        std::ranges::any_of(levels(access.scope), [&](const Enclosing* level) {
          return level->condition && lanes.varies(*level->condition);
        });
    is_only_in_branches.try_emplace(region.read(access.symbol, access.index), true).first->second &=
        is_in_branch;
  }
  const auto is_on_data = [&](const Stmt& stmt) {
    const auto* branch = stmt.as<If>();
    return branch && lanes.varies(branch->condition);
  };
  bool has_nested = false;
  visit(loop.body, [&](const Stmt& stmt) {
    if (is_on_data(stmt))
      for (const Block* arm : blocks(stmt))
        visit(*arm, [&](const Stmt& inner) { has_nested = has_nested || is_on_data(inner); });
  });
  return std::ranges::any_of(is_only_in_branches, [&](const auto& entry) {
    return entry.second && (has_nested || table_axes(region[entry.first->symbol]) > 0);
  });
}

double cost_in_lanes(Model& model, const Loop& loop, const Scope& scope) {
  return LaneCost(model, loop).of(loop.body, inside(scope, header(loop))) / lane_count;
}

}  // namespace stencilcc::passes
