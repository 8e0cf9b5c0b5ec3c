#include "passes/rewrites/hold_components.h"

#include <algorithm>

#include "ir/walk.h"
#include "passes/rewrites/tiles.h"

namespace stencilcc::passes {

using namespace ir;

namespace {

using Components = std::pair<std::int64_t, std::int64_t>;  // The first and the last.

class ComponentHolder {
 public:
  ComponentHolder(Region& region, Dependences& dependences, Block& block, Scope scope)
      : region_(&region),
        dependences_(&dependences),
        block_(&block),
        scope_(std::move(scope)),
        own_(declared(block)),
        all_(accesses(region, block, scope_)) {}

  void run(Assumptions& assumed) {
    std::map<SymbolId, std::vector<Access>> by_field;
    for (const Access& access : all_)
      if (access.index.size() > 1 && (*region_)[access.symbol].role == Role::External)
        by_field[access.symbol].push_back(access);
    for (const auto& [field, own] : by_field) {
      const auto axis = component_axis(own);
      if (!axis) continue;
      std::map<std::vector<Expr>, std::vector<Access>> points;
      for (const Access& access : own) points[point_of(access.index, *axis)].push_back(access);
      const Verdict verdict = is_alone(own, *axis);
      for (const auto& [point, uses] : points)
        if (verdict && hold(uses, *axis)) assumed.add(verdict.assumptions);
    }
  }

 private:
  static std::vector<Expr> point_of(std::vector<Expr> index, std::size_t axis) {
    index[axis] = integer(0);
    return index;
  }

  [[nodiscard]] std::optional<Components> range_of(const Access& access, std::size_t axis) const {
    constexpr std::int64_t most = 32;
    const auto range = dependences_->model().range(access.scope, Polynomial(access.index[axis]));
    const auto first = range ? constant_value(range->first) : std::nullopt;
    const auto last = range ? constant_value(range->last) : std::nullopt;
    return first && last && *first >= 0 && *last < most ? std::optional(Components(*first, *last))
                                                        : std::nullopt;
  }

  // The one axis along which the block itself moves, if it stays within a few indices there.
  [[nodiscard]] std::optional<std::size_t> component_axis(const std::vector<Access>& own) const {
    std::set<std::size_t> moving;
    for (const Access& access : own)
      for (std::size_t axis = 0; axis < access.index.size(); ++axis)
        if (!dependences_->model().is_positional(access.index[axis]) ||
            any(access.index[axis], [&](const Expr& node) {
              return node->op == Op::Read && own_.contains(node->symbol);
            }))
          moving.insert(axis);
    const std::size_t axis = moving.empty() ? own[0].index.size() - 1 : *moving.begin();
    const auto is_few = [&](const Access& access) { return range_of(access, axis).has_value(); };
    return moving.size() <= 1 && std::ranges::all_of(own, is_few) ? std::optional(axis)
                                                                  : std::nullopt;
  }

  // Whether no store to the field meets another of its points, or another name.
  [[nodiscard]] Verdict is_alone(const std::vector<Access>& own, std::size_t axis) const {
    const SymbolId field = own[0].symbol;
    const bool is_stored = std::ranges::any_of(own, &Access::write);
    Verdict verdict = is_stored ? dependences_->distinct_elements(field) : Verdict();
    for (const Access& other : all_)
      if (other.symbol != field && (is_stored || other.write))
        verdict &= dependences_->separate(field, other.symbol);
    for (const Access& store : own) {
      for (const Access& other : store.write ? std::span(own) : std::span<const Access>()) {
        const auto a = point_of(store.index, axis);
        const auto b = point_of(other.index, axis);
        if (a != b && std::ranges::equal(a, b, [](const Expr& x, const Expr& y) {
              return constant_difference(x, y).value_or(0) == 0;
            }))
          return Verdict::no("two of its points may be one");
      }
    }
    if (verdict && forbids_working_in_place(*region_, verdict, all_, {}))
      return Verdict::no("it may be given twice");
    return verdict;
  }

  // All the components that the accesses may touch, if they certainly do.
  [[nodiscard]] std::optional<Components> certain_range(const std::vector<Access>& uses,
                                                        std::size_t axis) const {
    Model& model = dependences_->model();
    const Value component = Value::variable(Model::element(0));
    std::set<Variable> inner;
    for (const SymbolId id : own_) inner.insert(Model::counter(id));
    Components all = *range_of(uses[0], axis);
    Set certain = Set::nothing();
    for (const Access& access : uses) {
      const auto [first, last] = *range_of(access, axis);
      all = {std::min(all.first, first), std::max(all.second, last)};
      if (model.is_exact(access.scope, scope_))
        certain = certain |
                  (model.domain(access.scope) & equal(component, *model.value(access.index[axis])))
                      .exists([&](const Variable& variable) { return inner.contains(variable); });
    }
    return (model.domain(scope_) & (component >= all.first) & (component <= all.second))
                   .implies(certain)
               ? std::optional(all)
               : std::nullopt;
  }

  bool hold(const std::vector<Access>& uses, std::size_t axis) {
    std::vector<Access> stores;
    std::ranges::copy_if(uses, std::back_inserter(stores), &Access::write);
    const auto used = certain_range(uses, axis);
    const auto stored = stores.empty() ? std::nullopt : certain_range(stores, axis);
    std::int64_t count = 0;
    // Each loop around an access is taken to run four times.
    for (const Access& access : uses)
      count +=
          std::int64_t{1} << (2 * std::min<std::size_t>(loops(access.scope, scope_).size(), 4));
    if (!used || (!stores.empty() && !stored) ||
        count <= (stored ? 3 : 1) * (used->second - used->first + 1))
      return false;

    const SymbolId field = uses[0].symbol;
    const std::vector<Expr> point = point_of(uses[0].index, axis);
    const SymbolId held =
        add_buffer(*region_, name_at(*region_, (*region_)[field].name, point) + "_held",
                   (*region_)[field].type, {integer(used->second + 1)});
    rewrite(*block_, [&](const Expr& node) {
      return node->op == Op::Read && node->symbol == field &&
                     point_of(node->operands, axis) == point
                 ? region_->read(held, {node->operands[axis]})
                 : node;
    });
    const auto copy = [&](const Components& range, bool is_store, const Location& location) {
      const SymbolId counter =
          region_->add({.name = "component", .type = int_type(), .role = Role::Counter});
      std::vector<Expr> index = point;
      index[axis] = region_->read(counter);
      Assign move{region_->read(held, {index[axis]}), region_->read(field, index)};
      if (is_store) std::swap(move.target, move.value);
      return Stmt{Loop{counter,
                       integer(range.first),
                       integer(range.second + 1),
                       integer(1),
                       {{move, location}}},
                  location};
    };
    const Location start = block_->front().location;
    block_->insert(block_->begin(),
                   {{Declare{held, std::nullopt}, start}, copy(*used, false, start)});
    if (stored) block_->push_back(copy(*stored, true, block_->back().location));
    return true;
  }

  Region* region_;
  Dependences* dependences_;
  Block* block_;
  Scope scope_;
  std::set<SymbolId> own_;
  std::vector<Access> all_;
};

}  // namespace

void hold_components(Region& region, Dependences& dependences, Block& block, const Scope& scope,
                     Assumptions& assumed) {
  ComponentHolder(region, dependences, block, scope).run(assumed);
  for (Stmt& stmt : block) {
    const auto inner = blocks(stmt);
    for (std::size_t n = 0; n < inner.size(); ++n)
      hold_components(region, dependences, *inner[n], inside(scope, stmt, n), assumed);
  }
}

}  // namespace stencilcc::passes
