// Members, bases and fixed items of the objects from before the site.
//
//   grid.nx          =>    grid.nx                             if the kernel can name it
//   h.stride_        =>    STENCILCC_MEMBER(long, 16, h)       by its offset, if it cannot
//   tracers[n].u     =>    tracers[n].u                        if the site leaves n unchanged
//
// One member of one object always gets one spelling, since two would count as different memory.
#include <fmt/format.h>

#include <clang/Lex/MacroInfo.h>
#include "frontend/builder.h"
#include "frontend/clang_versions.h"
#include "frontend/layout.h"
#include "ir/identifiers.h"
#include "ir/walk.h"

namespace stencilcc::frontend {
namespace {

// A public method that only returns the member, and that no other shares its name with.
const clang::CXXMethodDecl* getter_of(const clang::FieldDecl* field) {
  const auto* record = llvm::dyn_cast<clang::CXXRecordDecl>(field->getParent());
  if (!record) return nullptr;
  for (const clang::CXXMethodDecl* method : record->methods()) {
    const auto* body = llvm::dyn_cast_or_null<clang::CompoundStmt>(method->getBody());
    const auto* exit =
        body && body->size() == 1 ? llvm::dyn_cast<clang::ReturnStmt>(body->body_front()) : nullptr;
    if (!exit || !exit->getRetValue() || !method->getIdentifier() || !method->isConst() ||
        method->isVirtual() || method->hasAttrs() || method->getAccess() != clang::AS_public ||
        method->getNumParams() > 0 || method->getRefQualifier() != clang::RQ_None ||
        !record->lookup(method->getDeclName()).isSingleResult() ||
        !record->getASTContext().hasSameUnqualifiedType(method->getReturnType(), field->getType()))
      continue;
    const auto* member =
        llvm::dyn_cast<clang::MemberExpr>(exit->getRetValue()->IgnoreParenImpCasts());
    if (member && member->getMemberDecl() == field &&
        llvm::isa<clang::CXXThisExpr>(member->getBase()->IgnoreParenImpCasts()))
      return method;
  }
  return nullptr;
}

// Whether the class holds more than numbers, as a field's does.
bool leads_to_memory(clang::QualType type) {
  type = clang::QualType(type->getBaseElementTypeUnsafe(), 0);
  if (const clang::QualType item = std_argument(type, "array"); !item.isNull())
    return leads_to_memory(item);
  const clang::RecordDecl* record = type->getAsRecordDecl();
  if (!record || !record->getDefinition()) return type->isPointerType() || type->isReferenceType();
  const auto* derived = type->getAsCXXRecordDecl();
  const auto leads = [](const auto& part) { return leads_to_memory(part.getType()); };
  return llvm::any_of(llvm::make_pointee_range(record->fields()), leads) ||
         (derived && llvm::any_of(derived->bases(), leads));
}

// `stride` of `h` for `stride_`, and `h` itself for what holds its numbers.
std::string private_name(const Outside& whole, const clang::FieldDecl* field) {
  llvm::StringRef name = field->getName().trim('_');
  for (const char* prefix : {"m_", "M_"}) name.consume_front(prefix);
  const clang::QualType type = field->getType();
  if (whole.name.empty()) return name.empty() ? "member" : name.str();
  const auto holds_memory = [](const clang::FieldDecl* each) {
    return leads_to_memory(each->getType());
  };
  if (leads_to_memory(type) && llvm::count_if(field->getParent()->fields(), holds_memory) == 1)
    return whole.name;
  return llvm::StringRef(whole.name).rtrim('_').str() + "_" + name.str();
}

}  // namespace

bool Builder::can_name(const Outside& whole, const clang::FieldDecl* field) const {
  if (whole.is_mirrored || (whole.within && !whole.within->is_base) || field->getName().empty() ||
      !scope_.can_access(field))
    return false;
  // After `#define nx (grid->nx)` the member cannot be written by its name.
  if (const clang::MacroInfo* macro = unit_.macro(field->getName(), site_.begin);
      macro && macro->isObjectLike() &&
      (macro->getNumTokens() != 1 ||
       macro->getReplacementToken(0).getIdentifierInfo() != field->getIdentifier()))
    return false;
  return is_found_by_name((whole.within ? whole.within->whole : whole.type)->getAsRecordDecl(),
                          field);
}

// The spelling of what lies so many bytes into an object.
std::string Builder::member_at(const Outside& whole, std::int64_t offset, clang::QualType type,
                               const std::string& name) {
  const Within place = whole.within.value_or(Within{whole.type});
  const auto mirror = mirror_of(unit_.context, type);
  if (!unit_.cplusplus()) refuse(Message::Hidden, name);
  if (!mirror) refuse(Message::Type, type.getAsString());
  premises_.rely_on_layout(place.whole);
  if (whole.is_mirrored)
    premises_.rely_on_library();
  else
    premises_.rely_on_size(whole.spelling, place.whole, bytes_of(unit_.context, place.whole));
  std::string object = whole.spelling;
  if (!place.virtual_base.isNull()) {
    const auto base =
        whole.is_mirrored ? std::nullopt : global_name(unit_.context, place.virtual_base);
    if (!base) refuse(Message::Type, place.virtual_base.getAsString());
    object = fmt::format("STENCILCC_BASE(({}), {})", object, *base);
  }
  return fmt::format("STENCILCC_MEMBER({}, {}, {})", *mirror, place.offset + offset, object);
}

// With a spelling of its own, and not that of the class that derives from it.
Outside Builder::as_itself(Outside object) {
  if (!object.within) return object;
  object.spelling = member_at(object, 0, object.type, object.name);
  object.is_mirrored = true;
  object.within.reset();
  object.arrow.reset();
  return object;
}

Value Builder::member(const Value& base, const clang::FieldDecl* field) {
  if (const auto* choice = base.as<Choice>())
    return part_of_each(*choice, [&](const Value& each) { return member(each, field); });
  if (const auto* record = base.as<Record>(); record && record->members.contains(field))
    return *record->members.at(field);
  if (!container_element(type_of_record(field->getParent())).isNull())
    refuse(Message::Type, field->getParent()->getNameAsString());
  holders_[field].insert(base.as<Outside>() ? base.as<Outside>()->spelling : "");
  if (const auto* item = base.as<Item>()) return item_member(*item, field);
  const auto* whole = base.as<Outside>();
  const std::string name = field->getNameAsString();
  if (!whole || field->isBitField() || field->getParent()->isUnion())
    refuse(Message::Type, field->getParent()->getNameAsString());
  if (whole->type.isVolatileQualified()) refuse(Message::Volatile, name);
  premises_.rely_on(field);
  Outside part{member_spelling(*whole, name),
               name,
               field->getType(),
               whole->sharing,
               whole->through,
               whole->variable,
               field};
  part.owners = whole->owners;
  part.owners.emplace_back(whole->decl, whole->spelling);
  if (whole->type.isConstQualified() && part.type->isRecordType() && !field->isMutable())
    part.type.addConst();
  const bool is_reference = part.type->isReferenceType();
  if (is_reference) {
    part.type = part.type.getNonReferenceType();
    part.sharing = ir::Sharing::Any;
    part.variable = nullptr;
  }
  if (can_name(*whole, field)) {
    if (whole->arrow == "" && scope_.spell(field) == name) part.spelling = name;
    return object(std::move(part));
  }
  part.name = private_name(*whole, field);
  if (!is_reference && part.type->isRecordType() &&
      mirror_of(unit_.context, part.type).value_or("").starts_with("stencilcc_bytes")) {
    part.spelling = whole->spelling;
    part.is_mirrored = whole->is_mirrored;
    part.within = whole->within.value_or(Within{whole->type});
    part.within->offset += offset_of(field);
    part.within->is_base = false;
    return {part};
  }
  part.spelling =
      (is_reference ? "*" : "") + member_at(*whole, offset_of(field), field->getType(), name);
  part.is_mirrored = true;
  const Value value = object(part);
  // A getter reads better. The address stays, for the guard and for any store.
  const clang::CXXMethodDecl* getter = getter_of(field);
  if (const auto* cell = value.as<Cell>(); cell && getter && !whole->is_mirrored &&
                                           !whole->within && !field->getType()->isEnumeralType() &&
                                           !unit_.macro(getter->getName(), site_.begin)) {
    ir::Symbol& symbol = region_[cell->read->symbol];
    symbol.address = "&" + part.spelling;
    symbol.spelling = member_spelling(*whole, getter->getNameAsString() + "()");
  }
  return value;
}

// From a class to one of its bases, or back.
Value Builder::base_conversion(const clang::CastExpr* cast, const Value& value) {
  const auto* address = value.as<Address>();
  Value object = address ? *address->target : value;
  const auto class_of = [](clang::QualType type) {
    return type->isPointerType() ? type->getPointeeType() : type;
  };
  const bool descends = cast->getCastKind() == clang::CK_BaseToDerived;
  const clang::QualType from = class_of(cast->getSubExpr()->getType());
  const clang::QualType to = class_of(cast->getType());
  Within path{from};
  const clang::CXXRecordDecl* derived = (descends ? to : from)->getAsCXXRecordDecl();
  for (const clang::CXXBaseSpecifier* step : cast->path()) {
    const clang::CXXRecordDecl* base = step->getType()->getAsCXXRecordDecl();
    if (step->isVirtual()) path = {from, step->getType()};
    if (!step->isVirtual()) path.offset += offset_of(base, derived) * (descends ? -1 : 1);
    derived = base;
  }
  if (auto* item = std::get_if<Item>(&object.is); item && path.virtual_base.isNull()) {
    item->path.back().offset += path.offset;
    item->type = to;
  } else if (auto* outside = std::get_if<Outside>(&object.is)) {
    Within& place = outside->within ? *outside->within : outside->within.emplace(Within{from});
    if (!path.virtual_base.isNull() && !place.is_base) refuse(Message::Type, from.getAsString());
    if (!path.virtual_base.isNull()) place = {place.whole, path.virtual_base};
    place.offset += path.offset;
    outside->type = to.withCVRQualifiers(outside->type.getCVRQualifiers());
    if (descends) premises_.rely_on_layout(to);
    if (place.is_base && unit_.context.hasSameUnqualifiedType(place.whole, to))
      outside->within.reset();
    if (!container_element(to).isNull()) *outside = as_itself(*outside);
  } else if (!object.as<Record>()) {
    refuse(Message::PointerUse);
  }
  return address ? Value{Address{share(object)}} : object;
}

// `through` gets the pointers that it reads through.
std::optional<std::string> Builder::spelled_index(const Expr& index,
                                                  std::vector<std::string>& through) {
  using ir::Op;
  const auto as = [&](const std::string& text) {
    return fmt::format("STENCILCC_AS({}, {})",
                       ir::built_in(index->type, unit_.cplusplus()).spelling, text);
  };
  if (const auto value = ir::constant_value(index)) return ir::integer_literal(*value);
  if (index->op == Op::Read) {
    const ir::Symbol& symbol = region_[index->symbol];
    if (symbol.role != ir::Role::External || symbol.is_field()) return std::nullopt;
    for (const std::string& pointer : symbol.through)
      if (!llvm::is_contained(through, pointer)) through.push_back(pointer);
    return symbol.spelling;
  }
  const bool is_bitwise =
      index->op == Op::BitAnd || index->op == Op::BitXor || index->op == Op::BitOr;
  if (!ir::is_conversion(index) && !is_bitwise &&
      (index->op < Op::Multiply || index->op > Op::Subtract))
    return std::nullopt;
  std::vector<std::string> parts;
  for (const Expr& operand : index->operands) {
    const auto part = operand->type.is_integer() ? spelled_index(operand, through) : std::nullopt;
    if (!part) return std::nullopt;
    parts.push_back(*part);
  }
  if (ir::is_conversion(index)) return as(parts[0]);
  if (ir::constant_value(index->operands[0]) && index->type != ir::int_type())
    parts[0] = as(parts[0]);
  const std::string text =
      fmt::format("({} {} {})", parts[0], ir::info(index->op).spelling, parts[1]);
  // The source may never come to divide.
  const bool divides = index->op == Op::Divide || index->op == Op::Remainder;
  return divides && ir::constant_value(index->operands[1]).value_or(0) <= 0
             ? fmt::format("({} ? {} : 0)", parts[1], text)
             : text;
}

// One object out of an array of those that hold fields, if the site always takes the same.
std::optional<Value> Builder::fixed_item(const Item& item) {
  const clang::QualType held = item.type->isPointerType() ? item.type->getPointeeType() : item.type;
  if (item.path.size() != 1 || !item.path[0].member.empty() || !held->isRecordType() ||
      !container_element(held).isNull() || !leads_to_memory(held))
    return std::nullopt;
  const Outside& array = item.array;
  Expr index = with_values(item.index[0]);
  // The subscript converts it again.
  while (ir::is_conversion(index) && index->type.bits == 64 &&
         index->operands[0]->type.is_integer())
    index = Expr(index->operands[0]);
  Outside object{
      .name = array.name, .type = item.type, .sharing = ir::Sharing::Any, .through = array.through};
  const auto position = spelled_index(index, object.through);
  if (!position) return std::nullopt;
  fixed_indices_.push_back(index);
  object.spelling = fmt::format("{}[{}]", postfix(array.spelling), *position);
  object.is_mirrored = array.is_mirrored;
  object.owners = array.owners;
  object.owners.emplace_back(array.decl, array.spelling);
  Expr named = item.index[0];
  while (ir::is_conversion(named)) named = Expr(named->operands[0]);
  object.name = llvm::StringRef(object.name).rtrim('_').str() + "_" +
                ir::last_identifier(named->op == ir::Op::Constant ? named->text : *position,
                                    ir::constant_value(index) > -1 ? *position : "item");
  if (item.path[0].holder == ir::Holder::Pointer) {
    object.through.push_back(fmt::format("({} + {})", array.spelling, *position));
  } else {
    const std::string length =
        item.path[0].holder == ir::Holder::Container
            ? member_spelling(array, "size()")
            : fmt::format("sizeof({0}) / sizeof({1}[0])", array.spelling, postfix(array.spelling));
    object.through.push_back(object.spelling);
    facts_.tests[object.spelling] = fmt::format("stencilcc_is_below({}, {})", *position, length);
  }
  return Value{object};
}

// One of the names of a structured binding.
Value Builder::binding(const clang::BindingDecl* name) {
  const auto* whole = llvm::cast<clang::VarDecl>(name->getDecomposedDecl());
  if (name->getHoldingVar() && bindings_.contains(name->getHoldingVar()))
    return variable(name->getHoldingVar());
  if (bindings_.contains(whole)) return evaluate(name->getBinding());
  const auto spelling = scope_.spell(name);
  if (!spelling || name->getBinding()->refersToBitField())
    refuse(Message::Hidden, name->getNameAsString());
  premises_.rely_on(whole);
  return object({.spelling = *spelling,
                 .name = name->getNameAsString(),
                 .type = name->getType().getNonReferenceType(),
                 .sharing = ir::Sharing::Any,
                 .decl = name});
}

}  // namespace stencilcc::frontend
