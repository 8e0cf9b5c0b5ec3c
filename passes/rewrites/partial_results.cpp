#include "passes/rewrites/partial_results.h"

#include <cstdint>
#include <utility>

#include "ir/walk.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

enum Seen : std::uint8_t { Nothing = 0, Numbers = 1, Nan = 3 };

// The update with `part` for the scalar, and the operations on the way to it in part's type.
Expr retargeted(const Expr& expr, SymbolId scalar, const Expr& part) {
  if (!mentions(expr, scalar)) return convert(expr, part->type);
  if (expr->op == Op::Read) return part;
  const Expr first = retargeted(expr->operands[0], scalar, part);
  return expr->operands.size() == 1
             ? first
             : binary(expr->op, first, retargeted(expr->operands[1], scalar, part));
}

}  // namespace

Reductions find_reductions(Dependences& dependences, const Loop& loop, const Scope& scope) {
  const Region& region = dependences.region();
  std::vector<Access> rest = accesses(region, loop.body, inside(scope, header(loop)));
  Reductions result;
  for (const Access& access : rest)
    if (access.write && !result.found.contains(access.symbol))
      if (const auto reduction = reduction_of(region, loop.body, access.symbol))
        result.found[access.symbol] = *reduction;
  if (result.found.empty()) return result;

  for (const auto& [scalar, reduction] : result.found)
    for (const Access& access : rest)
      if (access.symbol != scalar) result.verdict &= dependences.separate(scalar, access.symbol);
  // A promise covers the fields.
  std::erase_if(rest, [&](const Access& access) {
    return result.found.contains(access.symbol) || is_promised(dependences.region(), loop, access);
  });
  result.verdict &=
      dependences.no_conflict(rest, rest, scope, {{header(loop), header(loop), Order::Is::Later}});
  return result;
}

PartialResult::PartialResult(Region& region, SymbolId scalar, const Reduction& reduction,
                             Block& body)
    : scalar_(region.read(scalar)), reduction_(reduction) {
  const Symbol& symbol = region[scalar];
  const auto add = [&](const std::string& ending, const Expr& start) {
    variables_.push_back({region.add({.name = symbol.name + ending, .type = start->type}), start});
  };
  // A part of a signed sum may overflow where the whole never did, so it wraps around instead.
  const bool wraps =
      symbol.type.kind == Kind::Signed && (reduction.op == Op::Add || reduction.op == Op::Multiply);
  add("_part",
      identity(reduction, wraps ? Type{Kind::Unsigned, 64, "unsigned long"} : symbol.type));
  if (symbol.type.kind == Kind::Floating && reduction.on_nan == OnNan::Takes)
    add("_seen", integer(Nothing));
  redirect(region, body);
}

Stmt PartialResult::fold(const std::vector<Expr>& kept, Location location) const {
  Stmt update = {Assign{scalar_, combined(reduction_, scalar_, kept[0])}, location};
  if (kept.size() == 1) return update;
  const Stmt if_any = {If{binary(Op::Equal, kept[1], integer(Numbers)), {update}, {}}, location};
  return {If{binary(Op::Equal, kept[1], integer(Nan)),
             {{Assign{scalar_, kept[0]}, location}},
             {if_any}},
          location};
}

void PartialResult::redirect(const Region& region, Block& block) const {
  const SymbolId scalar = scalar_->symbol;
  const Expr part = region.read(variables_[0].symbol);
  for (std::size_t n = block.size(); n-- > 0;) {
    if (!as_update(block[n], scalar)) {
      for (Block* inner : blocks(block[n])) redirect(region, *inner);
      continue;
    }
    Block update = {block[n]};
    if (part->type == scalar_->type)
      rename(update, {{scalar, part->symbol}});
    else
      update[0].node = Assign{part, retargeted(block[n].as<Assign>()->value, scalar, part)};
    if (variables_.size() > 1) {
      const Expr seen = region.read(variables_[1].symbol);
      const Expr now = select(binary(Op::Equal, part, part), integer(Numbers), integer(Nan));
      update.push_back({Assign{seen, binary(Op::BitOr, seen, now)}, block[n].location});
    }
    replace(block, n, std::move(update));
  }
}

}  // namespace stencilcc::passes
