#include "passes/rewrites/point_formula.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "passes/rewrites/dead_code.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

constexpr std::size_t max_nodes = 2000;

// Runs a point's statements on symbols. What comes out are definitions that are never changed.
class Evaluator {
 public:
  Evaluator(Region& region, SymbolId field) : region_(&region), field_(field) {}

  // Lets the statements read the value that their element had before.
  void start_from_old(const Block& block, Substitution& values) {
    visit(block, [&](const Stmt& stmt) {
      const auto* assign = stmt.as<Assign>();
      if (assign && assign->target->symbol == field_) old_ = target = assign->target;
    });
    if (old_) values[field_] = *old_;
  }

  // In a branch nothing may be defined, as that would evaluate it whatever the condition is.
  bool run(const Block& block, Substitution& values, bool in_branch) {
    return std::ranges::all_of(block, [&](const Stmt& stmt) {
      if (const auto* declare = stmt.as<Declare>()) {
        if ((*region_)[declare->symbol].is_field()) return false;
        own_.insert(declare->symbol);
        return !declare->value || set(declare->symbol, *declare->value, stmt, values, in_branch);
      }
      if (const auto* assign = stmt.as<Assign>()) {
        const SymbolId id = assign->target->symbol;
        if (id == field_ && target.value_or(assign->target) != assign->target) return false;
        if (id == field_) target = assign->target;
        return (id != field_ && !own_.contains(id)) ||
               set(id, assign->value, stmt, values, in_branch);
      }
      if (stmt.as<If>()) return run_branch(stmt, values, in_branch);
      return stmt.as<Assert>() && !stmt.as<Assert>()->exit;
    });
  }

  Block definitions;
  std::optional<Expr> target;

 private:
  bool run_branch(const Stmt& stmt, Substitution& values, bool in_branch) {
    const If& branch = *stmt.as<If>();
    const auto condition = evaluate(branch.condition, values);
    Substitution yes = values;
    Substitution no = values;
    if (!condition || !run(branch.then_body, yes, true) || !run(branch.else_body, no, true))
      return false;
    for (const auto& [id, value] : yes) {
      if (!no.contains(id) || value == no.at(id)) continue;
      bind(id, select(*condition, value, no.at(id)), stmt, values, in_branch);
    }
    for (const auto& [id, value] : yes)
      if (no.contains(id) && value == no.at(id)) values[id] = value;
    return true;
  }

  // Nothing if it reads a variable that has no value on every path.
  std::optional<Expr> evaluate(const Expr& expr, const Substitution& values) const {
    const Expr result = rewrite(expr, [&](const Expr& node) {
      const bool known = node->op == Op::Read && values.contains(node->symbol) &&
                         (node->symbol != field_ || node == *target);
      return known ? values.at(node->symbol) : node;
    });
    const bool unset = any(result, [&](const Expr& node) {
      return node->op == Op::Read &&
             ((node->symbol == field_ && node != old_) || own_.contains(node->symbol));
    });
    return unset || node_count(result) > max_nodes ? std::nullopt : std::optional(result);
  }

  bool set(SymbolId id, const Expr& expr, const Stmt& stmt, Substitution& values, bool in_branch) {
    const auto value = evaluate(expr, values);
    if (value) bind(id, *value, stmt, values, in_branch);
    return value.has_value();
  }

  void bind(SymbolId id, const Expr& value, const Stmt& stmt, Substitution& values,
            bool in_branch) {
    values[id] = value;
    if (in_branch || value->operands.empty()) return;
    const SymbolId name = region_->add({.name = (*region_)[id].name, .type = (*region_)[id].type});
    definitions.push_back({Declare{name, value}, stmt.location, stmt.comment});
    values[id] = region_->read(name);
  }

  Region* region_;
  SymbolId field_;
  std::set<SymbolId> own_;
  std::optional<Expr> old_;
};

}  // namespace

std::variant<PointFormula, std::string> PointFormula::of(Region& region, const Model& model,
                                                         const Stmt& nest, SymbolId field,
                                                         bool is_update) {
  // Definitions between the loops are evaluated with the point's own.
  Block point = {nest};
  std::vector<Header> headers;
  while (const auto* loop = point.back().as<Loop>()) {
    if (!has_plain_header(model, *loop)) return "the bounds of its loops depend on data";
    headers.push_back(header(*loop));
    Block body = loop->body;
    const std::set<SymbolId> changed = assigned(body);
    if (std::any_of(point.begin(), point.end() - 1, [&](const Stmt& stmt) {
          return !stmt.as<Declare>() || changed.contains(stmt.as<Declare>()->symbol);
        }))
      return "its nest does more between its loops";
    replace(point, point.size() - 1, std::move(body));
  }
  Evaluator evaluator(region, field);
  Substitution values;
  if (is_update) evaluator.start_from_old(point, values);
  if (!evaluator.run(point, values, false) || !values.contains(field))
    return "its elements are not each given by one formula";

  PointFormula formula;
  const std::vector<Expr>& index = (*evaluator.target)->operands;
  formula.stored_ = index;
  for (const Header& loop : headers) {
    const SymbolId counter = loop.counter;
    const auto sweeps = [&](const Expr& subscript) { return mentions(subscript, counter); };
    const auto axis = std::ranges::find_if(index, sweeps);
    if (std::ranges::count_if(index, sweeps) != 1)
      return "its loops do not each run along one axis";
    const Polynomial offset = Polynomial(*axis) - Polynomial(region.read(counter));
    if (std::ranges::any_of(headers,
                            [&](const Header& other) { return offset.mentions(other.counter); }))
      return "its loops do not each run along one axis";
    formula.loops_.push_back({loop, static_cast<std::size_t>(axis - index.begin()), offset});
  }

  // The value of the element takes the field's name, whichever variable held it last.
  Expr value = values.at(field);
  formula.body_ = std::move(evaluator.definitions);
  if (!formula.body_.empty() && value == region.read(formula.body_.back().as<Declare>()->symbol)) {
    region[value->symbol].name = region[field].name;
  } else {
    const SymbolId name = region.add({.name = region[field].name, .type = region[field].type});
    formula.body_.push_back({Declare{name, value}, nest.location});
    value = region.read(name);
  }
  formula.body_.push_back({Assign{*evaluator.target, value}});
  remove_unused(region, formula.body_);
  formula.body_.pop_back();
  // Several nests' variables of one name will meet in the reader.
  std::multiset<std::string> taken;
  visit(region.body, [&](const Stmt& stmt) {
    if (const auto* declare = stmt.as<Declare>()) taken.insert(region[declare->symbol].name);
  });
  for (const Stmt& stmt : formula.body_) {
    std::string& name = region[stmt.as<Declare>()->symbol].name;
    if (name != region[field].name && taken.count(name) > 1)
      name = fmt::format("{}_{}", region[field].name, name);
  }
  if (formula.body_[0].comment.empty()) formula.body_[0].comment = nest.comment;
  return formula;
}

std::optional<PointFormula> PointFormula::of_pieces(Region& region, const Model& model,
                                                    const Block& pieces, SymbolId field) {
  PointFormula whole;
  for (std::size_t axis = 0; axis < region[field].axes.size(); ++axis) {
    const SymbolId counter = region.add({.name = "at", .type = wide_type(), .role = Role::Counter});
    whole.loops_.push_back({{.counter = counter}, axis, 0});
    whole.stored_.push_back(region.read(counter));
  }
  const auto is_positional = [&](const Expr& index) { return model.is_positional(index); };
  const auto is_dense = [](const ProducerLoop& loop) {
    return std::abs(*constant_value(loop.header.step)) == 1;
  };
  std::optional<Expr> value;
  for (const Stmt& stmt : pieces) {
    const auto found = of(region, model, stmt, field, value.has_value());
    const auto* piece = std::get_if<PointFormula>(&found);
    if (!piece || !piece->fits_one_expression() || !std::ranges::all_of(piece->loops_, is_dense) ||
        !std::ranges::all_of(piece->stored_, is_positional))
      return std::nullopt;
    const Expr own = rewrite(piece->expression(region, whole.stored_), [&](const Expr& node) {
      return node->op == Op::Read && node->symbol == field ? *value : node;
    });
    value = value ? select(piece->holds(region, whole.stored_), own, *value) : own;
    if (node_count(*value) > max_nodes) return std::nullopt;
  }
  const SymbolId name = region.add({.name = region[field].name, .type = region[field].type});
  whole.body_ = {{Declare{name, value}, pieces[0].location}};
  return whole;
}

Expr PointFormula::holds(const Region& region, const std::vector<Expr>& index) const {
  Expr result = boolean(true);
  const auto counter_at = [&](const ProducerLoop& loop) {
    return Polynomial(index[loop.axis]) - loop.offset;
  };
  for (std::size_t axis = 0; axis < index.size(); ++axis) {
    const auto loop = std::ranges::find(loops_, axis, &ProducerLoop::axis);
    result = both(result, loop == loops_.end()
                              ? is_zero(Polynomial(index[axis]) - Polynomial(stored_[axis]))
                              : within(counter_at(*loop).expr(wide_type()), loop->header));
  }
  return substitute(result, iteration(region, index));
}

Substitution PointFormula::iteration(const Region& region, const std::vector<Expr>& index) const {
  Substitution counters;
  for (const ProducerLoop& sweep : loops_)
    counters[sweep.header.counter] =
        (Polynomial(index[sweep.axis]) - sweep.offset).expr(region[sweep.header.counter].type);
  return counters;
}

Block PointFormula::definitions(Region& region, const std::vector<Expr>& index) const {
  Block result = clone(region, body_);
  substitute_counters(result, iteration(region, index));
  for (const Stmt& stmt : result) {
    std::string& name = region[stmt.as<Declare>()->symbol].name;
    name = name_at(region, name, index);
  }
  return result;
}

bool PointFormula::fits_one_expression() const {
  std::map<SymbolId, std::size_t> sizes;
  for (const Stmt& stmt : body_) {
    std::size_t size = 0;
    visit(*stmt.as<Declare>()->value, [&](const Expr& node) {
      size += node->op == Op::Read && sizes.contains(node->symbol) ? sizes.at(node->symbol) : 1;
    });
    if (size > max_nodes) return false;
    sizes[stmt.as<Declare>()->symbol] = size;
  }
  return true;
}

Expr PointFormula::expression(const Region& region, const std::vector<Expr>& index) const {
  Block copy = body_;
  substitute_counters(copy, iteration(region, index));
  Substitution values;
  for (const Stmt& stmt : copy)
    values[stmt.as<Declare>()->symbol] = substitute(*stmt.as<Declare>()->value, values);
  return values.at(copy.back().as<Declare>()->symbol);
}

}  // namespace stencilcc::passes
