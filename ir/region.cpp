#include "ir/region.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "ir/polynomial.h"
#include "ir/walk.h"

namespace stencilcc::ir {

void Assumptions::require(SymbolId a, SymbolId b, Separation separation) {
  Separation& known = separate.try_emplace(std::minmax(a, b), separation).first->second;
  known = std::max(known, separation);
}

void Assumptions::add(const Assumptions& more) {
  for (const auto& [pair, separation] : more.separate) require(pair.first, pair.second, separation);
  rows_fit.insert(more.rows_fit.begin(), more.rows_fit.end());
}

SymbolId Region::add(Symbol symbol) {
  symbols.push_back(std::move(symbol));
  return static_cast<SymbolId>(symbols.size() - 1);
}

std::vector<SymbolId> Region::ids() const {
  std::vector<SymbolId> all(symbols.size());
  for (std::size_t n = 0; n < all.size(); ++n) all[n] = static_cast<SymbolId>(n);
  return all;
}

void Region::decline_if(const Expr& condition) {
  if (declined != condition) declined = either(declined.value_or(boolean(false)), condition);
}

Expr Region::read(SymbolId id, std::vector<Expr> index) const {
  return ir::read(id, (*this)[id].type, std::move(index));
}

std::vector<Expr*> all_expressions(Region& region) {
  std::vector<Expr*> all;
  const auto add =
      Overloaded{[&](Expr& expr) { all.push_back(&expr); },
                 [&](Range& range) { all.insert(all.end(), {&range.first, &range.last}); },
                 [&](Stmt& stmt) {
                   for (const auto& own : {expressions(stmt), schedule_expressions(stmt)})
                     all.insert(all.end(), own.begin(), own.end());
                 }};
  const auto add_any = [&](auto& maybe) {
    if (maybe) add(*maybe);
  };
  const auto add_boxes = [&](std::vector<Box>& boxes) {
    for (Box& box : boxes) {
      add(box.when);
      std::ranges::for_each(box.ranges, add_any);
    }
  };
  modify(region.body, add);
  for (Symbol& symbol : region.symbols) {
    for (auto* expr : {&symbol.size, &symbol.definition}) add_any(*expr);
    for (Axis& axis : symbol.axes)
      for (auto* expr : {&axis.extent, &axis.stride}) add_any(*expr);
  }
  std::ranges::for_each(region.facts, add);
  for (auto& [id, boxes] : region.extents) add_boxes(boxes);
  for (Check& check : region.checks) add(check.condition);
  for (auto* expr : {&region.small, &region.declined, &region.threads}) add_any(*expr);
  for (auto& [id, transfer] : region.transfers) {
    modify(transfer.scan, add);
    for (StoredBox& box : transfer.boxes) {
      add(box.when);
      for (StridedRange& axis : box.axes) {
        add(axis.range);
        add(axis.stride);
      }
    }
  }
  if (!region.distribution) return all;
  for (Declare& value : region.distribution->values) add_any(value.value);
  for (auto& [id, part] : region.distribution->parts) {
    std::ranges::for_each(part.strides, add);
    std::ranges::for_each(part.origins, add);
    for (HaloSide& side : part.reach) all.insert(all.end(), {&side.least, &side.most});
    add_boxes(part.touched);
    add_boxes(part.stored);
  }
  for (auto& [id, envelope] : region.distribution->envelopes) {
    add(envelope.exists);
    for (PreviewedBox& each : envelope.boxes) {
      add(each.when);
      for (Range& range : each.box) all.insert(all.end(), {&range.first, &range.last});
    }
  }
  return all;
}

std::string name_at(const Region& region, const std::string& name, const std::vector<Expr>& point) {
  std::string result = name;
  for (const Expr& coordinate : point) {
    if (!coordinate->type.is_integer()) continue;
    const Polynomial position = Polynomial(coordinate).folded();
    const std::int64_t offset = position.constant_term();
    const auto counter = (position - offset).as_symbol();
    if (offset != 0 && counter && region[*counter].role == Role::Counter)
      result +=
          fmt::format("_{}{}{}", region[*counter].name, offset < 0 ? 'm' : 'p', std::abs(offset));
  }
  return result;
}

}  // namespace stencilcc::ir
