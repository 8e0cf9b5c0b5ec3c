#include "passes/boundary/outline.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/analysis/dependence.h"
#include "ir/analysis/extents.h"
#include "ir/analysis/liveness.h"
#include "ir/identifiers.h"
#include "ir/path.h"
#include "ir/walk.h"
#include "passes/boundary/guard.h"

namespace stencilcc::passes {
namespace {
using namespace ir;

// The Externals that the ranks set on entry, or whose memory they obtain.
std::set<SymbolId> set_by_ranks(const Region& region) {
  std::set<SymbolId> all;
  if (!region.distribution) return all;
  const Distribution& ranks = *region.distribution;
  for (const Dimension& dimension : ranks.dimensions) all.insert({dimension.first, dimension.end});
  for (const Declare& value : ranks.values) all.insert(value.symbol);
  if (ranks.traffic) all.insert(*ranks.traffic);
  for (const auto& [id, part] : ranks.parts) {
    if (part.memory == Part::Memory::Own) all.insert(id);
    for (std::size_t axis = 0; axis < part.strides.size(); ++axis)
      if (const Expr& stride = *region[id].axes[axis].stride; stride != part.strides[axis])
        all.insert(stride->symbol);
  }
  return all;
}

// The declined calls are those for which one of these holds.
std::vector<Expr> alternatives_of(const Expr& condition) {
  if (condition->op != Op::Or) return {condition};
  std::vector<Expr> all = alternatives_of(condition->operands[0]);
  std::ranges::copy(alternatives_of(condition->operands[1]), std::back_inserter(all));
  return all;
}

// An axis of the tiles declines by itself if it is too long, so that its ends are written once.
void check_axes_in_place(Region& region) {
  if (!region.declined) return;
  const std::vector<Expr> tests = alternatives_of(*std::exchange(region.declined, std::nullopt));
  for (const Expr& test : tests) {
    bool is_placed = false;
    const auto place = [&](const Expr& node) {
      if (node->intrinsic != Intrinsic::OpenAxis || node->operands != test->operands) return node;
      is_placed = true;
      Node checked = *node;
      checked.text = "STENCIL_AXIS";
      return Expr(std::move(checked));
    };

    for (Symbol& symbol : region.symbols)
      if (test->intrinsic == Intrinsic::IsTooLong && symbol.role == Role::Setting)
        symbol.definition = rewrite(*symbol.definition, place);
    if (!is_placed) region.decline_if(test);
  }
}

class KernelOutliner {
 public:
  KernelOutliner(Region region, const Outlining& how)
      : how_(&how), kernel_{std::move(region)}, region_(&kernel_.region) {}

  Kernel run() {
    find_stores();
    std::set<SymbolId> in_memory;
    for (const SymbolId id : region_->ids())
      if (passing_of(id) == Passing::Address) in_memory.insert(id);
    kernel_.guard = plan_guard(*region_, in_memory, how_->views_all_results);
    add_table_lengths();
    forget_knowledge();
    find_needs();
    add_parameters();
    keep_swapped_distinct();
    for (Expr* expr : expressions_in_use()) *expr = closed(*expr);
    for (Symbol& symbol : region_->symbols) close(symbol);
    check_axes_in_place(*region_);
    for (KernelParameter& parameter : kernel_.parameters) spell(parameter);
    std::ranges::stable_sort(kernel_.parameters, {}, [](const KernelParameter& parameter) {
      return parameter.passing > Passing::Flag;
    });
    return std::move(kernel_);
  }

 private:
  void find_stores() {
    for (const SymbolId id : assigned(region_->body))
      stored_.merge(swap_group(*region_, (*region_)[id].alias_of.value_or(id)));
    for (const SymbolId id : swapped(region_->body)) swapped_.insert(region_->owner(id));
    exposed_ = scalar_flow(region_->body).exposed;
  }

  [[nodiscard]] Passing passing_of(SymbolId id) const {
    const Symbol& symbol = (*region_)[id];
    if (symbol.is_field()) return swapped_.contains(id) ? Passing::Holder : Passing::Elements;
    if (symbol.type.kind == Kind::Pointer) return Passing::Flag;
    if (region_->transfers.contains(id) || (symbol.may_change && !symbol.address.empty()))
      return Passing::Address;
    if (!stored_.contains(id)) return Passing::Value;
    return symbol.live_out || symbol.sharing != Sharing::None || exposed_.contains(id)
               ? Passing::Address
               : Passing::Unset;
  }

  void add_table_lengths() {
    std::map<std::string, SymbolId> lengths;
    for (View& view : kernel_.guard.views) {
      const Symbol& table = (*region_)[view.symbol];
      if (table_axes(table) == 0 || table.path[0].holder != Holder::Container) continue;
      const auto [length, is_new] = lengths.try_emplace(table.spelling);
      if (is_new)
        length->second =
            region_->add({.name = table.name + "_length",
                          .type = wide_type(),
                          .role = Role::External,
                          .spelling = "STENCILCC_AS(long, (" + table.spelling + ").size())",
                          .through = table.through});
      view.length = region_->read(length->second);
    }
  }

  // What the guard does not use is of no use in printing.
  void forget_knowledge() {
    region_->facts.clear();
    for (auto& [id, boxes] : region_->extents)
      for (Box& box : boxes) box.ranges.assign(box.ranges.size(), std::nullopt);
    std::erase_if(region_->extents, [&](const auto& entry) {
      return !region_->transfers.contains(region_->owner(entry.first));
    });
    for (Symbol& symbol : region_->symbols)
      if (symbol.role == Role::External && !symbol.is_field())
        definitions_.emplace_back(&symbol, std::exchange(symbol.definition, std::nullopt));
  }

  std::vector<Expr*> guard_expressions() {
    std::vector<Expr*> all;
    for (View& view : kernel_.guard.views) {
      if (view.length) all.push_back(&*view.length);
      for (Expr& stride : view.strides) all.push_back(&stride);
      for (Box& box : view.boxes) {
        all.push_back(&box.when);
        for (auto& range : box.ranges) all.insert(all.end(), {&range->first, &range->last});
      }
    }
    return all;
  }

  void need(const std::optional<Expr>& expr) {
    visit(expr.value_or(Expr()), [&](const Expr& node) {
      if (node->op == Op::Read) need(node->symbol);
    });
  }

  void need(SymbolId id) {
    if (!needed_.insert(id).second) return;
    const Symbol& symbol = (*region_)[id];
    for (const auto& other : {symbol.view_of, symbol.alias_of})
      if (other) need(*other);
    for (const Axis& axis : symbol.axes) need(axis.stride);
    for (std::size_t axis = 1; axis < symbol.axes.size(); ++axis) need(symbol.axes[axis].extent);
    if (symbol.role != Role::External) need(symbol.size);
    need(symbol.definition);
  }

  void find_needs() {
    // The symbols' own expressions count only once they are needed.
    Region statements = *region_;
    statements.symbols.clear();
    for (const Expr* expr : all_expressions(statements)) need(*expr);
    for (const Expr* expr : guard_expressions()) need(*expr);
    for (const SymbolId id : uses(region_->body).written) need(id);
    for (const auto& [id, transfer] : region_->transfers) need(id);
    for (const View& view : kernel_.guard.views) {
      need(view.symbol);
    }
    if (region_->distribution)
      for (const auto& [id, part] : region_->distribution->parts) need(id);
    for (const SymbolId id : how_->also_passed) need(id);
    // One that is passed anyway may stand in for a stride.
    for (auto& [symbol, definition] : definitions_)
      if (definition && !any(*definition, [&](const Expr& node) {
            return node->op == Op::Read && !needed_.contains(node->symbol);
          }))
        symbol->definition = definition;
    for (const SymbolId id : region_->ids())
      if (Symbol& symbol = (*region_)[id]; !needed_.contains(id))
        symbol = {.name = symbol.name, .type = symbol.type};
      else if (symbol.role == Role::External && symbol.is_field())
        symbol.size.reset();
  }

  std::vector<Expr*> expressions_in_use() {
    std::vector<Expr*> all = all_expressions(*region_);
    std::ranges::copy(guard_expressions(), std::back_inserter(all));
    return all;
  }

  std::string fresh(const std::string& hint) {
    const std::string name = unused_name(hint, [&](const std::string& each) {
      return taken_.contains(each) || how_->source->macros.contains(each);
    });
    return *taken_.insert(name).first;
  }

  void add_parameters() {
    const std::set<SymbolId> own = set_by_ranks(*region_);
    std::map<std::string, int> namesakes;
    for (const SymbolId id : needed_) {
      const Symbol& symbol = (*region_)[id];
      if (symbol.role != Role::External || symbol.view_of || own.contains(id)) continue;
      if (symbol.is_field() && how_->facts->literals.contains(symbol.spelling)) {
        add_table(id);
        continue;
      }
      auto& all = kernel_.parameters;
      auto parameter = std::ranges::find_if(all, [&](const KernelParameter& each) {
        return !symbol.path.empty() && !each.source.path.empty() &&
               each.source.spelling == symbol.spelling;
      });
      if (parameter == all.end()) {
        parameter = all.insert(parameter, {symbol.name, passing_of(id), {}, symbol});
        if (!symbol.path.empty()) parameter->name = last_identifier(symbol.spelling, symbol.name);
        if (parameter->passing == Passing::Flag) parameter->name = "has_" + symbol.name;
        ++namesakes[parameter->name];
      }
      parameter->symbols.push_back(id);
      // A compiler warns if a work array that is not yet filled is passed as constant.
      parameter->is_stored |= stored_.contains(id) || (symbol.is_field() && !symbol.live_out &&
                                                       symbol.sharing == Sharing::None);
    }
    for (KernelParameter& parameter : kernel_.parameters) {
      parameter.is_restrict = is_alone(parameter);
      parameter.name = fresh(namesakes[parameter.name] > 1
                                 ? qualified_name(parameter.source.spelling, parameter.name)
                                 : parameter.name);
    }
  }

  // A field that is split over ranks looks apart from all else, as its part is.
  void keep_swapped_distinct() {
    for (const KernelParameter& holder : kernel_.parameters)
      for (const KernelParameter& other : kernel_.parameters)
        if (const SymbolId a = holder.symbols[0], b = other.symbols[0];
            holder.passing == Passing::Holder && other.source.is_field() && a != b &&
            !swap_group(*region_, a).contains(b) &&
            (region_->distribution || !are_known_apart(*region_, a, b)) &&
            std::ranges::none_of(kernel_.guard.views, [&](const View& view) {
              const auto rule = view.with_others.find(view.symbol == a ? b : a);
              return (view.symbol == a || view.symbol == b) && rule != view.with_others.end() &&
                     rule->second == Overlap::None;
            }))
          kernel_.guard.distinct.emplace_back(a, b);
  }

  // Whether the language keeps all other parameters away from its memory.
  [[nodiscard]] bool is_alone(const KernelParameter& parameter) const {
    if (parameter.passing != Passing::Elements && parameter.passing != Passing::Address)
      return false;
    if (!parameter.source.path.empty() || region_->platform != Platform::Host ||
        region_->distribution)
      return false;
    return parameter.source.sharing == Sharing::Restrict ||
           std::ranges::none_of(kernel_.parameters, [&](const KernelParameter& other) {
             return &other != &parameter && other.passing > Passing::Flag &&
                    may_overlap(*region_, parameter.symbols[0], other.symbols[0]);
           });
  }

  void add_table(SymbolId id) {
    Symbol& table = (*region_)[id];
    KernelConstant constant{fresh(table.name), built_in(table.type, how_->source->cplusplus),
                            how_->facts->literals.at(table.spelling)};
    // The literal gives the first length.
    constant.extents = {0};
    for (std::size_t axis = 1; table.nested && axis < table.axes.size(); ++axis)
      constant.extents.push_back(constant_value(*table.axes[axis].extent).value());
    table.name = table.spelling = table.address = constant.name;
    table.through.clear();
    kernel_.constants.push_back(std::move(constant));
  }

  [[nodiscard]] Type closed(const Type& type) const {
    return built_in(type, how_->source->cplusplus);
  }

  Expr closed(const Expr& expr) {
    if (is_conversion(expr) && expr->operands[0]->op == Op::Read &&
        expr->operands[0]->type.kind == Kind::Pointer)
      return read(expr->operands[0]->symbol, bool_type());
    if (expr->op == Op::Constant && !is_built_in_constant(expr->text)) return constant(expr);
    Node node = *expr;
    node.type = closed(node.type);
    for (Expr& operand : node.operands) operand = closed(operand);
    if (node.intrinsic == Intrinsic::Complex) node.text = node.type.spelling;
    return Expr(std::move(node));
  }

  // One whose value is known stays a constant. Any other becomes a parameter.
  Expr constant(const Expr& old) {
    if (const auto known = constants_.find(old); known != constants_.end()) return known->second;
    const std::string name = fresh(constant_name(old->text, how_->source->macros));
    const Type type = closed(old->type);
    const auto literal = how_->facts->literals.find(old->text);
    if (!old->value && literal == how_->facts->literals.end()) {
      const SymbolId id = region_->add({.name = name, .type = type, .role = Role::External});
      kernel_.parameters.push_back(
          {name, Passing::Value, {id}, {.type = type, .spelling = old->text}});
      return constants_[old] = region_->read(id);
    }
    kernel_.constants.push_back(
        {name, type, old->value ? integer_literal(*old->value) : literal->second});
    return constants_[old] =
               Expr({.op = Op::Constant, .type = type, .value = old->value, .text = name});
  }

  void close(Symbol& symbol) const {
    symbol.type = symbol.type.kind == Kind::Pointer ? bool_type() : closed(symbol.type);
    symbol.index_type = closed(symbol.index_type);
    symbol.through.clear();
    // C++ has no parameters of variable-length types.
    const auto varies = [](const Axis& axis) {
      return axis.extent && !constant_value(*axis.extent);
    };
    if (symbol.nested && (how_->writes_cplusplus || how_->source->cplusplus) &&
        symbol.role == Role::External && std::ranges::any_of(symbol.axes, varies))
      symbol.nested = false;
  }

  void spell(const KernelParameter& parameter) {
    for (const SymbolId id : region_->ids()) {
      if (std::ranges::count(parameter.symbols, region_->owner(id)) == 0) continue;
      Symbol& symbol = (*region_)[id];
      if (parameter.source.path.empty()) symbol.name = parameter.name;
      symbol.spelling = (parameter.passing == Passing::Address ? "*" : "") + parameter.name;
      symbol.address = parameter.passing > Passing::Flag ? parameter.name : "";
      if (parameter.passing == Passing::Unset) symbol.address = "&" + parameter.name;
    }
  }

  const Outlining* how_;
  Kernel kernel_;
  Region* region_;
  std::set<SymbolId> stored_;
  std::set<SymbolId> swapped_;
  std::set<SymbolId> exposed_;
  std::set<SymbolId> needed_;
  std::vector<std::pair<Symbol*, std::optional<Expr>>> definitions_;
  std::set<std::string> taken_;
  std::map<Expr, Expr> constants_;
};

}  // namespace

Kernel outline(Region region, const Outlining& how) {
  return KernelOutliner(std::move(region), how).run();
}

}  // namespace stencilcc::passes
