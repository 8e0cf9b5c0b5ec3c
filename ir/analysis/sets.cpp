#include "ir/analysis/sets.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <isl/aff.h>
#include <isl/constraint.h>
#include <isl/ctx.h>
#include <isl/id.h>
#include <isl/options.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/val.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

namespace stencilcc::ir {
namespace {

constexpr unsigned long operation_budget = 300000;
constexpr std::size_t max_pieces = 8;  // An expression with more cases is of no use to a reader.

// Starts a new budget. Every variable is an isl parameter, so isl aligns spaces by name.
isl_ctx* fresh() {
  static isl_ctx* const context = [] {
    isl_ctx* created = isl_ctx_alloc();
    isl_options_set_on_error(created, ISL_ON_ERROR_CONTINUE);
    isl_ctx_set_max_operations(created, operation_budget);
    return created;
  }();
  isl_ctx_reset_operations(context);
  return context;
}

isl_set* universe() { return isl_set_universe(isl_space_params_alloc(fresh(), 0)); }
isl_id* id_of(const Variable& name) { return isl_id_alloc(fresh(), name.c_str(), nullptr); }

// The passes ask the same questions again and again, each of a model of its own. So an operation
// on the very same objects gives the very same object, and a whole chain of them is only looked up.
class Memo {
 public:
  using Object = std::shared_ptr<void>;

  // `detail` is all else that the result depends on. Each operation has a table of its own, as its
  // lambda has a type of its own.
  template <class Compute>
  static auto* ask(const Object& a, const Object& b, std::string detail, const Compute& compute) {
    static auto* const answers = new std::map<Question, Answer>;  // Not worth freeing at exit.
    Question question{a.get(), b.get(), std::move(detail)};
    auto known = answers->find(question);
    if (known == answers->end()) {
      Answer answer{a, b, owned(compute())};
      if (answers->size() == capacity) answers->clear();
      known = answers->emplace(std::move(question), std::move(answer)).first;
    }
    return shared(static_cast<decltype(compute())>(known->second.result.get()));
  }

 private:
  static constexpr std::size_t capacity = 20000;  // Of one table.

  using Question = std::tuple<const void*, const void*, std::string>;
  // It holds the operands, so that isl neither changes them nor reuses their addresses.
  struct Answer {
    Object a;
    Object b;
    Object result;
  };

  static Object owned(isl_set* set) { return {set, isl_set_free}; }
  static Object owned(isl_pw_aff* value) { return {value, isl_pw_aff_free}; }
  static isl_set* shared(isl_set* set) { return isl_set_copy(set); }
  static isl_pw_aff* shared(isl_pw_aff* value) { return isl_pw_aff_copy(value); }
};

using Aff = std::shared_ptr<isl_aff>;

std::optional<std::int64_t> number(isl_val* value) {
  constexpr long limit = 1L << 62;
  const std::shared_ptr<isl_val> owner(value, isl_val_free);
  if (isl_val_is_int(value) != isl_bool_true || isl_val_cmp_si(value, limit) > 0 ||
      isl_val_cmp_si(value, -limit) < 0)
    return std::nullopt;
  return isl_val_get_num_si(value);
}

// The floor of `aff`, which may have a denominator and floors of its own.
std::optional<Polynomial> polynomial(const Aff& aff, const Meaning& meaning) {
  const auto denominator = number(isl_aff_get_denominator_val(aff.get()));
  if (!denominator) return std::nullopt;
  const auto scaled = [&](isl_val* value) { return number(isl_val_mul_ui(value, *denominator)); };
  const auto constant = scaled(isl_aff_get_constant_val(aff.get()));
  if (!constant) return std::nullopt;
  Polynomial sum = *constant;
  for (const isl_dim_type type : {isl_dim_param, isl_dim_div}) {
    for (int n = 0; n < isl_aff_dim(aff.get(), type); ++n) {
      const auto coefficient = scaled(isl_aff_get_coefficient_val(aff.get(), type, n));
      if (coefficient == 0) continue;
      const auto term = type == isl_dim_param
                            ? meaning(isl_aff_get_dim_name(aff.get(), type, n))
                            : polynomial({isl_aff_get_div(aff.get(), n), isl_aff_free}, meaning);
      if (!coefficient || !term) return std::nullopt;
      sum = sum + *term * *coefficient;
    }
  }
  if (*denominator == 1) return sum;
  return Polynomial::atom(binary(Op::FloorDivide, sum.expr(wide_type()), integer(*denominator)));
}

std::optional<Expr> conjunction(isl_basic_set* piece, const Meaning& meaning) {
  const std::shared_ptr<isl_constraint_list> list(isl_basic_set_get_constraint_list(piece),
                                                  isl_constraint_list_free);
  if (!list) return std::nullopt;
  std::vector<Expr> parts;
  for (int n = 0; n < isl_constraint_list_size(list.get()); ++n) {
    const std::shared_ptr<isl_constraint> constraint(isl_constraint_list_get_at(list.get(), n),
                                                     isl_constraint_free);
    if (isl_constraint_is_div_constraint(constraint.get()) == isl_bool_true) continue;
    const auto value =
        polynomial({isl_constraint_get_aff(constraint.get()), isl_aff_free}, meaning);
    if (!value) return std::nullopt;
    parts.push_back(isl_constraint_is_equality(constraint.get()) != 0 ? is_zero(*value)
                                                                      : is_nonnegative(*value));
  }
  std::sort(parts.begin(), parts.end());
  Expr result = boolean(true);
  for (const Expr& part : parts) result = both(result, part);
  return result;
}

}  // namespace

Set::Set(isl_set* set) : set_(set, isl_set_free) {}

isl_set* Set::copy() const {
  fresh();
  return isl_set_copy(set_.get());
}

Set Set::everything() {
  static const Set all(universe());
  return all;
}

Set Set::nothing() {
  static const Set none(isl_set_empty(isl_space_params_alloc(fresh(), 0)));
  return none;
}

Set operator&(const Set& a, const Set& b) {
  return Set(Memo::ask(a.set_, b.set_, "", [&] { return isl_set_intersect(a.copy(), b.copy()); }));
}

Set operator|(const Set& a, const Set& b) {
  return Set(Memo::ask(a.set_, b.set_, "",
                       [&] { return isl_set_coalesce(isl_set_union(a.copy(), b.copy())); }));
}

Set operator-(const Set& a, const Set& b) {
  return Set(Memo::ask(a.set_, b.set_, "", [&] { return isl_set_subtract(a.copy(), b.copy()); }));
}

bool Set::is_empty() const {
  fresh();
  return isl_set_is_empty(set_.get()) == isl_bool_true;
}

bool Set::is_inhabited() const {
  fresh();
  return isl_set_is_empty(set_.get()) == isl_bool_false;
}

bool Set::implies(const Set& other) const { return (*this - other).is_empty(); }

std::vector<Variable> Set::variables() const {
  std::vector<Variable> names;
  for (int n = 0; set_ && n < isl_set_dim(set_.get(), isl_dim_param); ++n)
    names.emplace_back(isl_set_get_dim_name(set_.get(), isl_dim_param, n));
  return names;
}

Set Set::renamed(const std::function<Variable(const Variable&)>& name) const {
  const std::vector<Variable> old = variables();
  std::vector<Variable> names;
  std::ranges::transform(old, std::back_inserter(names), name);
  return Set(Memo::ask(set_, nullptr, fmt::to_string(fmt::join(names, " ")), [&] {
    isl_set* result = copy();
    for (unsigned n = 0; n < names.size(); ++n)
      if (names[n] != old[n])
        result = isl_set_set_dim_id(result, isl_dim_param, n, id_of(names[n]));
    return result;
  }));
}

Set Set::exists(const std::function<bool(const Variable&)>& chosen) const {
  std::string marks;
  for (const Variable& variable : variables()) marks += chosen(variable) ? 'x' : '-';
  return Set(Memo::ask(set_, nullptr, marks, [&] {
    isl_set* result = copy();
    for (auto n = static_cast<unsigned>(marks.size()); n-- > 0;)
      if (marks[n] == 'x') result = isl_set_project_out(result, isl_dim_param, n, 1);
    return isl_set_coalesce(result);
  }));
}

Set Set::given(const Set& known) const {
  return Set(Memo::ask(set_, known.set_, "", [&] {
    return isl_set_coalesce(isl_set_gist(isl_set_coalesce(copy()), known.copy()));
  }));
}

isl_set* Set::along(const Variable& variable) const {
  const int position =
      set_ ? isl_set_find_dim_by_name(set_.get(), isl_dim_param, variable.c_str()) : -1;
  if (position < 0) return nullptr;
  return isl_set_move_dims(isl_set_from_params(copy()), isl_dim_set, 0, isl_dim_param, position, 1);
}

Value Set::least(const Variable& variable) const {
  return Value(Value::Owned{
      Memo::ask(set_, nullptr, variable, [&] { return isl_set_dim_min(along(variable), 0); })});
}

Value Set::greatest(const Variable& variable) const {
  return Value(Value::Owned{
      Memo::ask(set_, nullptr, variable, [&] { return isl_set_dim_max(along(variable), 0); })});
}

std::optional<Expr> Set::expr(const Meaning& meaning) const {
  const Set explicit_divs(Memo::ask(set_, nullptr, "", [&] {
    return isl_set_compute_divs(isl_set_remove_redundancies(copy()));
  }));
  if (!explicit_divs.set_) return std::nullopt;
  const std::shared_ptr<isl_basic_set_list> pieces(
      isl_set_get_basic_set_list(explicit_divs.set_.get()), isl_basic_set_list_free);
  const int count = isl_basic_set_list_size(pieces.get());
  if (count < 0 || std::cmp_greater(count, max_pieces)) return std::nullopt;
  Expr result = boolean(false);
  for (int n = 0; n < count; ++n) {
    const std::shared_ptr<isl_basic_set> piece(isl_basic_set_list_get_at(pieces.get(), n),
                                               isl_basic_set_free);
    const auto part = conjunction(piece.get(), meaning);
    if (!part) return std::nullopt;
    result = either(result, *part);
  }
  return result;
}

Value::Value(Owned owned) : value_(owned.value, isl_pw_aff_free) {}

Value::Value(std::int64_t constant)
    : Value(Owned{Memo::ask(nullptr, nullptr, std::to_string(constant), [&] {
        return isl_pw_aff_val_on_domain(universe(), isl_val_int_from_si(fresh(), constant));
      })}) {}

isl_pw_aff* Value::copy() const {
  fresh();
  return isl_pw_aff_copy(value_.get());
}

Value Value::variable(const Variable& name) {
  return Value(Owned{Memo::ask(nullptr, nullptr, name, [&] {
    return isl_pw_aff_param_on_domain_id(universe(), id_of(name));
  })});
}

Value Value::power_of_two(int exponent) {
  return Value(Owned{Memo::ask(nullptr, nullptr, std::to_string(exponent), [&] {
    isl_val* power = isl_val_pow2(isl_val_int_from_si(fresh(), exponent));
    return isl_pw_aff_val_on_domain(universe(), power);
  })});
}

Value Value::choose(const Set& condition, const Value& if_true, const Value& if_false) {
  const Value yes(Owned{Memo::ask(if_true.value_, condition.set_, "", [&] {
    return isl_pw_aff_intersect_params(if_true.copy(), condition.copy());
  })});
  const Value no(Owned{Memo::ask(if_false.value_, condition.set_, "", [&] {
    return isl_pw_aff_intersect_params(if_false.copy(), isl_set_complement(condition.copy()));
  })});
  return Value(Owned{Memo::ask(yes.value_, no.value_, "",
                               [&] { return isl_pw_aff_union_add(yes.copy(), no.copy()); })});
}

Value operator+(const Value& a, const Value& b) {
  return Value(Value::Owned{
      Memo::ask(a.value_, b.value_, "", [&] { return isl_pw_aff_add(a.copy(), b.copy()); })});
}

Value operator-(const Value& a, const Value& b) {
  return Value(Value::Owned{
      Memo::ask(a.value_, b.value_, "", [&] { return isl_pw_aff_sub(a.copy(), b.copy()); })});
}

Value operator*(const Value& a, const Value& b) {
  return Value(Value::Owned{
      Memo::ask(a.value_, b.value_, "", [&] { return isl_pw_aff_mul(a.copy(), b.copy()); })});
}

Value operator/(const Value& a, const Value& b) {
  return Value::choose(a >= 0, a.floor_divided(b), Value(0) - (Value(0) - a).floor_divided(b));
}

Value Value::floor_divided(const Value& divisor) const {
  return Value(Owned{Memo::ask(value_, divisor.value_, "", [&] {
    return isl_pw_aff_floor(isl_pw_aff_div(copy(), divisor.copy()));
  })});
}

Value Value::modulo(const Value& divisor) const { return *this - floor_divided(divisor) * divisor; }

Set operator>=(const Value& a, const Value& b) {
  return Set(Memo::ask(a.value_, b.value_, "",
                       [&] { return isl_pw_aff_nonneg_set(isl_pw_aff_sub(a.copy(), b.copy())); }));
}

std::optional<Expr> Value::expr(const Set& known, const Meaning& meaning) const {
  const Value simple(Owned{Memo::ask(value_, known.set_, "", [&] {
    return isl_pw_aff_coalesce(isl_pw_aff_gist_params(isl_pw_aff_coalesce(copy()), known.copy()));
  })});
  using Pieces = std::vector<std::pair<Set, Aff>>;
  Pieces pieces;
  const auto collect = [](isl_set* where, isl_aff* aff, void* user) {
    static_cast<Pieces*>(user)->emplace_back(Set(where), Aff(aff, isl_aff_free));
    return isl_stat_ok;
  };
  if (isl_pw_aff_foreach_piece(simple.value_.get(), collect, &pieces) != isl_stat_ok ||
      pieces.empty() || pieces.size() > max_pieces)
    return std::nullopt;

  std::vector<Expr> cases;
  std::vector<Value> values;
  for (const auto& [where, aff] : pieces) {
    const auto value = polynomial(aff, meaning);
    if (!value) return std::nullopt;
    cases.push_back(safe_expr(*value));
    values.push_back(Value(Owned{isl_pw_aff_from_aff(isl_aff_copy(aff.get()))}));
  }
  if (cases.size() == 1) return cases[0];
  for (std::size_t n = 0; n < cases.size(); ++n)
    if (known.implies(equal(*this, values[n]))) return cases[n];
  if (cases.size() == 2) {
    if (known.implies((*this >= values[0]) & (*this >= values[1])))
      return binary(Op::Max, cases[0], cases[1]);
    if (known.implies((*this <= values[0]) & (*this <= values[1])))
      return binary(Op::Min, cases[0], cases[1]);
  }
  Expr result = cases.back();
  for (std::size_t n = cases.size() - 1; n-- > 0;) {
    const auto condition = pieces[n].first.given(known).expr(meaning);
    if (!condition) return std::nullopt;
    result = select(*condition, cases[n], result);
  }
  return result;
}

}  // namespace stencilcc::ir
