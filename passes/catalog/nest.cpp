#include "passes/catalog/nest.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "ir/layout.h"
#include "ir/path.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes::catalog {
using namespace ir;
namespace {

// Far more than any operation has. They keep a stencil's named values from being multiplied out.
constexpr std::int64_t most_statements = 48;
constexpr std::size_t most_nodes = 200;

// From the end, so that a chain of names closes up on the store that follows it.
bool inline_values(const Region& region, Block& block, const std::set<SymbolId>& variables,
                   std::vector<Expr>& moved) {
  for (std::size_t n = block.size(); n-- > 0;) {
    for (Block* inner : blocks(block[n]))
      if (!inline_values(region, *inner, variables, moved)) return false;
    const auto* declare = block[n].as<Declare>();
    if (!declare || !declare->value || region[declare->symbol].is_field() ||
        variables.contains(declare->symbol))
      continue;
    const SymbolId id = declare->symbol;
    const Expr value = *declare->value;
    block.erase(block.begin() + static_cast<std::ptrdiff_t>(n));
    const std::span<const Stmt> rest = std::span(block).subspan(n);
    const auto uses_it = [&](const Stmt& stmt) { return touches(stmt, id); };
    if (!rest.empty() &&
        (!blocks(rest[0]).empty() || std::ranges::any_of(rest.subspan(1), uses_it)))
      moved.push_back(value);
    substitute(block, {{id, value}});
    for (Expr& earlier : moved) earlier = substitute(earlier, {{id, value}});
    bool is_small = true;
    visit(block, [&](const Stmt& stmt) {
      for (const Expr* expr : expressions(stmt)) is_small &= node_count(*expr) <= most_nodes;
    });
    if (!is_small) return false;
  }
  return true;
}

bool sums_over_a_loop(const Assign& store, const std::vector<Layer>& layers) {
  const Expr& value = store.value;
  return (value->op == Op::Add || value->op == Op::Subtract) &&
         std::ranges::count(value->operands, store.target) > 0 &&
         std::ranges::any_of(layers, [&](const Layer& layer) {
           return !mentions(store.target, layer.loop().counter);
         });
}

bool find_core(Stmt stmt, LoopNest& nest) {
  const Block body = std::exchange(stmt.as<Loop>()->body, {});
  const std::size_t depth = nest.layers.size();
  nest.layers.push_back({std::move(stmt)});
  if (const auto* store = body.size() == 1 ? body[0].as<Assign>() : nullptr;
      store && (nest.is_perfect() || sums_over_a_loop(*store, nest.layers))) {
    nest.core = *store;
    return true;
  }
  for (auto inner = body.begin(); inner != body.end(); ++inner) {
    nest.layers[depth].before = {body.begin(), inner};
    nest.layers[depth].after = {inner + 1, body.end()};
    if (inner->as<Loop>() && find_core(*inner, nest)) return true;
  }
  nest.layers.pop_back();
  return false;
}

}  // namespace

std::vector<Expr> table_entry(const Region& region, const Expr& element) {
  const auto axes = static_cast<std::ptrdiff_t>(table_axes(region[element->symbol]));
  return {element->operands.begin(), element->operands.begin() + axes};
}

Polynomial offset_in_row(const Region& region, const Expr& element) {
  const Symbol& field = region[element->symbol];
  const std::vector<Expr>& index = element->operands;
  Polynomial offset = flat_offset(row_of(field), row_part(field, index));
  for (std::size_t axis = index.size() - inner_axes(field); axis < index.size(); ++axis)
    offset = offset * Polynomial(*field.axes[axis].extent) + Polynomial(index[axis]);
  return offset;
}

Polynomial Layer::count() const { return Polynomial(trip_count(header(loop()))); }

std::size_t Operand::rank() const { return strides.size() - std::ranges::count(strides, 0); }

bool LoopNest::is_perfect() const {
  return std::ranges::all_of(
      layers, [](const Layer& layer) { return layer.before.empty() && layer.after.empty(); });
}

bool LoopNest::has_counter(const Expr& expr) const {
  return std::ranges::any_of(
      layers, [&](const Layer& layer) { return mentions(expr, layer.loop().counter); });
}

std::optional<Operand> LoopNest::operand(const Region& region, const Expr& element) const {
  if (element->op != Op::Read) return std::nullopt;
  Operand result{element, std::vector<Polynomial>(layers.size())};
  if (!has_counter(element)) return result;
  const Symbol& field = region[element->symbol];
  const auto is_member = [](const ir::Step& step) { return !step.member.empty(); };
  if (std::ranges::any_of(field.path, is_member) ||
      std::ranges::any_of(table_entry(region, element),
                          [&](const Expr& subscript) { return has_counter(subscript); }))
    return std::nullopt;
  const Polynomial offset = offset_in_row(region, element);
  for (std::size_t n = 0; n < layers.size(); ++n) {
    const Loop& loop = layers[n].loop();
    const std::optional<Polynomial> stride = offset.coefficient(loop.counter);
    if (!stride || has_counter(stride->expr()) || !constant_value(loop.step)) return std::nullopt;
    result.strides[n] = *stride * std::abs(*constant_value(loop.step));
    result.first =
        element_at(result.first, loop.counter, layers[n].runs_backward() ? loop.bound : loop.first);
  }
  return result;
}

std::optional<std::vector<std::size_t>> LoopNest::as_one_run(
    const std::vector<Operand>& operands) const {
  std::vector<std::size_t> order;
  Polynomial length = 1;
  while (order.size() < layers.size()) {
    const std::size_t known = order.size();
    for (std::size_t n = layers.size(); n-- > 0;) {
      const auto continues = [&](const Operand& operand) {
        return operand.strides[n].folded() == length;
      };
      if (std::ranges::count(order, n) > 0 || !std::ranges::all_of(operands, continues)) continue;
      order.push_back(n);
      length = length * layers[n].count().folded();
    }
    if (order.size() == known) return std::nullopt;
  }
  return order;
}

Polynomial LoopNest::points() const {
  Polynomial result = 1;
  for (const Layer& layer : layers) result = result * layer.count();
  return result;
}

Block LoopNest::side(Region& region, Block Layer::* which) const {
  Block inner;
  for (const Layer& layer : std::views::reverse(layers)) {
    Block body = layer.*which;
    body.insert(which == &Layer::before ? body.end() : body.begin(), inner.begin(), inner.end());
    if (body.empty()) continue;
    // It no longer does the work of the whole nest's lines.
    Location lines = body.front().location;
    lines.last_line = std::max(lines.last_line, body.back().location.last_line);
    Loop loop = layer.loop();
    loop.body = std::move(body);
    inner = {{std::move(loop), lines}};
  }
  return clone(region, std::move(inner));
}

std::optional<LoopNest> take_apart(const Region& region, const Stmt& loop) {
  Block copy = {loop};
  LoopNest nest;
  if (!loop.as<Loop>() || statement_count(copy) > most_statements ||
      !inline_values(region, copy, assigned(copy), nest.moved) || !find_core(copy[0], nest))
    return std::nullopt;
  const bool is_a_box = std::ranges::all_of(nest.layers, [&](const Layer& layer) {
    const Loop& own = layer.loop();
    return has_signed_header(region, own) && constant_value(own.step).value_or(-2) >= -1 &&
           own.schedule == Schedule() && !nest.has_counter(own.first) &&
           !nest.has_counter(own.bound);
  });
  return is_a_box ? std::optional(std::move(nest)) : std::nullopt;
}

}  // namespace stencilcc::passes::catalog
