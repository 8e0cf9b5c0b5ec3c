#include "passes/rewrites/running_maxima.h"

#include <algorithm>
#include <map>

#include "ir/analysis/reductions.h"
#include "ir/walk.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// Whether it is +0, positive or a NaN, given the scalars that are.
bool is_magnitude(const Expr& value, const std::set<SymbolId>& magnitudes) {
  if (value->type.kind != Kind::Floating) return false;
  const auto all_are = [&](std::size_t from) {
    return std::all_of(value->operands.begin() + std::ptrdiff_t(from), value->operands.end(),
                       [&](const Expr& part) { return is_magnitude(part, magnitudes); });
  };
  switch (value->op) {
    case Op::Read:
      return magnitudes.contains(value->symbol);
    case Op::Multiply:
      return value->operands[0] == value->operands[1] || all_are(0);
    case Op::Add:
    case Op::Divide:
    case Op::Cast:
    case Op::Convert:
      return all_are(0);
    case Op::Select:
      return all_are(1);
    case Op::Call:
      return value->intrinsic == Intrinsic::Abs ||
             ((value->intrinsic == Intrinsic::Sqrt || value->intrinsic == Intrinsic::Max) &&
              all_are(0));
    default:
      return false;
  }
}

// The statements that store magnitudes for the folds, by the slot that they store to.
std::map<Expr, Assign*> stored_magnitudes(FoldedBody& body) {
  const std::set<SymbolId> changed = assigned(body.terms);
  std::set<SymbolId> magnitudes;
  std::map<Expr, Assign*> result;
  for (Stmt& stmt : body.terms) {
    if (const auto* declare = stmt.as<Declare>(); declare && declare->value &&
                                                  !changed.contains(declare->symbol) &&
                                                  is_magnitude(*declare->value, magnitudes))
      magnitudes.insert(declare->symbol);
    if (auto* store = stmt.as<Assign>();
        store && std::ranges::count(body.arrays, store->target->symbol) > 0 &&
        is_magnitude(store->value, magnitudes))
      result[store->target] = store;
  }
  return result;
}

}  // namespace

std::optional<Block> keep_running_maxima(FoldedBody& body) {
  const std::map<Expr, Assign*> stores = stored_magnitudes(body);
  std::vector<Update> updates;
  for (const Stmt& fold : body.folds) {
    const std::set<SymbolId> scalars = assigned({&fold, 1});
    const auto update = scalars.size() == 1 ? as_update(fold, *scalars.begin()) : std::nullopt;
    if (!update || update->reduction.op != Op::Max || !stores.contains(update->value))
      return std::nullopt;
    const Reduction& kind = update->reduction;
    if (kind.on_nan == OnNan::Takes || (kind.on_nan == OnNan::Keeps && kind.last_of_equals))
      return std::nullopt;
    // Two kinds of fold into one scalar treat a NaN in it by their order.
    if (!updates.empty() && updates[0].reduction != kind) return std::nullopt;
    updates.push_back(*update);
  }
  const Reduction greater{Op::Max};
  Block start;
  for (std::size_t n = 0; n < updates.size(); ++n) {
    const Expr& slot = updates[n].value;
    Assign& store = *stores.at(slot);
    store.value = call("std::max", slot->type, {slot, store.value});
    start.push_back({Assign{slot, identity(greater, slot->type)}});
    // A lane that met no number must leave a NaN in the scalar as it is.
    if (updates[n].reduction.on_nan == OnNan::Ignores)
      body.folds[n] = {
          If{binary(Op::GreaterEqual, slot, convert(integer(0), slot->type)), {body.folds[n]}, {}},
          body.folds[n].location};
  }
  return start;
}

}  // namespace stencilcc::passes
