// Sets of integer points and piecewise affine values over named variables: our view of isl.
//
// Each operation has a budget. One that runs out gives a lost result, which spreads through what
// is computed from it and about which nothing is ever proved.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/polynomial.h"

struct isl_set;
struct isl_pw_aff;

namespace stencilcc::ir {

using Variable = std::string;
// What each variable stands for, when a result is turned back into an expression.
using Meaning = std::function<std::optional<Polynomial>(const Variable&)>;

class Value;

class Set {
 public:
  static Set everything();
  static Set nothing();

  friend Set operator&(const Set& a, const Set& b);
  friend Set operator|(const Set& a, const Set& b);
  friend Set operator-(const Set& a, const Set& b);
  [[nodiscard]] bool is_empty() const;
  [[nodiscard]] bool implies(const Set& other) const;
  [[nodiscard]] bool is_inhabited() const;

  [[nodiscard]] std::vector<Variable> variables() const;
  [[nodiscard]] Set renamed(const std::function<Variable(const Variable&)>& name) const;
  // The points for which some value of the chosen variables is in the set.
  [[nodiscard]] Set exists(const std::function<bool(const Variable&)>& chosen) const;
  // A simpler set that agrees with this one wherever `known` holds.
  [[nodiscard]] Set given(const Set& known) const;
  // The extremes of one variable in terms of the others.
  [[nodiscard]] Value least(const Variable& variable) const;
  [[nodiscard]] Value greatest(const Variable& variable) const;
  [[nodiscard]] std::optional<Expr> expr(const Meaning& meaning) const;

 private:
  friend class Value;
  friend Set operator>=(const Value& a, const Value& b);
  explicit Set(isl_set* set);
  [[nodiscard]] isl_set* copy() const;
  [[nodiscard]] isl_set* along(const Variable& variable) const;
  std::shared_ptr<isl_set> set_;
};

class Value {
 public:
  Value(std::int64_t constant);  // NOLINT(google-explicit-constructor): lets `v + 1` be said.
  static Value variable(const Variable& name);
  static Value power_of_two(int exponent);
  static Value choose(const Set& condition, const Value& if_true, const Value& if_false);

  friend Value operator+(const Value& a, const Value& b);
  friend Value operator-(const Value& a, const Value& b);
  // In these four the second operand is a constant, and as a divisor it is positive.
  friend Value operator*(const Value& a, const Value& b);
  friend Value operator/(const Value& a, const Value& b);  // Truncates, as C does.
  [[nodiscard]] Value floor_divided(const Value& divisor) const;
  [[nodiscard]] Value modulo(const Value& divisor) const;
  friend Set operator>=(const Value& a, const Value& b);

  // The value as an expression that is right wherever `known` holds.
  [[nodiscard]] std::optional<Expr> expr(const Set& known, const Meaning& meaning) const;

 private:
  friend class Set;
  struct Owned {
    isl_pw_aff* value;
  };
  explicit Value(Owned owned);
  [[nodiscard]] isl_pw_aff* copy() const;
  std::shared_ptr<isl_pw_aff> value_;
};

inline Set operator<=(const Value& a, const Value& b) { return b >= a; }
inline Set operator>(const Value& a, const Value& b) { return a >= b + 1; }
inline Set operator<(const Value& a, const Value& b) { return b > a; }
inline Set equal(const Value& a, const Value& b) { return (a >= b) & (a <= b); }
inline Set different(const Value& a, const Value& b) { return (a < b) | (a > b); }

}  // namespace stencilcc::ir
