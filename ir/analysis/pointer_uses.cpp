#include "ir/analysis/pointer_uses.h"

#include <algorithm>

#include "ir/analysis/model.h"
#include "ir/simplify.h"
#include "ir/walk.h"

namespace stencilcc::ir {
namespace {

// The conditions on the way to a place, in the source's order, as far as they are known on entry.
struct Way {
  std::vector<Expr> conditions;
  bool is_exact = true;
};

class PointerWalk {
 public:
  explicit PointerWalk(const Region& region)
      : region_(&region), model_(region), variables_(assigned(region.body)) {}

  std::vector<PointerUse> run() {
    walk(region_->body, {});
    return std::move(found_);
  }

 private:
  void walk(const Block& block, Way way) {
    for (const Stmt& stmt : block) {
      for (const Expr* expr : expressions(stmt)) walk(*expr, way);
      for (const SymbolId id : changed_whole(stmt)) note(id, way);
      if (const auto* declare = stmt.as<Declare>();
          declare && declare->value && !variables_.contains(declare->symbol))
        if (const auto value = on_entry(*declare->value)) values_[declare->symbol] = *value;
      if (const auto* branch = stmt.as<If>()) {
        walk(branch->then_body, under(way, branch->condition));
        walk(branch->else_body, under(way, negation(branch->condition)));
      } else if (const auto* loop = stmt.as<Loop>()) {
        walk(loop->body, under(way, runs_at_all(header(*loop))));
      } else {
        for (const Block* inner : blocks(stmt)) walk(*inner, {way.conditions, false});
      }
      if (const auto* check = stmt.as<Assert>(); check && on_entry(check->condition))
        way = under(way, check->condition);
    }
  }

  void walk(const Expr& expr, const Way& way) {
    const bool guards = expr->op == Op::Select || expr->op == Op::And || expr->op == Op::Or;
    for (std::size_t n = 0; n < expr->operands.size(); ++n) {
      const Expr& test = expr->operands[0];
      if (guards && n > 0)
        walk(expr->operands[n], under(way, expr->op == Op::Or || n == 2 ? negation(test) : test));
      else
        walk(expr->operands[n], way);
    }
    if (expr->op == Op::Read) note(expr->symbol, way);
  }

  [[nodiscard]] std::optional<Expr> on_entry(const Expr& expr) const {
    constexpr std::size_t longest = 60;
    const Expr value = substitute(expr, values_);
    const auto is_costly = [&](const Expr& node) {
      return node->op == Op::Call || node->type.kind == Kind::Complex ||
             (node->op == Op::Read && (*region_)[node->symbol].role != Role::External);
    };
    return node_count(value) <= longest && model_.is_stable(value) && !any(value, is_costly)
               ? std::optional(value)
               : std::nullopt;
  }

  [[nodiscard]] Way under(Way way, const Expr& condition) const {
    if (condition->op == Op::And)
      return under(under(std::move(way), condition->operands[0]), condition->operands[1]);
    const auto known = on_entry(condition);
    if (!known) way.is_exact = false;
    if (known && constant_value(*known) != 1 && std::ranges::count(way.conditions, *known) == 0)
      way.conditions.push_back(*known);
    return way;
  }

  [[nodiscard]] std::size_t rank_of(const std::string& pointer) const {
    return std::ranges::find(found_, pointer, &PointerUse::pointer) - found_.begin();
  }

  // Whether the condition reads through a pointer whose rank passes the test.
  [[nodiscard]] bool reads_through(const Expr& condition,
                                   const std::function<bool(std::size_t)>& test) const {
    return any(condition, [&](const Expr& node) {
      return node->op == Op::Read &&
             std::ranges::any_of((*region_)[node->symbol].through,
                                 [&](const std::string& each) { return test(rank_of(each)); });
    });
  }

  void note(SymbolId id, const Way& way) {
    for (const std::string& pointer : (*region_)[id].through) {
      const std::size_t own = rank_of(pointer);
      if (own == found_.size()) found_.push_back({pointer});
      Way usable{{}, way.is_exact};
      bool is_new = true;
      for (const Expr& condition : way.conditions) {
        // Then it has been followed on the way here.
        is_new = is_new && !reads_through(condition, [&](std::size_t n) { return n == own; });
        if (reads_through(condition, [&](std::size_t n) { return n > own; }))
          usable.is_exact = false;
        else
          usable.conditions.push_back(condition);
      }
      if (is_new) add(own, usable);
    }
  }

  void add(std::size_t pointer, const Way& way) {
    std::vector<Way>& known = ways_[pointer];
    const auto covers = [&](const Way& earlier) {
      return (earlier.is_exact || !way.is_exact) &&
             std::ranges::all_of(earlier.conditions, [&](const Expr& condition) {
               return std::ranges::count(way.conditions, condition) > 0;
             });
    };
    if (std::ranges::any_of(known, covers)) return;
    known.push_back(way);
    Expr all = boolean(true);
    for (const Expr& condition : way.conditions) all = both(all, condition);
    Expr& sum = way.is_exact ? found_[pointer].surely : found_[pointer].perhaps;
    sum = either(sum, all);
  }

  const Region* region_;
  Model model_;
  std::set<SymbolId> variables_;
  Substitution values_;
  std::vector<PointerUse> found_;
  std::map<std::size_t, std::vector<Way>> ways_;
};

}  // namespace

std::vector<PointerUse> pointer_uses(const Region& region) {
  const auto is_direct = [](const Symbol& symbol) { return symbol.through.empty(); };
  if (std::ranges::all_of(region.symbols, is_direct)) return {};
  return PointerWalk(region).run();
}

}  // namespace stencilcc::ir
