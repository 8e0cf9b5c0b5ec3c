#include "ir/text/names.h"

#include <fmt/format.h>

#include <cctype>

#include "ir/text/syntax.h"
#include "ir/walk.h"

namespace stencilcc::ir::text {
namespace {

// `unsigned long` is `unsigned_long`, and `Grid<3>::n` is `Grid_3_n`.
std::string name_from(const std::string& spelling) {
  if (is_name(spelling)) return spelling;
  std::string name;
  for (const char c : spelling) {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0)
      name += c;
    else if (!name.empty() && name.back() != '_')
      name += '_';
  }
  if (name.ends_with('_')) name.pop_back();
  return is_name(name) ? name : "_" + name;
}

std::string numbered(const std::string& base, int number) {
  return fmt::format("{}'{}", base, number);
}

}  // namespace

Names::Names(const Region& region) : region_(&region) {
  use_statements(region.body);
  use_conditions();
  for (const SymbolId id : used_) symbol_names_[id] = {region[id].name, ++counts_[region[id].name]};
  // A function's name is quoted if it is taken, so the constants must all be known beforehand.
  for (const auto& [constant, name] : constant_names_) counts_.try_emplace(name.base, 0);
  for (const Type& type : builtin_types()) {
    type_names_[{type.spelling, type.kind, type.bits}] = type.spelling;
    type_counts_[type.spelling] = 1;
  }
}

void Names::use(SymbolId id) {
  if (!used_.insert(id).second) return;
  const Symbol& symbol = (*region_)[id];
  for (const Axis& axis : symbol.axes) {
    if (axis.extent) use(*axis.extent);
    if (axis.stride) use(*axis.stride);
  }
  if (symbol.size) use(*symbol.size);
  if (symbol.definition) use(*symbol.definition);
  if (symbol.view_of) use(*symbol.view_of);
  if (symbol.alias_of) use(*symbol.alias_of);
}

void Names::use(const Expr& expr) {
  visit(expr, [&](const Expr& node) {
    if (node->op == Op::Read) use(node->symbol);
    if (node->op == Op::Constant) constant_names_[node] = {name_from(node->text), 0};
  });
}

void Names::use_statements(const Block& block) {
  visit(block, [&](const Stmt& stmt) {
    for (const Expr* expr : expressions(stmt)) use(*expr);
    if (const auto* declare = stmt.as<Declare>()) use(declare->symbol);
    if (const auto* loop = stmt.as<Loop>()) use(loop->counter);
    for (const Expr* expr : schedule_expressions(stmt)) use(*expr);
    for (const SymbolId id : changed_whole(stmt)) use(id);
    for (const SymbolId id : read_whole(stmt)) use(id);
  });
}

void Names::use_conditions() {
  const Region& region = *region_;
  const auto use_range = [&](const Range& range) {
    use(range.first);
    use(range.last);
  };
  for (const Expr& fact : region.facts) use(fact);
  for (const auto& [id, op] : region.reductions) use(id);
  for (const auto& [id, boxes] : region.extents) {
    use(id);
    for (const Box& box : boxes) {
      use(box.when);
      for (const auto& range : box.ranges)
        if (range) use_range(*range);
    }
  }
  for (const auto& [pair, separation] : region.assumptions.separate) {
    use(pair.first);
    use(pair.second);
  }
  for (const SymbolId id : region.assumptions.rows_fit) use(id);
  for (const Check& check : region.checks) use(check.condition);
  if (region.small) use(*region.small);
  if (region.declined) use(*region.declined);
  if (region.threads) use(*region.threads);
  const auto use_box = [&](const std::vector<StridedRange>& axes, const Expr& when) {
    use(when);
    for (const StridedRange& axis : axes) {
      use_range(axis.range);
      use(axis.stride);
    }
  };

  for (const auto& [id, transfer] : region.transfers) {
    use(id);
    use_statements(transfer.scan);
    for (const StoredBox& box : transfer.boxes) use_box(box.axes, box.when);
  }
  if (const auto& distribution = region.distribution) {
    for_each_expression(*distribution, [&](const Expr& expr) { use(expr); });
    for (const auto& [id, part] : distribution->parts) use(id);
    for (const SymbolId id : distribution->previewed) use(id);
    for (const auto& [id, envelope] : distribution->envelopes) {
      use(id);
      for (const PreviewedBox& each : envelope.boxes) use(each.field);
    }
    for (const Declare& value : distribution->values) use(value.symbol);
    for (const Dimension& dimension : distribution->dimensions)
      use_range({region.read(dimension.first), region.read(dimension.end)});
  }
}

std::string Names::declared(SymbolId id) const {
  const auto& [base, number] = symbol_names_.at(id);
  return number == 1 && !is_reserved(base) ? base : numbered(base, number);
}

std::string Names::in_scope(const Name& name) const {
  const auto found = visible_.find(name.base);
  const int meant = found == visible_.end() || found->second.empty() ? 1 : found->second.back();
  const bool plain = name.number == meant && !is_reserved(name.base);
  return plain ? name.base : numbered(name.base, name.number);
}

std::string Names::of(SymbolId id) const { return in_scope(symbol_names_.at(id)); }

std::string Names::of(const Expr& constant) {
  Name& name = constant_names_.at(constant);
  if (name.number == 0) {
    name.number = ++counts_[name.base];
    constants_.push_back(constant);
  }
  return in_scope(name);
}

std::string Names::of(const Type& type) {
  const auto [entry, is_new] = type_names_.try_emplace({type.spelling, type.kind, type.bits});
  if (is_new) {
    const std::string base = name_from(type.spelling);
    const int number = ++type_counts_[base];
    entry->second = number == 1 ? base : numbered(base, number);
    declared_types_.push_back(type);
  }
  return entry->second;
}

void Names::enter(SymbolId id) {
  const Name& name = symbol_names_.at(id);
  visible_[name.base].push_back(name.number);
  entered_.push_back(id);
}

void Names::leave_to(std::size_t depth) {
  for (; entered_.size() > depth; entered_.pop_back())
    visible_[symbol_names_.at(entered_.back()).base].pop_back();
}

}  // namespace stencilcc::ir::text
