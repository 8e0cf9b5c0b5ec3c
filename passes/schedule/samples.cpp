#include "passes/schedule/samples.h"

#include <algorithm>

#include "ir/walk.h"
#include "passes/rewrites/dead_code.h"

namespace stencilcc::passes {
using namespace ir;

Formulas::Formulas(const Region& region, std::optional<SymbolId> rows, const Loop& inner)
    : region_(&region), counters_{rows, inner.counter} {
  for (const SymbolId id : uses(inner.body).written) varying_.insert(region.owner(id));
  const std::set<SymbolId> variables = assigned(inner.body);
  for (const Stmt& stmt : inner.body) {
    const auto* declare = stmt.as<Declare>();
    if (!declare || !declare->value || variables.contains(declare->symbol) ||
        region[declare->symbol].is_field())
      continue;
    const auto number = number_of(*declare->value);
    if (!number) continue;
    placed_[declare->symbol] = {*number, anchor_};
    samples_.resize(numbers_.size());
    if (anchor_[0] && anchor_[1])
      samples_[*number].push_back({declare->symbol, *anchor_[0], *anchor_[1]});
  }
}

std::optional<Placed> Formulas::place(const Expr& value) {
  const auto number = number_of(value);
  if (!number || !anchor_[0] || !anchor_[1]) return std::nullopt;
  return Placed{*number, *anchor_[0], *anchor_[1]};
}

std::optional<std::size_t> Formulas::number_of(const Expr& value) {
  anchor_ = {};
  if (!counters_[0]) anchor_[0] = 0;
  const auto shape = relative(value);
  if (!shape) return std::nullopt;
  return numbers_.try_emplace(*shape, numbers_.size()).first->second;
}

// The first offset along each counter anchors the rest.
Expr Formulas::anchored(std::size_t along, std::int64_t offset) {
  if (!anchor_.at(along)) anchor_.at(along) = offset;
  return integer(offset - *anchor_.at(along));
}

std::optional<Expr> Formulas::relative_index(const Expr& index) {
  for (std::size_t along = 0; along < 2; ++along) {
    const std::optional<SymbolId> counter = counters_.at(along);
    if (!counter || !mentions(index, *counter)) continue;
    const Polynomial position = (Polynomial(index) - Polynomial(region_->read(*counter))).folded();
    const auto rest = relative((position - position.constant_term()).expr());
    if (!rest) return std::nullopt;
    return call(std::to_string(along), int_type(),
                {*rest, anchored(along, position.constant_term())});
  }
  return relative(index);
}

// Nothing if the value is more than a function of fields that the loop leaves alone.
std::optional<Expr> Formulas::relative(const Expr& expr) {
  const bool is_read = expr->op == Op::Read;
  if (const auto known = is_read ? placed_.find(expr->symbol) : placed_.end();
      known != placed_.end()) {
    std::vector<Expr> at = {integer(static_cast<std::int64_t>(known->second.first))};
    for (std::size_t along = 0; along < 2; ++along)
      if (const auto offset = known->second.second.at(along))
        at.push_back(anchored(along, *offset));
    return call("formula", expr->type, std::move(at));
  }
  if (is_read && (varying_.contains(region_->owner(expr->symbol)) ||
                  std::ranges::count(counters_, expr->symbol) > 0))
    return std::nullopt;
  std::vector<Expr> operands;
  for (const Expr& operand : expr->operands) {
    const auto part = is_read ? relative_index(operand) : relative(operand);
    if (!part) return std::nullopt;
    operands.push_back(*part);
  }
  return expr.with(std::move(operands));
}

std::vector<std::vector<Sample>> samples_by_formula(const Region& region,
                                                    std::optional<SymbolId> rows,
                                                    const Loop& inner) {
  return Formulas(region, rows, inner).samples();
}

Sample plainest(const Region& region, const std::vector<Sample>& samples) {
  return std::ranges::min(samples, {},
                          [&](const Sample& sample) { return region[sample.name].name.size(); });
}

Block with_definitions(const Region& region, const Block& body, const Block& stores) {
  Block slice;
  std::ranges::copy_if(body, std::back_inserter(slice),
                       [](const Stmt& stmt) { return stmt.as<Declare>() != nullptr; });
  for (Stmt& stmt : slice) stmt.comment.clear();
  std::ranges::copy(stores, std::back_inserter(slice));
  remove_unused(region, slice);
  // A value that is only stored needs no name.
  for (std::size_t n = slice.size(); n-- > 0;) {
    auto* store = slice[n].as<Assign>();
    const auto reads = [&](const Stmt& stmt) {
      return uses(stmt).read.contains(store->value->symbol);
    };
    if (!store || std::ranges::count_if(slice, reads) > 1) continue;
    store->value =
        *std::ranges::find_if(
             slice,
             [&](const Stmt& stmt) { return stmt.as<Declare>()->symbol == store->value->symbol; })
             ->as<Declare>()
             ->value;
  }
  remove_unused(region, slice);
  return slice;
}

Verdict inputs_are_unchanged(Dependences& dependences, const Block& body,
                             const std::vector<SymbolId>& definitions) {
  const Region& region = dependences.region();
  Block keep;
  for (const SymbolId name : definitions)
    keep.push_back({Assert{convert(region.read(name), bool_type())}});
  Verdict verdict;
  const std::set<SymbolId> stored = assigned(body);
  for (const SymbolId input : uses(with_definitions(region, body, keep)).read)
    for (const SymbolId target : stored) verdict &= dependences.separate(input, target);
  return verdict;
}

}  // namespace stencilcc::passes
