#include "passes/rewrites/widen.h"

#include <algorithm>

#include "ir/polynomial.h"
#include "ir/walk.h"

namespace stencilcc::passes {
using namespace ir;

Verdict may_widen(Dependences& dependences, SymbolId id, const Block& body) {
  const Region& region = dependences.region();
  if (!region[id].is_field()) return {};
  const auto has_varying_value = [&](const Stmt& stmt) {
    const auto* declare = stmt.as<Declare>();
    return declare && declare->symbol == id && declare->value &&
           !dependences.model().is_stable(*declare->value);
  };
  const auto is_view = [&](const Symbol& other) { return other.view_of == id; };
  if (region[id].alias_of || swapped(body).contains(id) ||
      std::ranges::any_of(body, has_varying_value) || std::ranges::any_of(region.symbols, is_view))
    return Verdict::no(region[id].name + " cannot be declared outside the loop");
  return dependences.distinct_elements(id);
}

Stmt widen(Region& region, SymbolId id, const Expr& position, const Expr& length,
           std::vector<Block>& parts) {
  Symbol wider = region[id];
  const Polynomial size = wider.size ? Polynomial(*wider.size) : 1;
  wider.axes.insert(wider.axes.begin(), {length, size.expr(wide_type())});
  wider.size = (size * Polynomial(length)).expr(wide_type());
  wider.nested = false;
  wider.index_type = wide_type();
  const bool is_scalar = wider.axes.size() == 1;
  Stmt declaration = {Declare{region.add(std::move(wider)), std::nullopt}};
  Declare& wide = *declaration.as<Declare>();
  for (Block& part : parts) {
    for (std::size_t n = part.size(); n-- > 0;) {
      const auto* declare = part[n].as<Declare>();
      if (!declare || declare->symbol != id) continue;
      declaration.location = part[n].location;
      if (is_scalar && declare->value) {
        part[n].node = Assign{region.read(id), *declare->value};
      } else {
        wide.value = declare->value;
        replace(part, n, {});
      }
    }
    // A promise says nothing of a scalar, and must not come to cover it.
    modify(part, [&](Stmt& stmt) {
      if (auto* loop = stmt.as<Loop>(); loop && is_scalar && assigned(loop->body).contains(id))
        loop->promised = false;
    });
    rewrite(part, [&](const Expr& node) {
      if (node->op != Op::Read || node->symbol != id) return node;
      std::vector<Expr> index = node->operands;
      index.insert(index.begin(), position);
      return region.read(wide.symbol, std::move(index));
    });
  }
  return declaration;
}

std::vector<SymbolId> handed_on(const Region& region, const std::vector<Block>& parts) {
  std::vector<SymbolId> handed;
  std::set<SymbolId> later;
  for (std::size_t n = parts.size(); n-- > 0;) {
    for (const Stmt& stmt : parts[n])
      if (stmt.as<Declare>() && later.contains(stmt.as<Declare>()->symbol))
        handed.push_back(stmt.as<Declare>()->symbol);
    const Uses used = uses(parts[n]);
    for (const auto* ids : {&used.read, &used.written})
      for (const SymbolId id : *ids) later.insert(region.owner(id));
  }
  return handed;
}

}  // namespace stencilcc::passes
