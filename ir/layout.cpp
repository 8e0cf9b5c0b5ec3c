#include "ir/layout.h"

#include <optional>
#include <utility>

namespace stencilcc::ir {

Polynomial flat_offset(const Symbol& field, const std::vector<Expr>& index) {
  Polynomial offset;
  for (std::size_t axis = 0; axis < index.size(); ++axis)
    offset = offset + Polynomial(index[axis]) * Polynomial(*field.axes[axis].stride);
  return offset;
}

Expr horner_offset(const Region& region, const Symbol& field, const std::vector<Expr>& index) {
  if (index.size() == 1 && constant_value(*field.axes[0].stride) == 1) return index[0];
  const Type& type = field.index_type;
  const auto times = [&](const Expr& value, const Polynomial& factor) {
    if (factor == 1) return value;
    Expr scale = factor.expr(type);
    for (const SymbolId id : factor.terms().size() > 1 ? region.ids() : std::vector<SymbolId>()) {
      const Symbol& symbol = region[id];
      if (symbol.role == Role::External && symbol.definition &&
          Polynomial(*symbol.definition) == factor)
        scale = convert(region.read(id), common_type(type, symbol.type));
    }
    return constant_value(value) == 1 ? scale : binary(Op::Multiply, value, scale);
  };
  std::optional<Expr> closed;
  std::optional<Expr> open;
  for (std::size_t axis = 0; axis < index.size(); ++axis) {
    const Polynomial position(index[axis]);
    if (open)
      open = position.added_to(*open);
    else if (position != 0)
      open = position.expr(type);
    if (!open) continue;
    const Polynomial stride(*field.axes[axis].stride);
    if (axis + 1 < index.size()) {
      if (const auto [length, rest] = stride.divide(Polynomial(*field.axes[axis + 1].stride));
          rest == 0) {
        open = times(*open, length);
        continue;
      }
    }
    const Expr part = times(*std::exchange(open, std::nullopt), stride);
    if (!closed)
      closed = part;
    else
      closed = stride == 1 ? Polynomial(part).added_to(*closed) : binary(Op::Add, *closed, part);
  }
  return closed.value_or(integer(0));
}

SymbolId add_flat_view(Region& region, SymbolId field) {
  Symbol flat = region[field];
  flat.view_of = region.owner(field);
  flat.axes = {{.stride = integer(1)}};
  flat.nested = false;
  flat.index_type = int_type();
  return region.add(std::move(flat));
}

}  // namespace stencilcc::ir
