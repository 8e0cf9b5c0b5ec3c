// Finds what the source touches of each field.
//
// A subscript that depends on data has an extent if its values provably lie between positional
// ones: an upwind point that is i - 1 or i, a clamped index, a search that stops at the last level.

#include <algorithm>

#include "ir/analysis/extents.h"
#include "ir/analysis/index_tables.h"
#include "ir/analysis/tables.h"
#include "ir/path.h"
#include "ir/walk.h"
#include "passes/normalize/steps.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// Where `guard` holds, the value may be anything from `least` to `most`. An end may be open.
struct ValueInterval {
  Expr guard = boolean(true);
  std::optional<Expr> least;
  std::optional<Expr> most;
};
using Intervals = std::vector<ValueInterval>;

constexpr std::size_t max_cases = 32;

void add_conjuncts(const Expr& condition, std::vector<Expr>& parts) {
  if (condition->op != Op::And)
    parts.push_back(condition);
  else
    for (const Expr& operand : condition->operands) add_conjuncts(operand, parts);
}

// What an operation leaves of any number, as the last one in a hash does.
std::optional<ValueInterval> by_operation(const Expr& expr) {
  if (is_conversion(expr) && expr->operands[0]->type.is_integer()) {
    const auto inner = by_operation(expr->operands[0]);
    return inner && constant_value(convert(*inner->most, expr->type)) ? inner : std::nullopt;
  }
  const std::int64_t by =
      expr->operands.size() == 2 ? constant_value(expr->operands[1]).value_or(0) : 0;
  const bool is_unsigned = expr->type.kind == Kind::Unsigned;
  const auto up_to = [](std::int64_t most) {
    return ValueInterval{boolean(true), integer(0, wide_type()), integer(most, wide_type())};
  };
  // A wide mask only takes off a flag or a sign, and says nothing of the array.
  constexpr int most_bits = 20;
  if (by <= 0 || by > 1 << most_bits) return std::nullopt;
  if (expr->op == Op::BitAnd) return up_to(by);
  if (expr->op == Op::Remainder && is_unsigned) return up_to(by - 1);
  if (expr->op == Op::ShiftRight && is_unsigned && by < expr->type.bits &&
      expr->type.bits - by <= most_bits)
    return up_to((std::int64_t{1} << (expr->type.bits - by)) - 1);
  return std::nullopt;
}

// The values of local integers, from all their assignments whatever their order.
class Ranges {
 public:
  Ranges(Region& region, Model& model) : model_(&model) { scan(region.body, nullptr, {}); }

  // `tests` hold where the expression is evaluated.
  Intervals of(const Expr& expr, const std::vector<Expr>& tests) {
    // A device would be sent all of that range, which the data may not fill.
    const Region& region = model_->region();
    if (const auto interval = by_operation(expr); interval && !model_->value(expr) &&
                                                  region.platform == Platform::Host &&
                                                  !region.distribution)
      return {*interval};
    if (model_->is_positional(expr)) return {{boolean(true), expr, expr}};
    const auto& operands = expr->operands;
    if (expr->type.kind != Kind::Signed) return {{}};
    if (expr->op == Op::Read && operands.empty())
      return narrowed(of_variable(expr->symbol), expr, tests);
    if (expr->op == Op::Select) {
      Intervals cases = guarded(of(operands[1], tests), operands[0]);
      std::ranges::copy(guarded(of(operands[2], tests), negation(operands[0])),
                        std::back_inserter(cases));
      return cases;
    }
    if (expr->op == Op::Convert && holds_all_values(expr->type, operands[0]->type))
      return of(operands[0], tests);
    if (expr->op == Op::Remainder && model_->is_positional(operands[1])) {
      const Expr most = offset_by(binary(Op::Max, operands[1], unary(Op::Negate, operands[1])), -1);
      Intervals cases = of(operands[0], tests);
      for (ValueInterval& interval : cases) {
        const Expr least = unary(Op::Negate, most);
        interval.least = interval.least
                             ? binary(Op::Max, least, binary(Op::Min, integer(0), *interval.least))
                             : least;
        interval.most = most;
      }
      return cases;
    }
    if (expr->op != Op::Min && expr->op != Op::Max && expr->op != Op::Add &&
        expr->op != Op::Subtract)
      return {{}};
    Intervals cases;
    for (const ValueInterval& a : of(operands[0], tests))
      for (const ValueInterval& b : of(operands[1], tests))
        cases.push_back(combine(expr->op, a, b));
    return cases.size() > max_cases ? Intervals{{}} : cases;
  }

  // The conditions that hold wherever this element is touched.
  [[nodiscard]] const std::vector<Expr>& tests_at(const Access& access) const {
    return tests_at_.at(model_->region().read(access.symbol, access.index));
  }

 private:
  struct Setting {
    Expr value;
    Expr guard;               // The positional conditions on the way to it.
    std::vector<Expr> tests;  // Conditions that still hold of the variable when it is set.
  };
  struct Variable {
    Scope scope;
    std::vector<Setting> settings;
  };

  void scan(const Block& block, const Scope& scope, std::vector<Expr> tests) {
    for (const Stmt& stmt : block) {
      const auto* declare = stmt.as<Declare>();
      const auto* assign = stmt.as<Assign>();
      // What a loop changes may no longer pass the tests when it comes round.
      const std::vector<Expr> lasting = unchanged_by(stmt, tests);
      for (const Expr* expr : expressions(stmt))
        note_elements(*expr, stmt.as<While>() ? lasting : tests);
      if (declare) variables_[declare->symbol].scope = scope;
      if (declare && declare->value)
        variables_[declare->symbol].settings.push_back({*declare->value, boolean(true), tests});
      if (const auto known = assign ? variables_.find(assign->target->symbol) : variables_.end();
          known != variables_.end()) {
        Expr guard = boolean(true);
        for (const Enclosing* level : levels(scope, known->second.scope))
          if (level->condition) guard = guarded({{guard}}, *level->condition)[0].guard;
        known->second.settings.push_back({assign->value, guard, tests});
      }
      const auto inner = blocks(stmt);
      for (std::size_t n = 0; n < inner.size(); ++n) {
        std::vector<Expr> own = lasting;
        if (const auto* loop = stmt.as<While>()) add_conjuncts(loop->condition, own);
        if (const auto* branch = stmt.as<If>()) {
          own = tests;
          add_conjuncts(n == 0 ? branch->condition : negation(branch->condition), own);
        }
        scan(*inner[n], inside(scope, stmt, n), own);
      }
      tests = lasting;
    }
  }

  static std::vector<Expr> unchanged_by(const Stmt& stmt, std::vector<Expr> tests) {
    if (tests.empty()) return tests;
    for (const SymbolId id : assigned({&stmt, 1}))
      std::erase_if(tests, [&](const Expr& test) { return mentions(test, id); });
    return tests;
  }

  void note_elements(const Expr& expr, const std::vector<Expr>& tests) {
    rewrite(expr, nullptr, [&](const Expr& node, const Scope& guards) {
      if (node->op != Op::Read || node->operands.empty()) return node;
      std::vector<Expr> own = tests;
      for (const Enclosing* level : levels(guards)) add_conjuncts(*level->condition, own);
      std::erase_if(tests_at_.try_emplace(node, own).first->second,
                    [&](const Expr& test) { return std::ranges::count(own, test) == 0; });
      return node;
    });
  }

  // A counter's last value is the one that fails the test, and so is never a subscript.
  [[nodiscard]] Intervals narrowed(Intervals cases, const Expr& variable,
                                   const std::vector<Expr>& tests) const {
    for (const std::int64_t step : {1, -1}) {
      const auto beyond = limit(variable, step, tests);
      if (!beyond) continue;
      const Expr last = offset_by(*beyond, -step);
      for (ValueInterval& interval : cases) {
        auto& end = step > 0 ? interval.most : interval.least;
        end = end ? binary(step > 0 ? Op::Min : Op::Max, *end, last) : last;
      }
    }
    for (const Expr& test : tests)
      if (test->op == Op::NotEqual && test->operands[0] == variable &&
          model_->is_positional(test->operands[1]))
        for (ValueInterval& interval : cases) exclude(interval, test->operands[1]);
    return cases;
  }

  // Takes a value off an end that cannot lie beyond it.
  void exclude(ValueInterval& interval, const Expr& value) const {
    const auto always = [&](Op op, const Expr& end) {
      return model_->proves(nullptr, binary(op, end, value));
    };
    if (interval.least && always(Op::GreaterEqual, *interval.least))
      interval.least = binary(Op::Max, *interval.least, offset_by(value, 1));
    if (interval.most && always(Op::LessEqual, *interval.most))
      interval.most = binary(Op::Min, *interval.most, offset_by(value, -1));
  }

  Intervals guarded(Intervals cases, const Expr& condition) const {
    std::vector<Expr> parts;
    add_conjuncts(condition, parts);
    for (ValueInterval& interval : cases)
      for (const Expr& part : parts)
        if (model_->is_positional(part)) interval.guard = both(interval.guard, part);
    return cases;
  }

  static ValueInterval combine(Op op, const ValueInterval& a, const ValueInterval& b) {
    const auto end = [&](const std::optional<Expr>& x, const std::optional<Expr>& y,
                         bool one_will_do) {
      if (x && y) return std::optional(binary(op, *x, *y));
      return one_will_do ? (x ? x : y) : std::nullopt;
    };
    const bool minus = op == Op::Subtract;
    return {both(a.guard, b.guard), end(a.least, minus ? b.most : b.least, op == Op::Max),
            end(a.most, minus ? b.least : b.most, op == Op::Min)};
  }

  // How far `variable += step` can go, given the tests before it.
  std::optional<Expr> limit(const Expr& variable, std::int64_t step,
                            const std::vector<Expr>& tests) const {
    for (const Expr& test : tests) {
      if (test->op < Op::Less || test->op > Op::GreaterEqual ||
          test->operands[0]->type.kind != Kind::Signed)
        continue;
      const bool less = test->op == Op::Less || test->op == Op::LessEqual;
      const Polynomial slack =
          (Polynomial(test->operands[1]) - Polynomial(test->operands[0])) * (less ? 1 : -1) -
          (test->op == Op::Less || test->op == Op::Greater ? 1 : 0);
      const Polynomial last =
          step > 0 ? Polynomial(variable) + slack : Polynomial(variable) - slack;
      if (Expr end = (last + step).expr(); model_->is_positional(end)) return end;
    }
    return std::nullopt;
  }

  Intervals of_variable(SymbolId id) {
    const auto [memo, is_new] =
        known_.try_emplace(id, Intervals{{}});  // Open, should it come up again.
    const auto found = variables_.find(id);
    if (!is_new || found == variables_.end()) return memo->second;
    const Expr variable = model_->region().read(id);
    Intervals cases;
    for (const Setting& setting : found->second.settings)
      if (!constant_difference(setting.value, variable))
        std::ranges::copy(guarded(of(setting.value, setting.tests), setting.guard),
                          std::back_inserter(cases));
    for (const Setting& setting : found->second.settings) {
      const std::int64_t step = constant_difference(setting.value, variable).value_or(0);
      if (step == 0) continue;
      const auto furthest = limit(variable, step, setting.tests);
      for (ValueInterval& interval : cases) {
        auto& end = step > 0 ? interval.most : interval.least;
        end = end && furthest ? std::optional(binary(step > 0 ? Op::Max : Op::Min, *end, *furthest))
                              : std::nullopt;
      }
    }
    // The counter of a loop inside the variable's scope has moved on by the time that it is read.
    std::set<SymbolId> fixed;
    for (const Header& loop : loops(found->second.scope)) fixed.insert(loop.counter);
    const auto moves = [&](const Expr& expr) {
      return any(expr, [&](const Expr& node) {
        return node->op == Op::Read && !model_->is_stable(node) && !fixed.contains(node->symbol);
      });
    };
    for (ValueInterval& interval : cases) {
      if (moves(interval.guard)) interval.guard = boolean(true);
      for (auto* end : {&interval.least, &interval.most})
        if (*end && moves(**end)) end->reset();
    }
    return memo->second = cases.empty() || cases.size() > max_cases ? Intervals{{}} : cases;
  }

  Model* model_;
  std::map<SymbolId, Variable> variables_;
  std::map<SymbolId, Intervals> known_;
  std::map<Expr, std::vector<Expr>> tests_at_;
};

// The access with a made-up loop over the values of each part of a subscript that has a range.
void add_with_ranges(Region& region, Model& model, Ranges& ranges, const Access& access,
                     const std::vector<Expr>& tests, std::vector<Access>& result) {
  for (const Expr& subscript : access.index) {
    const Polynomial position(subscript);
    for (const auto& [monomial, coefficient] : position.terms()) {
      for (const Expr& atom : monomial) {
        if (model.is_positional(atom) && (!by_operation(atom) || model.value(atom))) continue;
        const Intervals cases = ranges.of(atom, tests);
        if (cases.size() == 1 && cases[0].least == atom) continue;
        if (!std::ranges::all_of(cases, [](const ValueInterval& c) { return c.least && c.most; }))
          continue;
        for (const ValueInterval& interval : cases) {
          const SymbolId any_value =
              region.add({.name = "any", .type = wide_type(), .role = Role::Counter});
          Access instance = access;
          instance.scope =
              inside(under(access.scope, interval.guard),
                     Header{any_value, *interval.least, offset_by(*interval.most, 1), integer(1)});
          for (Expr& index : instance.index)
            index = Polynomial(index)
                        .map_atoms([&](const Expr& part) {
                          return Polynomial::atom(part == atom ? region.read(any_value) : part);
                        })
                        .expr(wide_type());
          add_with_ranges(region, model, ranges, instance, tests, result);
        }
        return;
      }
    }
  }
  result.push_back(access);
}

}  // namespace

std::function<std::vector<Access>(const Access&)> case_finder(Region& region, Model& model) {
  return [&region, &model, ranges = Ranges(region, model)](const Access& access) mutable {
    std::vector<Access> cases;
    add_with_ranges(region, model, ranges, access, ranges.tests_at(access), cases);
    return cases;
  };
}

void find_extents(Region& region) {
  Model model(region);
  const auto cases_of = case_finder(region, model);
  std::map<SymbolId, std::vector<Access>> by_field;
  std::map<SymbolId, std::vector<Access>> tables;
  for (const Access& access : all_accesses(region, region.body, nullptr)) {
    if (!region[access.symbol].is_field()) continue;
    auto& list = by_field[access.symbol];
    if (access.index.empty()) continue;
    std::ranges::move(cases_of(access), std::back_inserter(list));
    if (table_axes(region[access.symbol]) > 0) tables[access.symbol].push_back(access);
  }
  std::set<SymbolId> looked_up;
  for (const auto& [id, list] : by_field)
    region.extents[id] = tables.contains(id) ? table_boxes(model, region[id], tables.at(id), list)
                                             : boxes_through_tables(region, model, list, looked_up);
  if (looked_up.empty() || keep_from_stores(region, looked_up)) return;
  for (const auto& [id, list] : by_field)
    if (!tables.contains(id)) region.extents[id] = boxes_of(model, list);
}

}  // namespace stencilcc::passes
