#include "ir/analysis/lanes.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/layout.h"
#include "ir/path.h"
#include "ir/walk.h"

namespace stencilcc::ir {

bool has_vectors(const Type& type) {
  return type.kind == Kind::Bool || ((type.is_integer() || type.kind == Kind::Floating) &&
                                     (type.bits == 32 || type.bits == 64));
}

bool has_exact_vector_version(const Expr& node) {
  using enum Intrinsic;
  const auto is_real = [](const Expr& part) { return has_vectors(part->type); };
  return (node->intrinsic == Exp || node->intrinsic == Log || node->intrinsic == Pow) &&
         is_real(node) && std::ranges::all_of(node->operands, is_real);
}

Lanes::Lanes(const Region& region, const Loop& loop)
    : region_(&region), assigned_(assigned(loop.body)) {
  do {
    slopes_ = {{loop.counter, 1}};
    const std::size_t known = vectors_.size();
    scan(loop.body, 0);
    if (vectors_.size() == known) break;
  } while (true);
  const Type& type = region[loop.counter].type;
  if (constant_value(loop.step) != 1 || type.kind != Kind::Signed || !has_vectors(type))
    verdict_ = Verdict::no("it does not count up by one");
  if (exits(loop.body).size() > 1)
    verdict_ &= Verdict::no("a later lane could end the program in another way first");
  visit(loop.body, [&](const Stmt& stmt) { check(stmt); });
}

void Lanes::scan(const Declare& declare, int masks) {
  const SymbolId id = declare.symbol;
  masks_[id] = masks;
  if (!declare.value || !varies(*declare.value) || vectors_.contains(id)) return;
  const auto own =
      (*region_)[id].is_field() || assigned_.contains(id) ? std::nullopt : slope(*declare.value);
  if (own)
    slopes_[id] = *own;
  else
    vectors_.insert(id);
}

void Lanes::scan(const Block& block, int masks) {
  for (const Stmt& stmt : block) {
    const bool is_varying =
        std::ranges::any_of(expressions(stmt), [&](const Expr* expr) { return varies(*expr); });
    if (const auto* declare = stmt.as<Declare>()) scan(*declare, masks);
    if (const auto* store = stmt.as<Assign>())
      if (const auto own = masks_.find(region_->owner(store->target->symbol));
          own != masks_.end() && (is_varying || own->second < masks))
        vectors_.insert(own->first);
    if (const auto* loop = stmt.as<Loop>(); loop && varies(loop->first) && !join_in(*loop))
      vectors_.insert(loop->counter);
    for (const Block* inner : blocks(stmt)) scan(*inner, masks + (is_varying ? 1 : 0));
  }
}

void Lanes::check(const Stmt& stmt) {
  const auto refuse = [&](std::string_view reason) {
    verdict_ &= Verdict::no(fmt::format("line {} {}", stmt.location.line, reason));
  };
  if (const auto* declare = stmt.as<Declare>()) {
    const Symbol& symbol = (*region_)[declare->symbol];
    if (symbol.alias_of || !symbol.storage_kind.empty() ||
        (is_vector(declare->symbol) &&
         (!has_vectors(symbol.type) || (symbol.is_field() && symbol.type.kind == Kind::Bool))))
      refuse(fmt::format("declares {}, for which there are no vectors", symbol.name));
  } else if (const auto* loop = stmt.as<Loop>()) {
    const Type& type = (*region_)[loop->counter].type;
    if (loop->schedule != Schedule() || (*region_)[loop->counter].wish != ScheduleRequest())
      refuse("has a schedule of its own");
    if ((varies(loop->first) || varies(loop->bound)) &&
        (type.kind != Kind::Signed || !has_vectors(type) || !constant_value(loop->step)))
      refuse("counts in a way that vectors cannot");
  } else if (const auto* check = stmt.as<Assert>()) {
    if (!check->exit) refuse("holds an assertion");
  } else if (!stmt.as<Assign>() && !stmt.as<If>() && !stmt.as<While>()) {
    refuse("does more than compute");
  }
}

bool Lanes::varies(const Expr& expr) const {
  return any(expr, [&](const Expr& node) {
    return node->op == Op::Read && (slopes_.contains(node->symbol) || is_vector(node->symbol));
  });
}

bool Lanes::join_in(const Loop& inner) const {
  return varies(inner.first) && !varies(inner.bound) &&
         std::abs(constant_value(inner.step).value_or(0)) == 1;
}

std::optional<Polynomial> Lanes::slope(const Expr& integer) const {
  if (!varies(integer)) return 0;
  if (integer->type.kind != Kind::Signed) return std::nullopt;
  const auto is_fixed = [&](const Expr& atom) {
    return !varies(atom) && !any(atom, [&](const Expr& node) {
      return node->op == Op::Read && (assigned_.contains(node->symbol) || !node->operands.empty());
    });
  };
  Polynomial result;
  const Polynomial value(integer);
  for (const auto& [factors, coefficient] : value.terms()) {
    const auto moving =
        std::ranges::find_if(factors, [&](const Expr& atom) { return varies(atom); });
    if (moving == factors.end()) continue;
    Polynomial::Monomial others = factors;
    others.erase(others.begin() + (moving - factors.begin()));
    if ((*moving)->op != Op::Read || !slopes_.contains((*moving)->symbol) ||
        !std::ranges::all_of(others, is_fixed))
      return std::nullopt;
    result = result + Polynomial::term(others, coefficient) * slopes_.at((*moving)->symbol);
  }
  return result;
}

std::optional<Polynomial> Lanes::stride(const Expr& element) const {
  const Symbol& field = (*region_)[element->symbol];
  const std::vector<Expr>& index = element->operands;
  if (index.empty() || !has_vectors(field.type) || field.type.kind == Kind::Bool)
    return std::nullopt;
  const std::size_t first = table_axes(field);
  const std::int64_t size = field.type.bits / 8;
  const std::int64_t item = field.path.empty() ? size : field.path[first].bytes;
  if (item == 0 || item % size != 0 || (!field.path.empty() && field.path.back().length_unit > 0))
    return std::nullopt;
  Polynomial items;
  for (std::size_t axis = 0; axis < index.size(); ++axis) {
    const auto along = slope(index[axis]);
    const bool is_in_row = axis >= first && axis < index.size() - inner_axes(field);
    if (!along || (!is_in_row && varies(index[axis]))) return std::nullopt;
    if (is_in_row) items = items + *along * Polynomial(*field.axes[axis].stride);
  }
  return items * (item / size);
}

bool Lanes::is_vector_operation(const Expr& node) const {
  const auto& operands = node->operands;
  if (!has_vectors(node->type)) return false;
  if (node->op == Op::Read) {
    if (operands.empty()) return true;
    return is_vector(node->symbol)
               ? std::ranges::none_of(operands, [&](const Expr& index) { return varies(index); })
               : varies(node) && stride(node).has_value();
  }
  if (!std::ranges::all_of(operands, [](const Expr& part) { return has_vectors(part->type); }))
    return false;
  const bool is_floating = node->type.kind == Kind::Floating;
  switch (node->op) {
    case Op::Cast:
    case Op::Convert:
      // The usual way with unsigned numbers gives -0 when rounding down.
      return !is_floating || operands[0]->type.kind != Kind::Unsigned;
    case Op::Divide:
    case Op::Remainder:
      return is_floating || constant_value(operands[1]) > 0;
    case Op::ShiftLeft:
    case Op::ShiftRight:
      return constant_value(operands[1]) >= 0 && constant_value(operands[1]) < node->type.bits;
    case Op::FloorDivide:
      return false;
    case Op::Call: {
      using enum Intrinsic;
      constexpr std::array plain = {Abs, Sqrt, Min, Max, Fmin, Fmax, Copysign};
      return is_floating &&
             (has_exact_vector_version(node) || std::ranges::count(plain, node->intrinsic) > 0);
    }
    default:
      return true;
  }
}

std::set<SymbolId> vectors_in(const Region& region) {
  std::set<SymbolId> all;
  visit(region.body, [&](const Stmt& stmt) {
    if (const auto* loop = stmt.as<Loop>(); loop && loop->schedule.in_lanes)
      all.merge(std::set(Lanes(region, *loop).vectors()));
  });
  return all;
}

}  // namespace stencilcc::ir
