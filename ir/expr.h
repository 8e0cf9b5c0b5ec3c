// Expressions: immutable, free of side effects, and with C's meaning, wrap-around included.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/intrinsics.h"
#include "ir/type.h"

namespace stencilcc::ir {

// An index into Region::symbols.
enum class SymbolId : int {};

// Every conversion is a Cast or a Convert. So both operands of an arithmetic operator have its
// type, those of a comparison have one type, and conditions are Bool. The exceptions: a shift
// count has its own type, and a Complex operation may have a real operand.
enum class Op : std::uint8_t {
  Literal,   // `text` as spelled, never negative; `value` too if it is an integer that fits.
  Constant,  // A constant that prints by name: a macro, an enumerator, a constexpr variable.
  Read,      // `symbol`, with one operand for each of its axes, of any integer type.
  Cast,      // A conversion that is always printed.
  Convert,   // An implicit conversion, printed only where the language would not make it.
  Call,      // A pure function: the `intrinsic`, or else the one that `text` names.
  Select,    // a ? b : c, which evaluates only one of b and c.
  Negate,
  Not,
  BitNot,
  Multiply,
  Divide,
  Remainder,
  Add,
  Subtract,
  ShiftLeft,
  ShiftRight,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  Equal,
  NotEqual,
  BitAnd,
  BitXor,
  BitOr,
  And,          // Short-circuits.
  Or,           // Short-circuits.
  Min,          // Integers only.
  Max,          // Integers only.
  FloorDivide,  // By a positive integer.
};

enum class Notation : std::uint8_t { Special, Prefix, Infix, Function };

struct OpInfo {
  Op op;
  Notation notation;
  std::string_view spelling;
  int precedence;  // Higher binds tighter. Infix operators group to the left.
};
inline constexpr int select_precedence = 1;
inline constexpr int prefix_precedence = 12;
inline constexpr int primary_precedence = 13;

// The one table of operators, for the IR's text and for every emitter.
const std::vector<OpInfo>& operators();
const OpInfo& info(Op op);
bool is_comparison(Op op);

struct Node;

class Expr {
 public:
  Expr();  // The int 0.
  explicit Expr(Node node);
  const Node* operator->() const { return node_.get(); }
  const Node& operator*() const { return *node_; }
  // The same node with other operands.
  [[nodiscard]] Expr with(std::vector<Expr> operands) const;

  // False only if no Read of the symbol is inside. It spares searches most of their walk.
  [[nodiscard]] bool may_read(SymbolId symbol) const { return (reads_ & bit(symbol)) != 0; }

 private:
  static std::uint64_t bit(SymbolId symbol) {
    return std::uint64_t{1} << (static_cast<unsigned>(symbol) % 64);
  }

  std::shared_ptr<const Node> node_;
  std::uint64_t reads_ = 0;
};

struct Node {
  Op op = Op::Literal;
  Type type;
  std::vector<Expr> operands;
  SymbolId symbol{};
  std::optional<std::int64_t> value;
  std::string text;
  Intrinsic intrinsic = Intrinsic::None;
};

// A total order on structure, which ignores the spellings of types and of integer literals.
int compare(const Expr& a, const Expr& b);
inline bool operator==(const Expr& a, const Expr& b) { return compare(a, b) == 0; }
inline bool operator<(const Expr& a, const Expr& b) { return compare(a, b) < 0; }

inline bool is_conversion(const Expr& expr) {
  return expr->op == Op::Cast || expr->op == Op::Convert;
}

// A literal, under a Negate if it is negative and under a Convert unless `type` is int. A value
// that is too large for an int is wide instead.
Expr integer(std::int64_t value, const Type& type = int_type());
Expr boolean(bool value);
Expr read(SymbolId symbol, const Type& type, std::vector<Expr> index = {});
// These two return `value` itself if it has that type.
Expr convert(const Expr& value, const Type& type);
Expr cast(const Expr& value, const Type& type);
Expr call(Intrinsic intrinsic, const Type& type, std::vector<Expr> arguments);
// By its name in a source, in IR text or in a plug-in.
Expr call(std::string function, const Type& type, std::vector<Expr> arguments);
Expr unary(Op op, const Expr& operand);
// Applies the usual arithmetic conversions to real operands.
Expr binary(Op op, const Expr& left, const Expr& right);
Expr select(const Expr& condition, const Expr& if_true, const Expr& if_false);
// Logic that drops literal operands.
Expr both(const Expr& a, const Expr& b);
Expr either(const Expr& a, const Expr& b);
// Turns integer comparisons around in place of adding a Not.
Expr negation(const Expr& condition);

// The value of an integer or Bool expression that is made of literals and constants.
std::optional<std::int64_t> constant_value(const Expr& expr);

}  // namespace stencilcc::ir
