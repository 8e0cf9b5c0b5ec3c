#include "ir/polynomial.h"

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <numeric>
#include <stdexcept>
#include <tuple>

#include "ir/walk.h"

namespace stencilcc::ir {
namespace {

std::int64_t checked(bool overflow, std::int64_t result) {
  if (overflow) throw std::overflow_error("an index has a coefficient past 64 bits");
  return result;
}

std::int64_t times(std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  const bool overflow = __builtin_mul_overflow(a, b, &result);
  return checked(overflow, result);
}

Expr product(const Polynomial::Monomial& monomial, std::int64_t coefficient, const Type& type) {
  std::optional<Expr> result;
  if (std::abs(coefficient) != 1 || monomial.empty()) result = integer(coefficient, type);
  for (const Expr& atom : monomial) {
    const Expr factor = convert(atom, type);
    if (result)
      result = binary(Op::Multiply, *result, factor);
    else
      result = coefficient < 0 ? unary(Op::Negate, factor) : factor;
  }
  return result.value_or(Expr());
}

// `value == 0` or `value >= 0`, with the negative terms moved across.
Expr comparison(const Polynomial& value, bool equality) {
  Polynomial left;
  Polynomial right;
  for (const auto& [monomial, coefficient] : value.terms()) {
    if (monomial.empty()) continue;
    if (monomial.size() == 1 && monomial[0]->type.kind == Kind::Bool)
      return coefficient > 0 ? monomial[0] : negation(monomial[0]);
    if (coefficient > 0)
      left = left + Polynomial::term(monomial, coefficient);
    else
      right = right - Polynomial::term(monomial, coefficient);
  }
  const std::int64_t constant = value.constant_term();
  if (left == 0)
    return binary(equality ? Op::Equal : Op::LessEqual, safe_expr(right), integer(constant));
  if (!equality && constant < 0)
    return binary(Op::Greater, safe_expr(left), safe_expr(right - constant - 1));
  return binary(equality ? Op::Equal : Op::GreaterEqual, safe_expr(left),
                safe_expr(right - constant));
}

}  // namespace

Polynomial::Polynomial(std::int64_t constant) { add({}, constant); }

Polynomial::Polynomial(const Expr& expr) {
  const auto operand = [&](std::size_t n) { return Polynomial(expr->operands[n]); };
  const bool exact = expr->type.kind == Kind::Signed;
  const bool conversion = expr->op == Op::Cast || expr->op == Op::Convert;
  if (expr->op == Op::Literal && expr->value) {
    add({}, *expr->value);
  } else if (conversion && expr->operands[0]->type.kind == Kind::Bool && exact &&
             constant_value(expr)) {
    add({}, *constant_value(expr));
  } else if (conversion && expr->operands[0]->type.is_integer() &&
             (holds_all_values(expr->type, expr->operands[0]->type) || constant_value(expr))) {
    *this = operand(0);
  } else if (conversion && exact && expr->op == Op::Cast && expr->type.bits == 64 &&
             expr->operands[0]->type.is_integer() && expr->operands[0]->op == Op::Read) {
    *this = atom(convert(expr->operands[0], wide_type()));
  } else if (exact && expr->op == Op::Add) {
    *this = operand(0) + operand(1);
  } else if (exact && expr->op == Op::Subtract) {
    *this = operand(0) - operand(1);
  } else if (exact && expr->op == Op::Multiply) {
    *this = operand(0) * operand(1);
  } else if (exact && expr->op == Op::Negate) {
    *this = Polynomial() - operand(0);
  } else {
    *this = atom(expr);
  }
}

Polynomial Polynomial::atom(const Expr& expr) { return term({expr}, 1); }

Polynomial Polynomial::term(Monomial monomial, std::int64_t coefficient) {
  std::sort(monomial.begin(), monomial.end());
  Polynomial result;
  result.add(monomial, coefficient);
  return result;
}

void Polynomial::add(const Monomial& monomial, std::int64_t coefficient) {
  std::int64_t sum = 0;
  const auto entry = terms_.try_emplace(monomial, 0).first;
  const bool overflow = __builtin_add_overflow(entry->second, coefficient, &sum);
  entry->second = checked(overflow, sum);
  if (sum == 0) terms_.erase(entry);
}

Polynomial operator+(Polynomial a, const Polynomial& b) {
  for (const auto& [monomial, coefficient] : b.terms_) a.add(monomial, coefficient);
  return a;
}

Polynomial operator-(const Polynomial& a, const Polynomial& b) {
  Polynomial result = a;
  for (const auto& [monomial, coefficient] : b.terms_) result.add(monomial, times(coefficient, -1));
  return result;
}

Polynomial operator*(const Polynomial& a, const Polynomial& b) {
  Polynomial result;
  for (const auto& [left, x] : a.terms_) {
    for (const auto& [right, y] : b.terms_) {
      Polynomial::Monomial monomial;
      std::merge(left.begin(), left.end(), right.begin(), right.end(),
                 std::back_inserter(monomial));
      result.add(monomial, times(x, y));
    }
  }
  return result;
}

std::int64_t Polynomial::constant_term() const {
  return !terms_.empty() && terms_.begin()->first.empty() ? terms_.begin()->second : 0;
}

std::int64_t Polynomial::content() const {
  std::int64_t divisor = 0;
  for (const auto& [monomial, coefficient] : terms_) divisor = std::gcd(divisor, coefficient);
  return divisor;
}

std::optional<std::int64_t> Polynomial::as_constant() const {
  if (degree() == 0) return constant_term();
  const Polynomial numbers = folded();
  return numbers.degree() == 0 ? std::optional(numbers.constant_term()) : std::nullopt;
}

std::optional<SymbolId> Polynomial::as_symbol() const {
  if (terms_.size() != 1) return std::nullopt;
  const auto& [monomial, coefficient] = *terms_.begin();
  const bool scalar = coefficient == 1 && monomial.size() == 1 && monomial[0]->op == Op::Read &&
                      monomial[0]->operands.empty();
  return scalar ? std::optional(monomial[0]->symbol) : std::nullopt;
}

bool Polynomial::mentions(SymbolId symbol) const {
  return std::ranges::any_of(terms_, [&](const auto& term) {
    return std::ranges::any_of(term.first,
                               [&](const Expr& atom) { return ir::mentions(atom, symbol); });
  });
}

std::size_t Polynomial::degree() const {
  std::size_t result = 0;
  for (const auto& [monomial, coefficient] : terms_) result = std::max(result, monomial.size());
  return result;
}

Polynomial Polynomial::folded() const {
  const bool named = std::ranges::any_of(terms_, [](const auto& term) {
    return std::ranges::any_of(term.first, [](const Expr& atom) { return atom->op != Op::Read; });
  });
  if (!named) return *this;
  return map_atoms([](const Expr& expr) {
    const auto value = constant_value(expr);
    return value ? Polynomial(*value) : atom(expr);
  });
}

Polynomial Polynomial::map_atoms(const std::function<Polynomial(const Expr&)>& replace) const {
  Polynomial result;
  for (const auto& [monomial, coefficient] : terms_) {
    Polynomial part = coefficient;
    for (const Expr& expr : monomial) part = part * replace(expr);
    result = std::move(result) + part;
  }
  return result;
}

std::optional<Polynomial> Polynomial::coefficient(SymbolId symbol) const {
  Polynomial result;
  for (const auto& [monomial, coefficient] : terms_) {
    Monomial others;
    for (const Expr& expr : monomial) {
      if (!ir::mentions(expr, symbol))
        others.push_back(expr);
      else if (expr->op != Op::Read || expr->symbol != symbol)
        return std::nullopt;
    }
    if (others.size() + 1 < monomial.size()) return std::nullopt;
    if (others.size() < monomial.size()) result.add(others, coefficient);
  }
  return result;
}

std::pair<Polynomial, Polynomial> Polynomial::divide(const Polynomial& divisor) const {
  if (divisor.terms_.empty()) return {{}, *this};
  // Graded order, so that each step leaves only smaller terms and the division ends.
  const auto smaller = [](const auto& a, const auto& b) {
    return a.first.size() != b.first.size() ? a.first.size() < b.first.size() : a.first < b.first;
  };
  const auto& [lead, scale] = *std::ranges::max_element(divisor.terms_, smaller);
  Polynomial quotient;
  Polynomial remainder;
  Polynomial rest = *this;
  while (!rest.terms_.empty()) {
    const auto [monomial, coefficient] = *std::ranges::max_element(rest.terms_, smaller);
    if (coefficient % scale == 0 &&
        std::includes(monomial.begin(), monomial.end(), lead.begin(), lead.end())) {
      Monomial factor;
      std::set_difference(monomial.begin(), monomial.end(), lead.begin(), lead.end(),
                          std::back_inserter(factor));
      quotient.add(factor, coefficient / scale);
      rest = rest - term(factor, coefficient / scale) * divisor;
    } else {
      remainder.add(monomial, coefficient);
      rest.terms_.erase(monomial);
    }
  }
  return {quotient, remainder};
}

Type Polynomial::natural_type() const {
  for (const auto& [monomial, coefficient] : terms_) {
    if (coefficient != static_cast<std::int32_t>(coefficient)) return wide_type();
    for (const Expr& expr : monomial)
      if (!holds_all_values(int_type(), expr->type)) return wide_type();
  }
  return int_type();
}

Expr Polynomial::expr(const Type& type) const { return sum(std::nullopt, type); }

Expr Polynomial::added_to(const Expr& head) const { return sum(head, head->type); }

Expr Polynomial::sum(std::optional<Expr> head, const Type& type) const {
  const Type computed = common_type(type, natural_type());
  // Positive terms first, then by degree; the newest symbol first, which puts counters before
  // sizes; named constants and the number last.
  std::vector<std::pair<Monomial, std::int64_t>> ordered(terms_.rbegin(), terms_.rend());
  std::ranges::stable_sort(ordered, {}, [](const auto& term) {
    const bool named = !term.first.empty() && term.first.back()->op == Op::Constant;
    return std::tuple(term.first.empty(), named, term.second < 0,
                      -static_cast<int>(term.first.size()));
  });
  const auto positive = std::ranges::find_if(ordered, [](const auto& t) { return t.second > 0; });
  if (!head && positive != ordered.end()) std::rotate(ordered.begin(), positive, positive + 1);

  for (const auto& [monomial, coefficient] : ordered) {
    head = head ? binary(coefficient < 0 ? Op::Subtract : Op::Add, *head,
                         product(monomial, std::abs(coefficient), computed))
                : product(monomial, coefficient, computed);
  }
  return head.value_or(integer(0, computed));
}

Expr safe_expr(const Polynomial& value) {
  return value.expr(value.as_symbol() || value.as_constant() ? int_type() : wide_type());
}

Expr is_zero(const Polynomial& value) { return comparison(value, true); }
Expr is_nonnegative(const Polynomial& value) { return comparison(value, false); }

std::optional<std::int64_t> constant_difference(const Expr& a, const Expr& b) {
  return (Polynomial(a) - Polynomial(b)).as_constant();
}

Expr offset_by(const Expr& expr, std::int64_t offset) {
  if (offset == 0) return expr;
  if (expr->op == Op::Min || expr->op == Op::Max)
    return binary(expr->op, offset_by(expr->operands[0], offset),
                  offset_by(expr->operands[1], offset));
  return (Polynomial(expr) + offset).expr(expr->type == wide_type() ? wide_type() : int_type());
}

}  // namespace stencilcc::ir
