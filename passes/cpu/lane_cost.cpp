#include "passes/cpu/lane_cost.h"

#include <algorithm>
#include <cstdlib>

#include "ir/analysis/cost.h"
#include "ir/analysis/lanes.h"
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
  LaneCost(const Region& region, const Loop& loop) : lanes_(region, loop) {}

  [[nodiscard]] double of(const Block& block) const {
    double total = 0;
    for (const Stmt& stmt : block) total += of(stmt);
    return total;
  }

 private:
  // Lanes that part ways take both branches, and the most rounds that any needs.
  [[nodiscard]] double of(const Stmt& stmt) const {
    constexpr double mask = 3;
    double own = 0;
    bool diverges = false;
    for (const Expr* expr : expressions(stmt)) {
      own += of(*expr);
      diverges = diverges || lanes_.varies(*expr);
    }
    if (const auto* store = stmt.as<Assign>(); store && !lanes_.is_vector(store->target->symbol)) {
      if (!lanes_.is_vector_operation(store->target))
        return one_by_one(store->target) + one_by_one(store->value);
      return own + of(store->target) / 2;
    }
    if (const auto* branch = stmt.as<If>())
      return own + (diverges ? mask : 0) +
             (of(branch->then_body) + of(branch->else_body)) * (diverges ? 0.8 : 0.5);
    if (blocks(stmt).empty()) return own;
    const double trips = stmt.as<Loop>() ? typical_trips(*stmt.as<Loop>()) : typical_rounds;
    return diverges ? 1.4 * trips * (own + mask + of(*blocks(stmt)[0]))
                    : trips * (own + of(*blocks(stmt)[0]));
  }

  static double one_by_one(const Expr& expr) { return lane_count * (expression_cost(expr) + 2); }

  [[nodiscard]] double of(const Expr& expr) const {
    if (!lanes_.varies(expr)) return expression_cost(expr);
    const bool is_vector = lanes_.is_vector_operation(expr);
    if (expr->op == Op::Read && !expr->operands.empty()) {
      if (!is_vector) return one_by_one(expr);
      return lanes_.is_vector(expr->symbol) || lanes_.stride(expr) == 1 ? 1.25 : lane_count + 2;
    }
    double total = node_cost(expr);
    if (!is_vector) total = lane_count * (total + 2);
    if (has_exact_vector_version(expr)) {
      const bool has_fixed_base =
          expr->intrinsic == Intrinsic::Pow &&
          !any(expr->operands[0], [](const Expr& node) { return node->op == Op::Read; });
      total *= has_fixed_base ? lane_count : 1.7;
    }
    for (const Expr& operand : expr->operands) total += of(operand);
    return total;
  }

  Lanes lanes_;
};

}  // namespace

double typical_trips(const Loop& loop) {
  constexpr double guess = 64;
  constexpr double few = 3;
  const auto step = constant_value(loop.step);
  if (const auto length = constant_difference(loop.bound, loop.first); length && step)
    return std::max(double(*length) / double(*step), 1.0);
  // `for (c = p + 1; c < 5; ++c)`
  const auto end = constant_value(runs_backward(loop.step) ? loop.first : loop.bound);
  return end && *end > 0 && *end <= 8 ? few : guess;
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

double cost_in_lanes(const Region& region, const Loop& loop) {
  return LaneCost(region, loop).of(loop.body) / lane_count;
}

}  // namespace stencilcc::passes
