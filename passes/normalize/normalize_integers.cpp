// Brings counters, bounds and subscripts into signed arithmetic, where nothing wraps around.
//
//   for (unsigned i = 1; i < n; ++i)          for (long i = 1; i < n; ++i)
//     out[i] = in[i - 1u];              =>      out[i] = in[i - 1];
//
// An unsigned or narrowed result is replaced by the exact one where that is provably in range, or
// where an entry check can tell. Otherwise it stays as written, and is unknown to the analyses.

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "ir/analysis/extents.h"
#include "ir/analysis/margins.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/normalize/steps.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

bool is_size_type(const Type& type) { return type.kind == Kind::Unsigned && type.bits == 64; }

bool has_atom(const Polynomial& polynomial, const std::function<bool(const Expr&)>& test) {
  return std::ranges::any_of(
      polynomial.terms(), [&](const auto& term) { return std::ranges::any_of(term.first, test); });
}

bool has_size_atom(const Polynomial& polynomial) {
  return has_atom(polynomial, [](const Expr& atom) {
    return is_size_type(atom->type) && !constant_value(atom);
  });
}

bool reads_as_signed(const Expr& expr) {
  if (!is_conversion(expr) || expr->type.kind != Kind::Signed) return false;
  const Expr& operand = expr->operands[0];
  return operand->op == Op::Read && operand->operands.empty() &&
         operand->type.kind == Kind::Unsigned && operand->type.bits == expr->type.bits &&
         operand->type.bits < 64;
}

// Unsigned scalars such as `shift` in `in[i + (int)shift]`, which may stand for negative numbers.
std::set<SymbolId> only_read_as_signed(const Region& region) {
  std::map<SymbolId, int> other_reads;
  visit(region.body, [&](const Stmt& stmt) {
    for (const Expr* expr : expressions(stmt))
      visit(*expr, [&](const Expr& node) {
        if (node->op == Op::Read) ++other_reads[node->symbol];
        if (reads_as_signed(node)) --other_reads[node->operands[0]->symbol];
      });
  });
  std::set<SymbolId> result;
  for (const auto& [id, count] : other_reads)
    if (count == 0) result.insert(id);
  return result;
}

// The scalars whose definitions share nothing with what else the statements read, so that nothing
// is gained by looking into them.
std::set<SymbolId> loners(const Region& region) {
  std::map<SymbolId, std::set<SymbolId>> readers;
  const std::function<void(SymbolId, SymbolId)> add = [&](SymbolId reader, SymbolId id) {
    if (!readers[id].insert(reader).second) return;
    std::vector<Expr> parts = {region[id].definition.value_or(Expr())};
    for (const Axis& axis : region[id].axes) parts.push_back(axis.extent.value_or(Expr()));
    for (const Expr& part : parts)
      visit(part, [&](const Expr& node) {
        if (node->op == Op::Read) add(reader, node->symbol);
      });
  };
  std::set<SymbolId> result = uses(region.body).read;
  for (const SymbolId id : result) add(id, id);
  for (const auto& [id, sharing] : readers)
    if (sharing.size() > 1)
      for (const SymbolId reader : sharing) result.erase(reader);
  return result;
}

// `a < b ? a : b`, as a macro writes a minimum.
std::optional<Op> as_extreme(const Expr& choice) {
  if (choice->op != Op::Select || choice->type.kind != Kind::Signed) return std::nullopt;
  const Expr& test = choice->operands[0];
  if (test->op < Op::Less || test->op > Op::GreaterEqual ||
      test->operands[0]->type.kind != Kind::Signed)
    return std::nullopt;
  const bool is_less = test->op == Op::Less || test->op == Op::LessEqual;
  for (const std::size_t first : {0, 1})
    if (constant_difference(test->operands[first], choice->operands[1]) == 0 &&
        constant_difference(test->operands[1 - first], choice->operands[2]) == 0)
      return is_less == (first == 0) ? Op::Min : Op::Max;
  return std::nullopt;
}

enum class Use : std::uint8_t { Bound, Subscript, Comparison };

class Normalizer {
 public:
  explicit Normalizer(Region& region)
      : region_(&region),
        model_(region),
        read_as_signed_(only_read_as_signed(region)),
        loners_(loners(region)) {}

  void run(Stmt& stmt, const Scope& scope) {
    for (Expr* expr : expressions(stmt))
      *expr = rewrite(*expr, scope, [&](const Expr& node, const Scope& where) {
        scope_ = where;
        return normalized(node);
      });
    auto* loop = stmt.as<Loop>();
    if (!loop) return;
    scope_ = scope;
    loop->first = bound(loop->first);
    loop->bound = bound(loop->bound);
    const auto step = constant_value(loop->step);
    if (step) loop->step = integer(*step);
    Type& type = (*region_)[loop->counter].type;
    if (type.kind == Kind::Signed && type.bits >= 32) return;
    source_types_[loop->counter] = type;
    type = type.bits < 32 ? int_type() : wide_type();
    substitute(loop->body, {{loop->counter, region_->read(loop->counter)}});
  }

  std::vector<Margin> margins;

 private:
  Expr bound(const Expr& expr) {
    use_ = Use::Bound;
    const Polynomial exact = value(expr);
    // No loop gets this far, so the limit changes nothing but the type.
    if (has_size_atom(exact)) return convert(binary(Op::Min, expr, max_index()), wide_type());
    if (expr->type.kind == Kind::Signed && exact == Polynomial(expr)) return expr;
    return exact.expr(expr->type.bits < 32 || expr->type == int_type() ? int_type() : wide_type());
  }

  Expr normalized(const Expr& node) {
    if (node->op == Op::Read && !node->operands.empty()) {
      use_ = Use::Subscript;
      std::vector<Expr> index;
      for (const Expr& subscript : node->operands) {
        // Addresses wrap around just as 64-bit unsigned numbers do.
        const Polynomial exact =
            is_size_type(subscript->type) ? residue(subscript) : value(subscript);
        const bool all_int = !any(subscript, [](const Expr& part) {
          return part->type.is_integer() && !holds_all_values(int_type(), part->type);
        });
        index.push_back(exact.expr(all_int ? int_type() : wide_type()));
      }
      return node.with(std::move(index));
    }
    if (is_comparison(node->op) && node->operands[0]->type.kind == Kind::Unsigned &&
        model_.is_positional(node)) {
      use_ = Use::Comparison;
      const Polynomial left = value(node->operands[0]);
      const Polynomial right = value(node->operands[1]);
      const auto unresolved = [](const Expr& atom) {
        return atom->type.kind == Kind::Unsigned && !atom->operands.empty();
      };
      if (!has_size_atom(left) && !has_size_atom(right) && !has_atom(left, unresolved) &&
          !has_atom(right, unresolved))
        return binary(node->op, left.expr(wide_type()), right.expr(wide_type()));
    }
    return node;
  }

  Polynomial variable(const Expr& expr) {
    const Symbol& symbol = (*region_)[expr->symbol];
    if (!model_.is_stable(expr)) return Polynomial::atom(expr);
    if (use_ == Use::Subscript && symbol.definition && model_.is_stable(*symbol.definition) &&
        !loners_.contains(expr->symbol)) {
      // Strides must be seen for the products that they are.
      Polynomial defined = value(*symbol.definition);
      if (!has_atom(defined,
                    [](const Expr& a) { return !a->operands.empty() && !is_size_as_index(a); }))
        return defined;
    }
    if (!is_size_type(expr->type)) return Polynomial::atom(expr);
    // A limit that is only compared may well be SIZE_MAX, which an entry check would turn away.
    if (use_ != Use::Comparison) sizes_.insert(expr->symbol);
    return Polynomial::atom(sizes_.contains(expr->symbol) ? convert(expr, wide_type()) : expr);
  }

  std::optional<Polynomial> ring_operation(const Expr& expr,
                                           Polynomial (Normalizer::*of)(const Expr&)) {
    const auto operand = [&](std::size_t n) { return (this->*of)(expr->operands[n]); };
    switch (expr->op) {
      case Op::Add:
        return operand(0) + operand(1);
      case Op::Subtract:
        return operand(0) - operand(1);
      case Op::Negate:
        return Polynomial() - operand(0);
      case Op::Multiply: {
        // A hash function's factors are no strides, and would overflow.
        constexpr std::int64_t max_factor = std::int64_t{1} << 30;
        for (const Expr& factor : expr->operands)
          if (expr->type.kind == Kind::Unsigned && constant_value(factor) > max_factor)
            return std::nullopt;
        return operand(0) * operand(1);
      }
      default:
        return std::nullopt;
    }
  }

  // Equal to the expression, modulo the period of its type.
  Polynomial residue(const Expr& expr) {
    if (is_conversion(expr) && expr->operands[0]->type.is_integer()) {
      const Expr& operand = expr->operands[0];
      return operand->type.bits >= expr->type.bits ? residue(operand) : value(operand);
    }
    if (expr->type.kind == Kind::Unsigned && !expr->operands.empty())
      if (auto result = ring_operation(expr, &Normalizer::residue)) return *result;
    if (expr->op == Op::Select && is_size_type(expr->type) && use_ == Use::Subscript &&
        consumer_ == Op::Read) {
      const Scope outer = scope_;
      const auto arm = [&](std::size_t n) {
        scope_ = operand_scope(outer, expr, n);
        Polynomial exact = residue(expr->operands[n]);
        scope_ = outer;
        return exact;
      };
      if (const Polynomial yes = arm(1), no = arm(2); !has_size_atom(yes) && !has_size_atom(no))
        return Polynomial::atom(
            select(expr->operands[0], yes.expr(wide_type()), no.expr(wide_type())));
    }
    return unwrapped(expr);
  }

  // Equal to the expression.
  Polynomial value(const Expr& expr) {
    if (reads_as_signed(expr) && read_as_signed_.contains(expr->operands[0]->symbol) &&
        model_.is_stable(expr))
      return Polynomial::atom(expr);
    if (is_conversion(expr) && expr->operands[0]->type.is_integer()) {
      const Expr& operand = expr->operands[0];
      const auto counter = source_types_.find(operand->symbol);
      const bool restores = operand->op == Op::Read && counter != source_types_.end() &&
                            counter->second == expr->type;
      if (restores || holds_all_values(expr->type, operand->type)) return value(operand);
    } else if (expr->type.kind != Kind::Unsigned ||
               (expr->op != Op::Add && expr->op != Op::Subtract && expr->op != Op::Multiply)) {
      return unwrapped(expr);
    }
    const Polynomial exact = residue(expr);
    return is_in_range(exact, expr->type) ? exact : Polynomial::atom(expr);
  }

  // The value of an operation that does not itself wrap around.
  Polynomial unwrapped(const Expr& expr) {
    if (expr->op == Op::Read) return expr->operands.empty() ? variable(expr) : Polynomial(expr);
    if (expr->type.kind == Kind::Signed)
      if (auto result = ring_operation(expr, &Normalizer::value)) return *result;
    const bool by_value = expr->op == Op::Divide || expr->op == Op::Remainder ||
                          expr->op == Op::Min || expr->op == Op::Max || expr->op == Op::ShiftRight;
    if (!by_value && expr->op != Op::Select) return Polynomial(expr);
    const std::size_t count = expr->operands.size();
    const Scope outer = scope_;
    std::vector<Expr> exact;
    for (std::size_t n = count - 2; n < count; ++n) {
      scope_ = operand_scope(outer, expr, n);
      // What is divided or compared may be a hash or a ring's index, meant to wrap around.
      const Op enclosing = std::exchange(consumer_, expr->op);
      const Polynomial operand = value(expr->operands[n]);
      consumer_ = enclosing;
      scope_ = outer;
      if (has_size_atom(operand)) return Polynomial(expr);
      exact.push_back(operand.expr(expr->type == int_type() ? int_type() : wide_type()));
    }
    if (const auto extreme = as_extreme(expr))
      return Polynomial::atom(binary(*extreme, exact[0], exact[1]));
    return Polynomial::atom(by_value ? binary(expr->op, exact[0], exact[1])
                                     : select(expr->operands[0], exact[0], exact[1]));
  }

  // May add an entry check.
  bool is_in_range(const Polynomial& exact, const Type& type) {
    if (has_size_atom(exact)) return false;
    if ((use_ == Use::Comparison || consumer_ != Op::Read) && type.bits == 64) {
      const bool small =
          exact.degree() < 2 &&
          std::ranges::all_of(
              exact.terms(),
              [](const auto& t) { return std::abs(t.second) <= (t.first.empty() ? 1 << 30 : 4); });
      if (!small) return false;
    }
    if (type == wide_type()) return true;  // The sizes' own checks keep it from overflowing.
    const int bits = std::min(type.bits, 63) - (type.kind == Kind::Signed ? 1 : 0);
    const std::int64_t most = std::numeric_limits<std::int64_t>::max() >> (63 - bits);
    const std::int64_t least = type.kind == Kind::Signed ? -most - 1 : 0;
    const Set domain = model_.domain(scope_);
    const bool low_end = model_.proves_nonnegative(domain, exact - least);
    const bool high_end = type.bits == 64 || model_.proves_nonnegative(domain, most - exact);
    if (low_end && high_end) return true;

    // Only a value on its way to an address or a loop's end can be expected not to wrap around.
    const auto when = model_.entry_condition(scope_);
    const auto range = polynomial_range(model_, scope_, exact);
    if (use_ == Use::Comparison || consumer_ == Op::Remainder || type.bits < 32 || !when || !range)
      return false;
    std::vector<Margin> needed;
    if (!low_end) needed.push_back({*when, Polynomial(range->first) - least});
    if (!high_end) needed.push_back({*when, most - Polynomial(range->last)});
    for (const Margin& margin : needed)
      if (model_.proves_nonnegative(domain, Polynomial(-1) - margin.room)) return false;
    for (const Margin& margin : needed) add_margin(model_, margin, margins);
    return true;
  }

  Region* region_;
  Model model_;
  std::set<SymbolId> read_as_signed_;
  std::set<SymbolId> loners_;

  Scope scope_;
  Use use_ = Use::Bound;
  Op consumer_ = Op::Read;  // The innermost operation that needs its operands' true values.
  std::map<SymbolId, Type> source_types_;
  std::set<SymbolId> sizes_;
};

}  // namespace

void normalize_integers(Region& region) {
  Normalizer normalizer(region);
  outermost_first(region.body, nullptr, [&](Block& block, const Scope& scope) {
    for (Stmt& stmt : block) normalizer.run(stmt, scope);
  });
  if (normalizer.margins.empty()) return;
  Model model(region);
  for (const Margin& margin : normalizer.margins) {
    const Expr fits = all_hold({margin});
    if (simplified(model, fits, nullptr) != boolean(true))
      add_check(region, fits, "an index wraps around");
  }
}

}  // namespace stencilcc::passes
