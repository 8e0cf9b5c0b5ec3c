// Turns a subscript that is chosen among a few neighbours into a choice among elements. The
// analyses then see a stencil, and a compiler masked loads in place of a gather.
//
//   if (u[i] > 0) from = i - 1;           const bool choice = u[i] > 0;
//   else from = i;                  =>    f[i] = u[i] * (choice ? q[i - 1] : q[i]);
//   f[i] = u[i] * q[from];
//
// Always legal, as a choice reads only the element that it takes. name_choices() gives the
// condition its name, substitute_indices() takes the choice to the subscripts, and lift_choices()
// out of them.

#include <algorithm>
#include <utility>

#include "ir/analysis/model.h"
#include "ir/walk.h"
#include "passes/normalize/steps.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// Elsewhere the box around the elements is copied, and it may reach past the array.
bool suits_choices(const Region& region) {
  return region.platform == Platform::Host && !region.distribution;
}

bool reads_array(const Expr& node) { return node->op == Op::Read && !node->operands.empty(); }

// The first one that is evaluated whenever the integer is.
std::optional<Expr> choice_in(const Expr& index,
                              const std::function<bool(const Expr&)>& is_wanted) {
  if (index->op == Op::Select) return is_wanted(index) ? std::optional(index) : std::nullopt;
  if (index->op == Op::Read || !index->type.is_integer()) return std::nullopt;
  for (const Expr& operand : index->operands)
    if (auto found = choice_in(operand, is_wanted)) return found;
  return std::nullopt;
}

std::set<SymbolId> scalars_in_subscripts(const Block& body) {
  std::set<SymbolId> found;
  const auto add_scalars = [&](const Expr& element) {
    if (!reads_array(element)) return;
    visit(element, [&](const Expr& node) {
      if (node->op == Op::Read && node->operands.empty()) found.insert(node->symbol);
    });
  };
  visit(body, [&](const Stmt& stmt) {
    for (const Expr* expr : expressions(stmt)) visit(*expr, add_scalars);
  });
  return found;
}

bool sets_index(const Stmt& stmt, const std::set<SymbolId>& indices) {
  const auto* assign = stmt.as<Assign>();
  return assign && indices.contains(assign->target->symbol) && !any(assign->value, reads_array) &&
         !mentions(assign->value, assign->target->symbol);
}

// The condition on which the statement chooses the value of an index, if that is all that it does.
std::optional<Expr> chooser(const Stmt& stmt, const std::set<SymbolId>& indices) {
  const auto has_plain_arms = [](const Expr& choice) {
    return !any(choice->operands[1], reads_array) && !any(choice->operands[2], reads_array);
  };
  const auto condition_in = [&](SymbolId id, const Expr& value) {
    const auto choice = indices.contains(id) ? choice_in(value, has_plain_arms) : std::nullopt;
    return choice && !mentions(value, id) ? std::optional((*choice)->operands[0]) : std::nullopt;
  };
  if (const auto* declare = stmt.as<Declare>(); declare && declare->value)
    return condition_in(declare->symbol, *declare->value);
  if (const auto* assign = stmt.as<Assign>())
    return condition_in(assign->target->symbol, assign->value);
  const auto* branch = stmt.as<If>();
  const auto is_choice = [&](const Stmt& part) { return sets_index(part, indices); };
  if (!branch || !std::ranges::all_of(branch->then_body, is_choice) ||
      !std::ranges::all_of(branch->else_body, is_choice))
    return std::nullopt;
  return branch->condition;
}

// A branch that sets indices among other things, as one that only sets them and one for the rest.
// The condition must then be given a name, as the first may change what it reads.
std::optional<std::pair<Stmt, Stmt>> with_indices_first(const Region& region, const Stmt& stmt,
                                                        const std::set<SymbolId>& indices) {
  const auto* branch = stmt.as<If>();
  if (!branch || has_loop({&stmt, 1})) return std::nullopt;
  std::pair parts(stmt, stmt);
  parts.second.comment.clear();
  for (std::size_t side = 0; side < 2; ++side) {
    Block& first = *blocks(parts.first)[side];
    Block& rest = *blocks(parts.second)[side];
    first.clear(), rest.clear();
    for (const Stmt& part : *blocks(stmt)[side]) {
      const Uses passed = uses(rest);
      const bool moves =
          sets_index(part, indices) && !passed.contains(part.as<Assign>()->target->symbol) &&
          std::ranges::none_of(uses(part).read,
                               [&](SymbolId id) { return passed.written.contains(id); });
      (moves ? first : rest).push_back(part);
    }
  }
  // Another name could hide what the statements that change places have in common.
  const auto is_shared = [&](SymbolId id) {
    return !region[id].is_field() && region[id].sharing != Sharing::None;
  };
  for (const Block* moved : blocks(parts.first))
    if (moved->empty() || std::ranges::any_of(uses(*moved).read, is_shared) ||
        std::ranges::any_of(assigned(*moved), is_shared))
      return std::nullopt;
  return parts;
}

class ChoiceLifter {
 public:
  explicit ChoiceLifter(const Region& region) : model_(region) {}

  // Nothing unless each element that may be read has a subscript that the counters give.
  [[nodiscard]] std::optional<Expr> lifted(const Expr& element, int most_choices) const {
    const auto is_wanted = [&](const Expr& choice) { return hides_a_stencil(choice); };
    for (const Expr& index : element->operands) {
      const auto choice = choice_in(index, is_wanted);
      if (!choice) continue;
      const Expr& condition = (*choice)->operands[0];
      const auto arm = [&](std::size_t n) {
        return lifted(rewrite(element,
                              [&](const Expr& node) {
                                return node->op == Op::Select && node->operands[0] == condition
                                           ? node->operands[n]
                                           : node;
                              }),
                      most_choices - 1);
      };
      const auto yes = most_choices > 0 ? arm(1) : std::nullopt;
      const auto no = yes ? arm(2) : std::nullopt;
      return no ? std::optional(select(condition, *yes, *no)) : std::nullopt;
    }
    const auto is_known = [&](const Expr& index) { return model_.is_positional(index); };
    return std::ranges::all_of(element->operands, is_known) ? std::optional(element) : std::nullopt;
  }

 private:
  // The analyses see through a choice by position, unless its arms are flat offsets.
  [[nodiscard]] bool hides_a_stencil(const Expr& choice) const {
    const bool is_flat =
        !model_.is_stable(choice->operands[1]) && Polynomial(choice->operands[1]).degree() > 1;
    if (model_.is_positional(choice->operands[0])) return is_flat;
    // An arm that is never taken still widens the box that the entry checks test. It could wrap
    // around, or bring a check where `restrict` was enough.
    const auto may_wrap = [](const Expr& node) {
      return node->type.kind == Kind::Unsigned && node->type.bits < 64;
    };
    const auto is_restrict = [](const Symbol& symbol) {
      return symbol.sharing == Sharing::Restrict;
    };
    return !any(choice, may_wrap) &&
           !(is_flat && std::ranges::any_of(model_.region().symbols, is_restrict));
  }

  Model model_;
};

}  // namespace

void name_choices(Region& region) {
  if (!suits_choices(region)) return;
  const std::set<SymbolId> indices = scalars_in_subscripts(region.body);
  innermost_first(region.body, nullptr, [&](Block& block, const Scope&) {
    for (std::size_t n = block.size(); n-- > 0;) {
      auto parts =
          chooser(block[n], indices) ? std::nullopt : with_indices_first(region, block[n], indices);
      const auto condition = chooser(parts ? parts->first : block[n], indices);
      const auto is_data = [](const Expr& node) {
        return reads_array(node) || node->type.kind == Kind::Floating;
      };
      if (!condition || !any(*condition, is_data)) continue;
      const Expr name = region.read(region.add({.name = "choice", .type = bool_type()}));
      if (parts) {
        parts->second.as<If>()->condition = name;
        replace(block, n, {std::move(parts->first), std::move(parts->second)});
      }
      for (Expr* expr : expressions(block[n]))
        *expr = rewrite(*expr, [&](const Expr& node) { return node == *condition ? name : node; });
      Stmt definition = {Declare{name->symbol, condition}, block[n].location,
                         std::exchange(block[n].comment, {})};
      block.insert(block.begin() + static_cast<std::ptrdiff_t>(n), std::move(definition));
    }
  });
}

void lift_choices(Region& region) {
  if (!suits_choices(region)) return;
  constexpr int most_choices = 2;
  const ChoiceLifter lifter(region);
  modify(region.body, [&](Stmt& stmt) {
    if (!stmt.as<Declare>() && !stmt.as<Assign>() && !stmt.as<If>()) return;
    for (Expr* expr : expressions(stmt)) {
      if (stmt.as<Assign>() && expr == &stmt.as<Assign>()->target) continue;
      // An update must still read the element that it stores.
      const auto is_target = [&](const Expr& node) {
        return stmt.as<Assign>() && node == stmt.as<Assign>()->target;
      };
      *expr = rewrite(*expr, [&](const Expr& node) {
        return reads_array(node) && !is_target(node)
                   ? lifter.lifted(node, most_choices).value_or(node)
                   : node;
      });
    }
  });
}

}  // namespace stencilcc::passes
