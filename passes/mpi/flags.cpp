// Turns a flag that a loop only ever raises into a reduction, which the ranks can share.
//
//                                           int bad_hit = 0;
//   for (i ...)                             for (i ...)
//     if (a[i] > limit) bad = 1;    =>        if (a[i] > limit) bad_hit |= 1;
//                                           if (bad_hit) bad = 1;
//
// Legal when the loop gives the scalar one constant, and reads it under no name but in `b = b || x`
// and its kin, where x cannot trap.

#include <algorithm>

#include "ir/analysis/dependence.h"
#include "ir/walk.h"
#include "passes/mpi/prepare.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes::mpi {
using namespace ir;
namespace {

// If `when`, the flag becomes `value`.
struct Raising {
  Expr when;
  Expr value;
};

Expr bare(Expr expr) {
  while (is_conversion(expr) && expr->operands[0]->type.kind == Kind::Bool)
    expr = expr->operands[0];
  return expr;
}

std::optional<Raising> as_raising(const Assign& store) {
  const auto& [flag, stored] = store;
  if (constant_value(stored)) return Raising{boolean(true), stored};
  if (flag->type.kind != Kind::Bool) return std::nullopt;
  const Expr value = is_conversion(stored) ? stored->operands[0] : stored;
  const bool is_any = value->op == Op::Or || value->op == Op::BitOr;
  if (!is_any && value->op != Op::And && value->op != Op::BitAnd) return std::nullopt;
  const bool is_first = bare(value->operands[0]) == flag;
  const Expr test = bare(value->operands[is_first ? 1 : 0]);
  const auto may_trap = [](const Expr& node) {
    return node->type.is_integer() && (node->op == Op::Divide || node->op == Op::Remainder);
  };
  if (bare(value->operands[is_first ? 0 : 1]) != flag || test->type.kind != Kind::Bool ||
      mentions(test, flag->symbol) || any(test, may_trap))
    return std::nullopt;
  return Raising{is_any ? test : unary(Op::Not, test), boolean(is_any)};
}

// The statements that take the loop's place.
std::optional<Block> with_flag_counted(Region& region, Dependences& dependences, Stmt loop,
                                       SymbolId flag) {
  const Expr hit = region.read(region.add({.name = region[flag].name + "_hit"}));
  std::set<Expr> values;
  modify(loop.as<Loop>()->body, [&](Stmt& stmt) {
    const auto* store = stmt.as<Assign>();
    const auto raising = store && store->target->symbol == flag ? as_raising(*store) : std::nullopt;
    if (!raising) return;
    values.insert(raising->value);
    stmt.node = Assign{hit, binary(Op::BitOr, hit, convert(raising->when, int_type()))};
  });
  if (values.size() != 1 || touches(loop, flag)) return std::nullopt;
  Verdict verdict;
  for (const Access& access : accesses(region, {&loop, 1}, nullptr))
    verdict &= dependences.separate(flag, access.symbol);
  if (!verdict) return std::nullopt;
  region.assumptions.add(verdict.assumptions);
  const Location location = loop.location;
  const Stmt raise = {Assign{region.read(flag), *values.begin()}, location};
  return Block{{Declare{hit->symbol, integer(0)}, location},
               std::move(loop),
               {If{binary(Op::NotEqual, hit, integer(0)), {raise}, {}}, location}};
}

}  // namespace

void count_flags(Region& region) {
  Dependences dependences(region);
  outermost_first(region.body, nullptr, [&](Block& block, const Scope&) {
    for (std::size_t n = 0; n < block.size(); ++n) {
      if (!block[n].as<Loop>()) continue;
      const std::set<SymbolId> own = declared({&block[n], 1});
      for (const SymbolId id : assigned({&block[n], 1})) {
        if (own.contains(id) || region[id].is_field()) continue;
        if (auto stmts = with_flag_counted(region, dependences, block[n], id))
          replace(block, n++, std::move(*stmts));
      }
    }
  });
}

}  // namespace stencilcc::passes::mpi
