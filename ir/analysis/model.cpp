#include "ir/analysis/model.h"

#include <algorithm>
#include <string>

#include "ir/tautologies.h"
#include "ir/walk.h"

namespace stencilcc::ir {
namespace {

constexpr std::int64_t largest_wrapping_factor = 1 << 12;

// Brings a value that is less than one period out of range back into an unsigned type.
Value wrapped_once(const Value& value, int bits) {
  const Value period = Value::power_of_two(bits);
  return Value::choose(value < 0, value + period,
                       Value::choose(value >= period, value - period, value));
}

Value wrapped(const Value& value, const Type& type) {
  const Value period = Value::power_of_two(type.bits);
  if (type.kind == Kind::Unsigned) return value.modulo(period);
  const Value half = Value::power_of_two(type.bits - 1);
  return (value + half).modulo(period) - half;
}

// `(i * 73856093) % 1021`, as in a hash.
bool scrambles(const Expr& expr) {
  const bool cuts =
      expr->op == Op::Remainder || expr->op == Op::BitAnd || expr->op == Op::ShiftRight;
  const Polynomial whole = cuts ? Polynomial(expr->operands[0]).folded() : Polynomial();
  return std::ranges::any_of(whole.terms(), [](const auto& term) {
    return !term.first.empty() && std::abs(term.second) > largest_wrapping_factor;
  });
}

// Models that use the same names build the same sets, which are then computed only once.
Variable name_in_all_models(const Polynomial::Monomial& product) {
  static std::map<Polynomial::Monomial, std::size_t> numbers;
  return "s" + std::to_string(numbers.try_emplace(product, numbers.size()).first->second);
}

Set compared(Op op, const Value& a, const Value& b) {
  switch (op) {
    case Op::Less:
      return a < b;
    case Op::LessEqual:
      return a <= b;
    case Op::Greater:
      return a > b;
    case Op::GreaterEqual:
      return a >= b;
    case Op::Equal:
      return equal(a, b);
    default:
      return different(a, b);
  }
}

}  // namespace

bool is_size_as_index(const Expr& expr) {
  if (!is_conversion(expr) || expr->type != wide_type()) return false;
  const Expr& size = expr->operands[0];
  return size->op == Op::Read && size->operands.empty() && size->type.kind == Kind::Unsigned &&
         size->type.bits == 64;
}

Model::Model(const Region& region, std::vector<Expr> given)
    : region_(&region), given_(std::move(given)), changed_(assigned(region.body)) {
  for (const SymbolId id : region.ids()) {
    const Symbol& symbol = region[id];
    if (symbol.is_field() || symbol.type.kind != Kind::Unsigned || !is_stable(region.read(id)))
      continue;
    if (const auto size = value(region.read(id)))
      facts_ = facts_ & (*size >= 0) & (*size < Value::power_of_two(symbol.type.bits));
  }
  for (const Expr& fact : region.facts) facts_ = facts_ & may_hold(fact);
}

bool Model::is_built_of(const Expr& expr, bool counters) const {
  return !any(expr, [&](const Expr& node) {
    if (node->op == Op::Divide || node->op == Op::Remainder)  // It could trap.
      return node->type.is_integer() && constant_value(node->operands[1]).value_or(0) <= 0;
    if (node->op != Op::Read) return false;
    const Symbol& symbol = region()[node->symbol];
    if (symbol.role == Role::Counter || std::ranges::count(given_, node) > 0) return !counters;
    return symbol.role == Role::Local || symbol.is_field() || symbol.may_change ||
           changed_.contains(node->symbol);
  });
}

bool Model::is_stable(const Expr& expr) const { return is_built_of(expr, false); }
bool Model::is_positional(const Expr& expr) const { return is_built_of(expr, true); }

Variable Model::counter(SymbolId id) { return "c" + std::to_string(static_cast<int>(id)); }
Variable Model::element(std::size_t axis) { return "e" + std::to_string(axis); }

Value Model::variable_for(const Polynomial::Monomial& product) {
  const auto [entry, is_new] = variables_.try_emplace(product);
  if (is_new) products_.emplace(entry->second = name_in_all_models(product), product);
  return Value::variable(entry->second);
}

std::optional<Value> Model::value(const Expr& expr) {
  if (!expr->type.is_integer()) return std::nullopt;
  if (const auto known = values_.find(expr); known != values_.end()) return known->second;
  return values_.emplace(expr, value(Polynomial(expr))).first->second;
}

std::optional<Value> Model::value(const Polynomial& polynomial) {
  std::optional<Value> sum;
  const Polynomial folded = polynomial.folded();
  for (const auto& [monomial, coefficient] : folded.terms()) {
    std::optional<Value> term;
    if (monomial.empty()) {
      term = coefficient;
    } else {
      if (monomial.size() == 1)
        term = atom_value(monomial[0]);
      else if (std::ranges::all_of(monomial, [&](const Expr& atom) { return is_stable(atom); }))
        term = variable_for(monomial);
      if (!term) return std::nullopt;
      if (coefficient != 1) term = *term * coefficient;
    }
    sum = sum ? *sum + *term : *term;
  }
  return sum ? sum : Value(0);
}

std::optional<Value> Model::atom_value(const Expr& expr) {
  if (!is_positional(expr)) return std::nullopt;
  if (expr->op == Op::Read) {
    const Symbol& symbol = region()[expr->symbol];
    if (symbol.role == Role::Counter) return Value::variable(counter(expr->symbol));
    if (const auto found = std::ranges::find(given_, expr); found != given_.end())
      return Value::variable("cg" + std::to_string(found - given_.begin()));
    // An unsigned definition could wrap around, which says less than a plain variable does.
    const auto wraps = [](const Expr& node) { return node->type.kind == Kind::Unsigned; };
    if (symbol.role == Role::External && symbol.definition && is_stable(*symbol.definition) &&
        !any(*symbol.definition, wraps))
      return value(*symbol.definition);
  } else if (auto computed = computed_value(expr)) {
    return computed;
  }
  return is_stable(expr) ? std::optional(variable_for({expr})) : std::nullopt;
}

std::optional<Value> Model::converted_value(const Expr& expr) {
  const Expr& operand = expr->operands[0];
  if (operand->type.kind == Kind::Bool)
    return is_exact(operand) ? std::optional(Value::choose(may_hold(operand), 1, 0)) : std::nullopt;
  auto before = value(operand);
  if (!before || is_size_as_index(expr)) return before;
  if (expr->type.kind == Kind::Unsigned && expr->type.bits >= operand->type.bits)
    return Value::choose(*before < 0, *before + Value::power_of_two(expr->type.bits), *before);
  return is_stable(expr) ? std::nullopt : std::optional(wrapped(*before, expr->type));
}

std::optional<Value> Model::computed_value(const Expr& expr) {
  const auto& operands = expr->operands;
  if (is_conversion(expr)) return converted_value(expr);
  if (operands.size() < 2 || expr->op == Op::Call) return std::nullopt;
  const auto a = value(operands[operands.size() - 2]);
  const auto b = value(operands.back());
  if (!a || !b) return std::nullopt;
  if (scrambles(expr)) return std::nullopt;
  const std::int64_t by = constant_value(operands[1]).value_or(0);
  const bool shifts = by > 0 && by < expr->type.bits;
  switch (expr->op) {
    case Op::Select:
      if (!is_exact(operands[0])) return std::nullopt;
      return Value::choose(may_hold(operands[0]), *a, *b);
    case Op::Min:
      return Value::choose(*a <= *b, *a, *b);
    case Op::Max:
      return Value::choose(*a >= *b, *a, *b);
    // Signed sums and products are not atoms, so these three are unsigned.
    case Op::Add:
      return wrapped_once(*a + *b, expr->type.bits);
    case Op::Subtract:
      return wrapped_once(*a - *b, expr->type.bits);
    case Op::Multiply:
      // A hash function's factor would keep isl busy, whatever its budget.
      if (const std::int64_t factor = by != 0 ? by : constant_value(operands[0]).value_or(0);
          is_stable(expr) || factor == 0 || std::abs(factor) > largest_wrapping_factor)
        return std::nullopt;
      return wrapped(*a * *b, expr->type);
    case Op::Divide:
      return by > 0 ? std::optional(*a / by) : std::nullopt;
    case Op::Remainder:
      return by > 0 ? std::optional(*a - *a / by * by) : std::nullopt;
    case Op::FloorDivide:
      return by > 0 ? std::optional(a->floor_divided(by)) : std::nullopt;
    case Op::ShiftRight:
      if (!shifts) return std::nullopt;
      return a->floor_divided(Value::power_of_two(static_cast<int>(by)));
    case Op::ShiftLeft:
      if (!shifts || expr->type.kind != Kind::Signed) return std::nullopt;
      return *a * Value::power_of_two(static_cast<int>(by));
    case Op::BitAnd:
      if (by <= 0 || by > 1023 || (by & (by + 1)) != 0) return std::nullopt;
      return a->modulo(by + 1);
    default:
      return std::nullopt;
  }
}

std::optional<Set> Model::simple_condition(const Expr& condition) {
  if (const auto known = conditions_.find(condition); known != conditions_.end())
    return known->second;
  const auto compute = [&]() -> std::optional<Set> {
    if (const auto constant = constant_value(condition))
      return *constant != 0 ? Set::everything() : Set::nothing();
    const auto& operands = condition->operands;
    if (condition->op == Op::Not) {
      const auto opposite = simple_condition(operands[0]);
      return opposite ? std::optional(Set::everything() - *opposite) : std::nullopt;
    }
    if (is_comparison(condition->op) || is_conversion(condition)) {
      const auto a = value(operands[0]);
      const auto b = operands.size() == 2 ? value(operands[1]) : Value(0);
      if (a && b) return compared(condition->op, *a, *b);
    }
    return is_stable(condition) ? std::optional(variable_for({condition}) >= 1) : std::nullopt;
  };
  return conditions_.emplace(condition, compute()).first->second;
}

Set Model::may_hold(const Expr& condition) {
  const auto& operands = condition->operands;
  if (condition->op == Op::And) return may_hold(operands[0]) & may_hold(operands[1]);
  if (condition->op == Op::Or) return may_hold(operands[0]) | may_hold(operands[1]);
  if (condition->op == Op::Not)
    if (const Expr direct = negation(operands[0]); direct != condition) return may_hold(direct);
  return simple_condition(condition).value_or(Set::everything());
}

bool Model::is_exact(const Expr& condition) {
  if (condition->op == Op::And || condition->op == Op::Or || condition->op == Op::Not)
    return std::ranges::all_of(condition->operands, [&](const Expr& e) { return is_exact(e); });
  return simple_condition(condition).has_value();
}

Set Model::iterations(const Header& loop) {
  const Value at = Value::variable(counter(loop.counter));
  const auto step = constant_value(loop.step);
  const bool backward = runs_backward(loop.step);
  Set result = Set::everything();
  // Each operand of a minimum is a limit of its own. That keeps the set convex, and of
  // `min(n, wet[j])` one half is known.
  const std::function<void(const Polynomial&, bool)> limit = [&](const Polynomial& end,
                                                                 bool is_upper) {
    for (const auto& [product, factor] : end.terms()) {
      if (product.size() != 1 || factor != 1 || product[0]->op != (is_upper ? Op::Min : Op::Max))
        continue;
      for (const Expr& operand : product[0]->operands)
        limit(end - Polynomial::term(product, 1) + Polynomial(operand), is_upper);
      return;
    }
    if (const auto known = value(end)) result = result & (is_upper ? at <= *known : at >= *known);
  };
  limit(Polynomial(loop.bound) - (backward ? 0 : 1), !backward);
  limit(Polynomial(loop.first), backward);
  if (const auto first = step && std::abs(*step) > 1 ? value(loop.first) : std::nullopt)
    result = result & equal((at - *first).modulo(std::abs(*step)), 0);
  if (const auto width = step || loop.step->op == Op::Max ? std::nullopt : value(loop.step))
    result = result & (*width >= 1);
  return result;
}

Set Model::domain(const Scope& scope) {
  if (!scope) return facts_;
  if (!scope->domain) {
    Set result = domain(scope->outer);
    if (scope->loop) result = result & iterations(*scope->loop);
    if (scope->condition) result = result & may_hold(*scope->condition);
    scope->domain = result;
  }
  return *scope->domain;
}

bool Model::is_exact(const Scope& scope, const Scope& outer) {
  return std::ranges::all_of(levels(scope, outer), [&](const Enclosing* level) {
    if (level->condition) return is_exact(*level->condition);
    return level->loop && value(level->loop->first) && value(level->loop->bound) &&
           constant_value(level->loop->step);
  });
}

bool Model::proves(const Scope& scope, const Expr& condition) {
  return (domain(scope) & may_hold(negation(condition))).is_empty();
}

bool Model::proves_nonnegative(const Set& where, const Polynomial& polynomial) {
  if (const auto constant = polynomial.as_constant()) return *constant >= 0;
  const auto direct = [&](const Polynomial& part) {
    const auto known = value(part);
    return known && where.implies(*known >= 0);
  };
  if (direct(polynomial)) return true;
  if (polynomial.degree() < 2) return false;
  // A product is not negative if its factors are not. Take one out and look at the rest.
  const auto longest = std::ranges::max_element(polynomial.terms(), {},
                                                [](const auto& term) { return term.first.size(); });
  return std::ranges::any_of(longest->first, [&](const Expr& atom) {
    const auto [factor, rest] = polynomial.divide(Polynomial::atom(atom));
    return direct(Polynomial::atom(atom)) && proves_nonnegative(where, factor) &&
           proves_nonnegative(where, rest);
  });
}

Meaning Model::meaning() const {
  return [this](const Variable& variable) -> std::optional<Polynomial> {
    const auto found = products_.find(variable);
    if (found == products_.end()) return std::nullopt;
    Polynomial::Monomial product = found->second;
    for (Expr& atom : product) {
      if (atom->type.kind != Kind::Unsigned || atom->type.bits < 64) continue;
      atom = convert(atom, wide_type());
      if (!is_size_as_index(atom)) return std::nullopt;
    }
    return Polynomial::term(product, 1);
  };
}

std::optional<Expr> Model::expr(const Set& set) const {
  const auto condition = set.given(facts_).expr(meaning());
  return condition ? std::optional(rewrite(*condition, decided)) : std::nullopt;
}

std::optional<Expr> Model::entry_condition(const Scope& scope) {
  const auto [entry, is_new] = entry_conditions_.try_emplace(scope);
  if (is_new) entry->second = expr(domain(scope).exists(is_counter));
  return entry->second;
}

std::optional<Range> Model::range(const Scope& scope, const Polynomial& polynomial) {
  const auto [entry, is_new] = ranges_[scope].try_emplace(polynomial);
  if (!is_new) return entry->second;
  if (const Expr fixed = polynomial.expr(wide_type()); is_stable(fixed))
    return entry->second = Range{fixed, fixed};
  const auto affine = value(polynomial);
  if (!affine) return std::nullopt;
  const Set values =
      (domain(scope) & equal(Value::variable(element(0)), *affine)).exists(is_counter);
  const Set any_point = values.exists(is_element);
  const auto first = values.least(element(0)).expr(any_point, meaning());
  const auto last = values.greatest(element(0)).expr(any_point, meaning());
  if (first && last) entry->second = Range{rewrite(*first, decided), rewrite(*last, decided)};
  return entry->second;
}

}  // namespace stencilcc::ir
