#include "emitters/common/device_outline.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <regex>
#include <utility>

#include "ir/analysis/dependence.h"
#include "ir/calls.h"
#include "ir/identifiers.h"
#include "ir/layout.h"
#include "ir/library.h"
#include "ir/walk.h"

namespace stencilcc::emitters {
using namespace ir;
namespace {

bool is_the_users(const Expr& node) {
  return node->op == Op::Constant && !is_built_in_constant(node->text);
}

// Whether the function tests a real number, or makes an integer of it.
bool takes_only_reals(Intrinsic function) {
  return (function >= Intrinsic::Isnan && function <= Intrinsic::Signbit) ||
         (function >= Intrinsic::Lrint && function <= Intrinsic::Llround) ||
         function == Intrinsic::Ilogb;
}

class Outliner {
 public:
  Outliner(const Region& region, const Stmt& stmt, Names& names)
      : from_(&region), names_(&names), stmt_(stmt), own_(declared({&stmt, 1})) {
    for (const SymbolId id : assigned({&stmt, 1})) stored_.insert(region.owner(id));
  }

  Outline run() {
    Block body = {stmt_};
    modify(body, [&](Stmt& stmt) { copy(stmt); });
    for (auto& [id, parameter] : result_.parameters) {
      parameter.name = names_->fresh(result_.region[id].name);
      Symbol& symbol = result_.region[id];
      symbol.spelling = (parameter.is_memory && !symbol.is_field() ? "*" : "") + parameter.name;
      if (parameter.is_memory) parameter.is_restrict = is_alone(parameter.argument->symbol);
    }
    for (auto& [id, name] : result_.slabs) name = names_->fresh(result_.region[id].name + "_slab");
    result_.region.body = std::move(body);
    return std::move(result_);
  }

 private:
  static Type copy(Type type) {
    if (type.kind == Kind::Complex)
      type.spelling = type.bits == 64 ? "stencilcc::complex<float>" : "stencilcc::complex<double>";
    return type;
  }

  void copy(Stmt& stmt) {
    for (const auto& list : {expressions(stmt), schedule_expressions(stmt)})
      for (Expr* expr : list) *expr = copy(*expr);
    if (auto* declare = stmt.as<Declare>()) declare->symbol = copy(declare->symbol);
    if (auto* loop = stmt.as<Loop>()) loop->counter = copy(loop->counter);
    if (auto* sweep = stmt.as<MultiStage>())
      for (Cache& cache : sweep->caches) cache.field = copy(cache.field);
    if (auto* swap = stmt.as<Swap>()) *swap = {copy(swap->a), copy(swap->b)};
  }

  SymbolId copy(SymbolId id) {
    if (const auto known = symbols_.find(id); known != symbols_.end()) return known->second;
    const Symbol& old = (*from_)[id];

    const bool is_own = own_.contains(from_->owner(id));
    Symbol symbol{.name = old.name,
                  .type = copy(old.type),
                  .role = is_own ? old.role : Role::External,
                  .nested = old.nested,
                  .index_type = copy(old.index_type),
                  .storage = old.storage};
    for (const Axis& axis : old.axes)
      symbol.axes.push_back({old.nested ? axis.extent : std::nullopt, copy(*axis.stride)});
    if (old.view_of) symbol.view_of = copy(*old.view_of);
    if (is_own && old.size)
      symbol.size = old.storage == Storage::PerThread ? copy(*old.size) : *old.size;
    const SymbolId twin = symbols_[id] = result_.region.add(symbol);
    if (old.view_of) return twin;
    if (old.storage == Storage::PerThread) result_.slabs[twin];
    if (!is_own)
      result_.parameters[twin] = {.argument = read(id, old.type),
                                  .type = symbol.type,
                                  .is_memory = old.is_field() || old.storage == Storage::Device,
                                  .is_stored = stored_.contains(id)};
    return twin;
  }

  Expr copy(const Expr& expr) {
    if (is_the_users(expr)) return constant(expr);
    Node node = *expr;
    node.type = copy(expr->type);
    for (Expr& operand : node.operands) operand = copy(operand);
    if (node.op == Op::Read) node.symbol = copy(node.symbol);

    if (node.op == Op::Call) adapt_call(expr, node);
    return Expr(std::move(node));
  }

  void adapt_call(const Expr& old, Node& call) {
    const Intrinsic function = old->intrinsic;
    if (!is_mathematical(function)) return;
    call.text = *device_function(old);
    call.intrinsic = Intrinsic::None;
    if (call.text.empty()) call.text = call.type.spelling;
    if (function == Intrinsic::Pow && from_->on_device() &&
        !any(old->operands[1], [](const Expr& part) { return part->op == Op::Read; }))
      call.text = "stencilcc::power";
    if (call.text.find_first_of(":.") == std::string::npos) names_->reserve(call.text);
    // The standard's overloads for integers and mixed arguments are not all there on a device.
    if (takes_only_reals(function) && call.operands[0]->type.is_integer())
      call.operands[0] = cast(call.operands[0], {Kind::Floating, 64, "double"});
    const bool scales = function == Intrinsic::Ldexp || function == Intrinsic::Scalbn;
    if (call.type.kind != Kind::Floating || function == Intrinsic::Reinterpret) return;
    for (Expr& argument : std::span(call.operands).first(scales ? 1 : call.operands.size()))
      if (argument->type.kind != Kind::Complex) argument = cast(argument, call.type);
  }

  // One whose value is known stays a constant. Any other becomes a parameter.
  Expr constant(const Expr& old) {
    if (const auto known = constants_.find(old); known != constants_.end()) return known->second;
    const std::string name = old->text;
    const Type type = copy(old->type);
    if (old->value)
      return constants_[old] = Expr({.op = Op::Constant,
                                     .type = type,
                                     .value = old->value,
                                     .text = names_->fresh(name)});
    const SymbolId id = result_.region.add({.name = name, .type = type, .role = Role::External});
    result_.parameters[id] = {.argument = old, .type = type};
    return constants_[old] = result_.region.read(id);
  }

  // Whether no other parameter reaches this memory, where either stores to it.
  [[nodiscard]] bool is_alone(SymbolId id) const {
    return std::ranges::all_of(result_.parameters, [&](const auto& entry) {
      const Parameter& other = entry.second;
      return !other.is_memory || other.argument->symbol == id ||
             (!other.is_stored && !stored_.contains(id)) ||
             are_known_apart(*from_, id, other.argument->symbol);
    });
  }

  const Region* from_;

  Names* names_;
  Stmt stmt_;
  std::set<SymbolId> own_;
  std::set<SymbolId> stored_;
  std::map<SymbolId, SymbolId> symbols_;
  std::map<Expr, Expr> constants_;
  Outline result_;
};

}  // namespace

void Outline::add_needs(const Expr& expr, Needs& needs) const {
  if (is_the_users(expr) && expr->value) needs.constants.insert(expr);
  if (expr->op == Op::Read) {
    if (parameters.contains(region.owner(expr->symbol)))
      needs.parameters.insert(region.owner(expr->symbol));
    if (const Symbol& field = region[expr->symbol]; field.is_field() && !field.nested)
      return add_needs(horner_offset(region, field, expr->operands), needs);
  }
  for (const Expr& operand : expr->operands) add_needs(operand, needs);
}

void Outline::add_needs(const Block& block, Needs& needs) const {
  for (const Stmt& stmt : block) {
    for (const Expr* expr : expressions(stmt)) add_needs(*expr, needs);
    if (stmt.as<Call>()) continue;
    for (const Block* inner : blocks(stmt)) add_needs(*inner, needs);
  }
}

std::vector<Parameter> Outline::in_order(const Needs& needs) const {
  std::vector<Parameter> list;
  list.reserve(needs.parameters.size());
  for (const SymbolId id : needs.parameters) list.push_back(parameters.at(id));
  std::ranges::stable_sort(list, {}, [](const Parameter& parameter) {
    return std::pair(parameter.is_memory, parameter.argument->symbol);
  });
  return list;
}

std::string Outline::result(const Stmt& stmt) const {
  std::string name = "check";
  const std::set<SymbolId> own = declared({&stmt, 1});
  visit(stmt, [&](const Stmt& inner) {
    const auto* store = inner.as<Assign>();
    if (store && !own.contains(region.owner(store->target->symbol)))
      name = region[store->target->symbol].name;
  });
  return name;
}

std::string print_argument(const Parameter& parameter, const ExpressionPrinter& print) {
  std::string text = print.value(parameter.argument);
  if (parameter.is_memory) return text.starts_with('*') ? text.substr(1) : text;
  if (!parameter.argument->type.spelling.starts_with("_Complex")) return text;
  return fmt::format("{0}(__real__({1}), __imag__({1}))", parameter.type.spelling, text);
}

std::string print_constants(const ExpressionPrinter& print, const Needs& needs) {
  std::string text;
  for (const Expr& constant : needs.constants)
    text += fmt::format("constexpr {} {} = {};\n", print.type(constant->type), constant->text,
                        print.assigned(integer(*constant->value, constant->type)));
  return text;
}

Outline outline(const Region& region, const Stmt& stmt, Names& names) {
  return Outliner(region, stmt, names).run();
}

}  // namespace stencilcc::emitters
