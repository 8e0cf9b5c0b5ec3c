// The arrays that a site declares: C arrays, containers, constant tables and blocks from the heap.
#include <fmt/format.h>

#include "frontend/builder.h"
#include "frontend/layout.h"
#include "ir/polynomial.h"
#include "ir/walk.h"

namespace stencilcc::frontend {

using clang::QualType;
using clang::VarDecl;
using ir::Op;
using llvm::dyn_cast;
using llvm::isa;

namespace {

QualType item_of(const clang::ASTContext& context, QualType fixed_array) {
  const auto* array = context.getAsConstantArrayType(fixed_array);
  return array ? array->getElementType() : std_argument(fixed_array, "array");
}

}  // namespace

// Storage is obtained on entry, so its size must be known there.
ir::Expr Builder::storage_size(Expr count, const std::string& name) {
  const bool at_entry = block_ == &region_.body && ir::assigned(region_.body).empty();
  if (count->op == Op::Convert && count->operands[0]->type.is_integer())
    count = Expr(count->operands[0]);
  count = with_values(count);
  const auto is_known = [&](const Expr& node) {
    if (node->op == Op::Divide || node->op == Op::Remainder)
      return ir::constant_value(node->operands[1]).value_or(0) > 0;
    if (node->op != Op::Read) return node->type.is_integer() || node->type == ir::bool_type();
    const ir::Symbol& symbol = region_[node->symbol];
    return symbol.role == ir::Role::External && !symbol.is_field() &&
           (at_entry || (symbol.sharing == ir::Sharing::None && symbol.through.empty()));
  };
  if (ir::any(count, std::not_fn(is_known))) refuse(Message::ArraySize, name);
  return count;
}

// A constant array is data, which the kernel defines once. A short list of offsets stays a local
// array, whose entries go into the subscripts.
bool Builder::declare_table(const VarDecl* decl) {
  constexpr std::int64_t most_local_bytes = 128;
  const auto literal = table_literal(decl);
  const bool is_inside =
      decl->isLocalVarDecl() &&
      !Extent{unit_.extent(kernel_.function->getBody()).begin, site_.begin}.holds(
          unit_.position(decl->getLocation()));
  if (!literal || (is_inside && (!table_entries(decl).empty() ||
                                 (decl->hasLocalStorage() &&
                                  bytes_of(unit_.context, decl->getType()) <= most_local_bytes))))
    return false;
  const std::string name = decl->getNameAsString();
  const auto [known, is_new] =
      tables_.try_emplace(decl, fmt::format("{}@{}", name, tables_.size()));
  bind(decl, object({known->second, name, decl->getType(), ir::Sharing::None, {}, decl, decl}));
  return true;
}

void Builder::declare_array(const VarDecl* decl) {
  const std::string name = decl->getNameAsString();
  const auto size = [&](const clang::Expr* source) { return storage_size(number(source), name); };
  ir::Symbol symbol{.name = name + frames_.back().suffix};
  QualType element = decl->getType();
  while (is_fixed_array(unit_.context, element)) element = item_of(unit_.context, element);
  if (element != decl->getType() && element->isRecordType() && !scope_.type(element))
    return declare_records(decl, symbol.name);
  element = decl->getType();
  const clang::Expr* init = decl->getInit() ? decl->getInit()->IgnoreImplicit() : nullptr;
  const auto* made = llvm::dyn_cast_or_null<clang::CXXConstructExpr>(init);
  if (init && !std_argument(element, "array").isNull() && !isa<clang::InitListExpr>(init) &&
      !(made && made->getNumArgs() == 0))
    return bind(decl, copy(name, element, evaluate(init), false));
  std::optional<Expr> fill;
  if (const QualType item = std_argument(element, "vector"); !item.isNull()) {
    symbol.type = type_of(item);
    const auto* allocator = made ? made->getType()->getAsCXXRecordDecl() : nullptr;
    if (!allocator || made->getNumArgs() < 2 || !made->getArg(0)->getType()->isIntegerType() ||
        !made->getArg(made->getNumArgs() - 1)->isDefaultArgument())
      refuse(Message::ArraySize, name);
    symbol.axes.emplace_back();
    symbol.size = size(made->getArg(0));
    fill = ir::convert(made->getNumArgs() == 3 ? number(made->getArg(1)) : ir::integer(0),
                       symbol.type);
    init = nullptr;
  } else {
    symbol.nested = true;
    while (true) {
      const auto* array = unit_.context.getAsArrayType(element);
      if (const auto* varying = llvm::dyn_cast_or_null<clang::VariableArrayType>(array)) {
        if (element->getAs<clang::TypedefType>()) refuse(Message::ArraySize, name);
        symbol.axes.push_back({.extent = size(varying->getSizeExpr())});
      } else if (const auto* fixed = llvm::dyn_cast_or_null<clang::ConstantArrayType>(array)) {
        symbol.axes.push_back({.extent = ir::integer(fixed->getSize().getSExtValue())});
      } else if (const QualType part = std_argument(element, "array"); !part.isNull()) {
        const auto count = unit_.context.getTypeSize(element) / unit_.context.getTypeSize(part);
        symbol.axes.push_back({.extent = ir::integer(static_cast<std::int64_t>(count))});
        element = part;
        continue;
      } else {
        break;
      }
      element = array->getElementType();
    }
    symbol.type = type_of(element);
    if (made && made->getNumArgs() > 0) refuse(Message::Expression, "this initialiser");
    if (init &&
        (!made || !made->getConstructor()->isTrivial() || made->requiresZeroInitialization()))
      fill = ir::convert(ir::integer(0), symbol.type);
    if (made) init = nullptr;
    if (symbol.type.is_integer()) symbol.entries = table_entries(decl);
  }
  const SymbolId id = region_.add(std::move(symbol));
  if (frames_.size() == 1) own_arrays_[id] = name;
  const std::size_t position = block_->size();
  emit(ir::Declare{id, fill});
  bind(decl, {Array{id}});
  if (!init) return;
  if (!isa<clang::InitListExpr>(init)) refuse(Message::Expression, "this initialiser");
  if (fill_array({Array{id}}, llvm::cast<clang::InitListExpr>(init)))
    (*block_)[position].as<ir::Declare>()->value.reset();
}

void Builder::declare_records(const VarDecl* decl, const std::string& name) {
  const clang::Expr* init = decl->getInit() ? decl->getInit()->IgnoreImplicit() : nullptr;
  const auto* made = llvm::dyn_cast_or_null<clang::CXXConstructExpr>(init);
  if (!init || (made && made->getNumArgs() == 0 && made->getConstructor()->isTrivial()))
    return bind(decl,
                local_array(name, decl->getType(), made && made->requiresZeroInitialization()));
  const auto* list = dyn_cast<clang::InitListExpr>(init);
  if (!list) return bind(decl, copy(name, decl->getType(), evaluate(init), false));
  const Value array = local_array(name, decl->getType());
  // Each struct is made whole and then copied in, so its initialiser cannot be given the array.
  fill_array(array, list);
  bind(decl, array);
}

// An array of a fixed size. One of structs becomes an array for each member, whose first axes are
// the `outer` ones.
Value Builder::local_array(const std::string& name, QualType type, bool zeroed,
                           std::vector<ir::Axis> outer) {
  const std::size_t struct_axes = outer.size();
  ir::Symbol symbol{.name = name, .axes = std::move(outer), .nested = true};
  while (is_fixed_array(unit_.context, type)) {
    const QualType item = item_of(unit_.context, type);
    symbol.axes.push_back(
        {.extent = ir::integer(bytes_of(unit_.context, type) /
                               std::max<std::int64_t>(bytes_of(unit_.context, item), 1))});
    type = item;
  }
  if (type->isRecordType() && !scope_.type(type)) {
    Record records{.axes = symbol.axes.size()};
    for (const clang::FieldDecl* field : plain_fields(type))
      records.members[field] = share(local_array(name + "_" + field->getNameAsString(),
                                                 field->getType(), zeroed, symbol.axes));
    if (records.members.empty()) refuse(Message::Type, type.getAsString());
    return {records};
  }
  symbol.type = type_of(type);
  const SymbolId id = region_.add(symbol);
  if (struct_axes > 0) struct_axes_[id] = struct_axes;
  emit(ir::Declare{
      id, zeroed ? std::optional(ir::convert(ir::integer(0), symbol.type)) : std::nullopt});
  return {Array{id}};
}

// The array holds zeros. Returns whether every element was given a value.
bool Builder::fill_array(const Value& array, const clang::InitListExpr* list) {
  if (list->getType()->isRecordType()) {
    if (list->getNumInits() == 0 || isa<clang::ImplicitValueInitExpr>(list->getInit(0)))
      return false;
    const auto* items = dyn_cast<clang::InitListExpr>(list->getInit(0));
    if (!items) refuse(Message::Expression, "this initialiser");
    return fill_array(array, items);
  }
  const auto fill = [&](const Expr& at, const clang::Expr* item) {
    if (is_all_zeros(item)) return false;
    const Value target = dereference(advance(decay(array), at));
    if (is_fixed_array(unit_.context, item->getType()) && isa<clang::InitListExpr>(item))
      return fill_array(target, llvm::cast<clang::InitListExpr>(item));
    if (target.as<Record>())
      assign_record(target, evaluate(item), item->getType());
    else
      assign(target, number(item));
    return true;
  };
  const std::int64_t listed = list->getNumInits();
  bool complete = !list->hasArrayFiller() && listed > 0;
  for (unsigned n = 0; n < listed; ++n)
    complete = fill(ir::integer(n), list->getInit(n)) && complete;
  if (const auto* type = unit_.context.getAsConstantArrayType(list->getType());
      type && list->hasArrayFiller() && !is_all_zeros(list->getArrayFiller()))
    for_each_element(ir::integer(type->getSize().getSExtValue() - listed), [&](const Expr& at) {
      fill(ir::offset_by(at, listed), list->getArrayFiller());
    });
  return complete;
}

// How many elements `malloc`, `calloc`, `aligned_alloc` or `new[]` gives, if it is one of those.
std::optional<ir::Expr> Builder::allocated_count(const clang::Expr* source, QualType element) {
  if (const auto* made = dyn_cast<clang::CXXNewExpr>(source)) {
    const clang::Expr* init = made->getInitializer();
    const auto* list = llvm::dyn_cast_or_null<clang::InitListExpr>(init);
    if (!made->getArraySize() || made->getNumPlacementArgs() > 0 ||
        !unit_.context.hasSameUnqualifiedType(made->getAllocatedType(), element) ||
        (init && !isa<clang::ImplicitValueInitExpr>(init) && !(list && list->getNumInits() == 0)))
      return std::nullopt;
    return number(*made->getArraySize());
  }
  const auto* call = dyn_cast<clang::CallExpr>(source);
  const std::string name = call ? library_name(unit_, call) : "";
  if (name != "malloc" && name != "calloc" && name != "aligned_alloc") return std::nullopt;
  for (const clang::Expr* argument : call->arguments())
    if (argument->HasSideEffects(unit_.context, /*IncludePossibleEffects=*/false))
      return std::nullopt;
  Expr bytes = number(call->getArg(call->getNumArgs() - 1));
  if (name == "calloc") bytes = ir::binary(Op::Multiply, number(call->getArg(0)), bytes);
  return element_count(bytes, type_of(element));
}

// `double* work = malloc(n * sizeof(double))` is a local array. No pointer can leave a site, so
// nothing outside could use or free the block.
bool Builder::declare_allocation(const VarDecl* decl, const std::string& name) {
  const QualType element = decl->getType()->getPointeeType();
  if (!element->isArithmeticType() || element.isVolatileQualified()) return false;
  const auto count = allocated_count(decl->getInit()->IgnoreParenCasts(), element);
  if (!count) return false;
  ir::Symbol symbol{.name = name, .type = type_of(element), .axes = {{}}};
  symbol.size = storage_size(*count, decl->getNameAsString());
  const SymbolId id = region_.add(std::move(symbol));
  if (frames_.size() == 1) own_arrays_[id] = decl->getNameAsString();
  allocated_.insert(id);
  // Programs do come to rely on the zeros in a fresh block from `malloc`.
  emit(ir::Declare{id, ir::convert(ir::integer(0), region_[id].type)});
  bind(decl, {Pointer{id}});
  return true;
}

// Whether it is one of those blocks, which leaves `free` and `delete[]` nothing to do.
bool Builder::is_allocated(const clang::Expr* pointer) {
  const Value value = evaluate(pointer);
  return value.as<Pointer>() && allocated_.contains(value.as<Pointer>()->field);
}

}  // namespace stencilcc::frontend
