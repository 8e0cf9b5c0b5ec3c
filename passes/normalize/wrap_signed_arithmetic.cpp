// Under -fwrapv signed arithmetic wraps around, and the analyses take it not to. So index
// arithmetic gets an entry check that it stays in range, and all other arithmetic becomes unsigned.
//
//   a[j * ni + i] = i * 73856093 < 0    =>    check j * ni + i fits an int, for all j and i
//                                             a[j * ni + i] = int(unsigned(i) * 73856093u) < 0
#include <algorithm>
#include <limits>

#include "ir/analysis/extents.h"
#include "ir/analysis/margins.h"
#include "ir/walk.h"
#include "passes/normalize/steps.h"

namespace stencilcc::passes {
namespace {
using namespace ir;

constexpr std::size_t longest_index = 200;

bool may_wrap(const Expr& node) {
  const Op op = node->op;
  return node->type.kind == Kind::Signed && !constant_value(node) &&
         (op == Op::Add || op == Op::Subtract || op == Op::Multiply || op == Op::Negate ||
          op == Op::ShiftLeft);
}

// The integers on which a subscript or a bound depends, or else a condition too.
std::set<SymbolId> shaping_integers(const Block& body, bool with_conditions) {
  std::set<SymbolId> found;
  const auto add = [&](const Expr& expr) {
    visit(expr, [&](const Expr& node) {
      if (node->op == Op::Read) found.insert(node->symbol);
    });
  };
  for (std::size_t known = 1; known != found.size();) {
    known = found.size();
    visit(body, [&](const Stmt& stmt) {
      const auto* declare = stmt.as<Declare>();
      for (const Expr* expr : expressions(stmt)) {
        if (stmt.as<Loop>() || (with_conditions && !blocks(stmt).empty()) ||
            (declare && found.contains(declare->symbol)))
          add(*expr);
        visit(*expr, [&](const Expr& node) {
          if (node->op == Op::Read) std::ranges::for_each(node->operands, add);
        });
      }
    });
  }
  return found;
}

class Wrapper {
 public:
  explicit Wrapper(Region& region)
      : region_(&region),
        model_(region),
        variables_(assigned(region.body)),
        shaping_(shaping_integers(region.body, true)),
        sizes_(shaping_integers(region.body, false)) {}

  void run() {
    walk(region_->body, nullptr);
    add_check(*region_, all_hold(margins_), "an index wraps around");
  }

 private:
  void walk(Block& block, const Scope& scope) {
    for (Stmt& stmt : block) {
      auto* declare = stmt.as<Declare>();
      const bool is_index = declare ? shaping_.contains(declare->symbol) : !blocks(stmt).empty();
      for (Expr* expr : expressions(stmt)) *expr = wrapped(*expr, scope, is_index);
      if (declare && declare->value && !variables_.contains(declare->symbol) &&
          !(*region_)[declare->symbol].is_field())
        if (const Expr value = substitute(*declare->value, values_);
            node_count(value) < longest_index && model_.is_positional(value))
          values_[declare->symbol] = value;
      const auto inner = blocks(stmt);
      for (std::size_t n = 0; n < inner.size(); ++n) {
        Stmt head = stmt;
        for (Block* each : blocks(head)) each->clear();
        for (Expr* expr : expressions(head)) *expr = substitute(*expr, values_);
        walk(*inner[n], inside(scope, head, n));
      }
    }
  }

  // Arithmetic modulo a power of two may be regrouped, so only a tree's root need be in range.
  Expr wrapped(const Expr& expr, const Scope& scope, bool is_index, bool is_checked = false) {
    if (may_wrap(expr) && !is_checked && !(is_index && check(expr, scope)))
      return cast(as_unsigned(expr, scope), expr->type);
    std::vector<Expr> operands;
    operands.reserve(expr->operands.size());
    for (std::size_t n = 0; n < expr->operands.size(); ++n)
      operands.push_back(wrapped(
          expr->operands[n], operand_scope(scope, expr, n),
          is_index || expr->op == Op::Read || (expr->op == Op::Select && n == 0), may_wrap(expr)));
    return expr.with(std::move(operands));
  }

  Expr as_unsigned(const Expr& expr, const Scope& scope) {
    const Type type = built_in({Kind::Unsigned, expr->type.bits}, false);
    if (!may_wrap(expr)) return cast(wrapped(expr, scope, false), type);
    const Expr first = as_unsigned(expr->operands[0], scope);
    if (expr->op == Op::Negate) return unary(Op::Negate, first);
    return binary(expr->op, first,
                  expr->op == Op::ShiftLeft ? wrapped(expr->operands[1], scope, false)
                                            : as_unsigned(expr->operands[1], scope));
  }

  // False for what looks like a hash, or is not known on entry.
  bool check(const Expr& expr, const Scope& scope) {
    constexpr std::int64_t largest_plausible_factor = 1 << 24;
    const Expr whole = substitute(expr, values_);
    if (!model_.is_positional(whole) || any(whole, [&](const Expr& node) {
          return node->op == Op::ShiftLeft ||
                 (node->op == Op::Read && model_.is_stable(node) &&
                  !sizes_.contains(node->symbol)) ||
                 std::abs(constant_value(node).value_or(0)) > largest_plausible_factor;
        }))
      return false;
    const auto when = model_.entry_condition(scope);
    const auto range = when ? rising_range(scope, Polynomial(whole), *when) : std::nullopt;
    if (!range) return false;
    // The checks are made in 64 bits, which no index fills.
    if (expr->type.bits == 64) return true;
    using Limits = std::numeric_limits<std::int32_t>;
    add_margin(model_, {*when, Polynomial(range->first) - Limits::min()}, margins_);
    add_margin(model_, {*when, Polynomial(Limits::max()) - Polynomial(range->last)}, margins_);
    return true;
  }

  // As polynomial_range(), with a check for each slope whose sign is not known.
  std::optional<Range> rising_range(const Scope& scope, const Polynomial& value, const Expr& when) {
    if (auto range = polynomial_range(model_, scope, value)) return range;
    Scope known = scope;
    for (const Header& loop : loops(scope)) {
      const auto slope = value.coefficient(loop.counter);
      if (!slope || slope->degree() == 0 || !model_.is_stable(slope->expr())) continue;
      add_margin(model_, {when, *slope}, margins_);
      known = under(known, is_nonnegative(*slope));
    }
    return polynomial_range(model_, known, value);
  }

  Region* region_;
  Model model_;
  std::set<SymbolId> variables_;
  std::set<SymbolId> shaping_;
  std::set<SymbolId> sizes_;
  Substitution values_;
  std::vector<Margin> margins_;
};

}  // namespace

void wrap_signed_arithmetic(Region& region) {
  if (!std::exchange(region.wraps, false)) return;
  // These come from before the region, where nothing was checked.
  region.facts.clear();
  for (Symbol& symbol : region.symbols) symbol.definition.reset();
  Wrapper(region).run();
}

}  // namespace stencilcc::passes
