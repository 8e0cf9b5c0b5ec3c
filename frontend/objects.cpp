// Variables, members, pointers and arrays: from a name in the source to a symbol.
#include <clang/AST/Attr.h>
#include <clang/Lex/MacroInfo.h>
#include <fmt/format.h>

#include <algorithm>

#include "frontend/builder.h"
#include "frontend/layout.h"

namespace stencilcc::frontend {

using clang::QualType;
using clang::VarDecl;
using ir::Op;
using ir::Role;
using ir::Sharing;
using llvm::dyn_cast;

namespace {

Outside pointee(const Outside& pointer) {
  Outside target{.spelling = "*" + pointer.spelling,
                 .name = pointer.name,
                 .type = pointer.type->getPointeeType(),
                 .sharing = Sharing::Any,
                 .through = pointer.through,
                 .decl = pointer.decl,
                 .arrow = postfix(pointer.spelling) + "->"};
  target.through.push_back(pointer.spelling);
  target.owners = pointer.owners;
  target.is_mirrored = pointer.is_mirrored;
  return target;
}

bool is_made_by_size(const VarDecl* vector) {
  if (llvm::isa<clang::ParmVarDecl>(vector) || !vector->hasInit()) return false;
  const auto* made = dyn_cast<clang::CXXConstructExpr>(vector->getInit()->IgnoreImplicit());
  return made && made->getNumArgs() > 0 && made->getArg(0)->getType()->isIntegerType();
}

bool refers_to(const Value& value, ir::SymbolId field) {
  if (const auto* cell = value.as<Cell>()) return cell->read->symbol == field;
  if (const auto* array = value.as<Array>()) return array->field == field;
  if (const auto* pointer = value.as<Pointer>()) return pointer->field == field;
  if (const auto* address = value.as<Address>()) return refers_to(*address->target, field);
  if (const auto* choice = value.as<Choice>())
    return refers_to(*choice->yes, field) || refers_to(*choice->no, field);
  const auto any = [&](const auto& parts) {
    return std::ranges::any_of(parts, [&](auto& part) { return refers_to(*part.second, field); });
  };
  if (const auto* record = value.as<Record>()) return any(record->members);
  return value.as<Closure>() && any(value.as<Closure>()->copies);
}

}  // namespace

std::string member_spelling(const Outside& object, const std::string& member) {
  if (!object.arrow) return postfix(object.spelling) + "." + member;
  return (object.arrow->empty() ? "this->" : *object.arrow) + member;
}

Value Builder::variable(const VarDecl* decl) {
  if (const auto found = frames_.back().copies.find(decl); found != frames_.back().copies.end())
    return *found->second;
  if (const auto found = bindings_.find(decl); found != bindings_.end()) {
    if (found->second.value.as<std::monostate>()) refuse(Message::PointerUse);
    return found->second.value;
  }
  check_thread_local(decl);
  if (const auto found = outside_variables_.find(decl); found != outside_variables_.end())
    return found->second;
  Value value = outside_variable(decl);
  // A constant that has no name here may have been spelled out, with variables of its own.
  if (!value.as<Number>()) outside_variables_[decl] = value;
  return value;
}

Value Builder::outside_variable(const VarDecl* decl) {
  const std::string name = decl->getNameAsString();

  if (const auto value = named_constant(decl)) return {Number{*value}};
  if (const auto value = fixed_local(decl)) return {Number{*value}};
  const QualType type = decl->getType().getNonReferenceType();
  if (const auto* record = type->getAsCXXRecordDecl(); record && record->isLambda())
    return {outside_closure(decl)};
  const auto spelling = scope_.spell(decl);
  if (!spelling && declare_table(decl)) return variable(decl);
  if (!spelling) refuse(Message::Hidden, name);
  premises_.rely_on(decl);
  Sharing sharing = usage_.escapes(decl, site_) ? Sharing::Object : Sharing::None;
  if (decl->getType()->isReferenceType() || decl->hasAttr<clang::AliasAttr>())
    sharing = Sharing::Any;
  if (decl->getStorageClass() == clang::SC_Register) sharing = Sharing::None;
  return object({*spelling, name, type, sharing, {}, decl, decl});
}

// What a lambda from before the site holds, where its original may have changed. A variable that is
// declared just after the lambda holds the same.
Value Builder::captured_copy(const VarDecl* closure, const VarDecl* captured) {
  const std::string name = captured->getNameAsString();
  const QualType type = captured->getType().getNonReferenceType();
  const Position end = unit_.next_code(unit_.extent(closure->getSourceRange()).end);
  const clang::Expr* init = captured->isInitCapture() ? captured->getInit() : nullptr;
  if (!closure->hasLocalStorage() || closure->getEndLoc().isMacroID() || !scope_.spell(closure) ||
      !surroundings_.in_blocks.contains(closure) || unit_.text({end, end + 1}) != ";" ||
      !type.isTriviallyCopyableType(unit_.context) || type->isArrayType() ||
      (init && (init->HasSideEffects(unit_.context) || captured->getType()->isReferenceType() ||
                captured->getInitStyle() != VarDecl::CInit)))
    refuse(Message::Capture, name);
  const std::string copy = fmt::format("stencilcc_{}_in_{}", name, closure->getNameAsString());
  if (init) premises_.rely_on_text(unit_.extent(init));
  std::string value = init ? unit_.text(unit_.extent(init)).str() : name;
  if (value.find_first_of("\n#") != std::string::npos) refuse(Message::Capture, name);
  insertions_[end + 1].insert(
      fmt::format("__attribute__((__unused__)) const auto {} = {};", copy, value));
  return object({.spelling = copy, .name = name + "_captured", .type = type.withConst()});
}

// A lambda from before the site.
Closure Builder::outside_closure(const VarDecl* decl) {
  const clang::Expr* init = llvm::isa<clang::ParmVarDecl>(decl) ? nullptr : decl->getInit();
  const auto* lambda =
      init ? dyn_cast<clang::LambdaExpr>(init->IgnoreUnlessSpelledInSource()) : nullptr;
  if (!lambda) refuse(Message::IndirectCall);
  Closure result{.lambda = lambda, .self = frames_.front().self};
  for (const clang::LambdaCapture& capture : lambda->captures()) {
    if (capture.getCaptureKind() == clang::LCK_StarThis) refuse(Message::Capture, "*this");
    if (!capture.capturesVariable()) continue;
    const auto* captured = dyn_cast<VarDecl>(capture.getCapturedVar());
    const std::string name = capture.getCapturedVar()->getNameAsString();
    const bool by_value = capture.getCaptureKind() == clang::LCK_ByCopy;
    if (!by_value && !(captured && captured->isInitCapture())) continue;
    if (!captured || lambda->isMutable()) refuse(Message::Capture, name);
    if (captured->isInitCapture() || !scope_.spell(captured) ||
        usage_.changes_between(captured, unit_.position(lambda->getEndLoc()), site_)) {
      if (const auto value = named_constant(captured))
        result.copies[captured] = share({Number{*value}});
      else
        result.copies[captured] = share(captured_copy(decl, captured));
    } else if (!usage_.never_changes(captured)) {
      const llvm::SaveAndRestore at_entry(block_, &entry_);
      result.copies[captured] =
          scope_.type(captured->getType())
              ? share({Number{declare(name + "_captured", number(outside_variable(captured)))}})
              : share(captured_copy(decl, captured));
    }
  }
  return result;
}

// `role` tells apart symbols of one spelling, such as a field and the test of its pointer.
ir::SymbolId Builder::external(const Outside& origin, ir::Symbol symbol, const std::string& role) {
  symbol.role = Role::External;
  symbol.through = origin.through;
  if (symbol.sharing == Sharing::None && !symbol.is_field()) symbol.address.clear();
  const auto [entry, fresh] = externals_.try_emplace(role + " " + symbol.spelling);
  if (fresh) {
    entry->second = region_.add(std::move(symbol));
    origins_[entry->second] = origin;
  }
  return entry->second;
}

Value Builder::object(Outside outside) {
  const QualType element = unit_.context.getBaseElementType(outside.type);
  if (element.isVolatileQualified() || element->isAtomicType())
    refuse(Message::Volatile, outside.name);
  if (!scope_.type(element)) return {std::move(outside)};
  if (outside.type->isArrayType()) return {Array{external_field(outside, outside.type)}};

  ir::Symbol symbol{.name = outside.name,
                    .type = type_of(outside.type),
                    .sharing = outside.sharing,
                    .spelling = outside.spelling};
  symbol.address =
      outside.arrow && !outside.through.empty() ? outside.through.back() : "&" + outside.spelling;
  const bool enumeration = unit_.cplusplus() && outside.type->isEnumeralType();
  if (enumeration)
    symbol.spelling = fmt::format("static_cast<{}>({})", symbol.type.spelling, symbol.spelling);
  const bool fixed = outside.variable && usage_.never_changes(outside.variable);
  if (fixed) symbol.sharing = Sharing::None;
  const SymbolId id = external(outside, std::move(symbol));
  if (fixed) stable_.insert(id);
  if (enumeration) read_only_.insert(id);
  return {Cell{region_.read(id)}};
}

// The field that an array, a pointer or a container stands for. `element` is the array's own type,
// or else the type of one item, which may be a row.
ir::SymbolId Builder::external_field(const Outside& origin, QualType element) {
  if (const auto known = externals_.find("field " + origin.spelling); known != externals_.end())
    return known->second;
  const QualType base = unit_.context.getBaseElementType(element);
  if (base->isScopedEnumeralType()) refuse(Message::Type, base.getAsString());
  ir::Symbol symbol{.name = origin.name,
                    .type = type_of(base),
                    .sharing = origin.sharing,
                    .spelling = origin.spelling,
                    .address = origin.spelling};
  std::string row = postfix(origin.spelling);
  if (!origin.type->isArrayType()) {
    symbol.axes.emplace_back();
    row += "[0]";
  }
  for (const auto* array = unit_.context.getAsArrayType(element); array;
       array = unit_.context.getAsArrayType(array->getElementType()), row += "[0]") {
    symbol.nested = true;
    symbol.axes.emplace_back();
    if (!array->isIncompleteArrayType()) symbol.axes.back().extent = extent_of(array, row, origin);
  }
  if (symbol.axes.size() > 1) symbol.address = "&" + row;

  const bool container = origin.type->isRecordType();
  if (origin.type->isPointerType()) {
    // Another pointer may be derived from a restricted one.
    const bool promised = origin.type.isRestrictQualified() && origin.decl == origin.variable &&
                          llvm::isa_and_nonnull<clang::ParmVarDecl>(origin.decl) &&
                          std::ranges::none_of(usage_.uses(origin.variable), [&](const Use& use) {
                            return use.copied && !site_.holds(use.at);
                          });
    symbol.sharing = promised ? Sharing::Restrict : Sharing::Any;
  } else if (container) {
    if (symbol.axes.size() == 1) symbol.address = member_spelling(origin, "data()");
    if (!std_argument(origin.type, "span").isNull()) symbol.sharing = Sharing::Any;
    // A vector may have taken over memory to which there are pointers.
    if (!std_argument(origin.type, "vector").isNull() && origin.variable &&
        symbol.sharing == Sharing::None &&
        (origin.variable != origin.decl || !is_made_by_size(origin.variable) ||
         std::ranges::any_of(usage_.uses(origin.variable), [](const Use& use) {
           return use.kind == Use::Kind::Update && !use.element;
         })))
      symbol.sharing = Sharing::Object;
  }
  if (!std_argument(origin.type, "array").isNull() && bytes_of(unit_.context, element) > 0)
    symbol.axes[0].extent =
        ir::integer(bytes_of(unit_.context, origin.type) / bytes_of(unit_.context, element));
  if (origin.variable && origin.decl == origin.variable && origin.through.empty()) {
    if (symbol.type.is_integer()) symbol.entries = table_entries(origin.variable);
    if (const auto literal = table_literal(origin.variable)) {
      facts_.literals[origin.spelling] = *literal;
      symbol.sharing = Sharing::None;
    }
  }
  const SymbolId id = external(origin, std::move(symbol), "field");
  if (unit_.cplusplus() && base->isEnumeralType()) read_only_.insert(id);
  if (container && region_[id].axes.size() == 1)
    region_[id].size = size_of({origin}, type_of(unit_.context.getSizeType()));
  return id;
}

ir::Expr Builder::extent_of(const clang::ArrayType* array, const std::string& spelling,
                            const Outside& origin) {
  if (const auto* fixed = dyn_cast<clang::ConstantArrayType>(array))
    return ir::integer(fixed->getSize().getSExtValue(),
                       fixed->getSize().isIntN(31) ? ir::int_type() : ir::wide_type());
  if (const auto* varying = dyn_cast<clang::VariableArrayType>(array))
    if (const auto size = invariant(varying->getSizeExpr())) return *size;
  const SymbolId id =
      external({.through = origin.through},
               {.name = fmt::format("{}_extent{}", origin.name, std::ranges::count(spelling, '[')),
                .type = ir::wide_type(),
                .spelling = fmt::format("((long)(sizeof {0} / sizeof {0}[0]))", spelling)});
  stable_.insert(id);
  return region_.read(id);
}

Value Builder::load(const Value& value) {
  if (const auto* cell = value.as<Cell>()) return {Number{cell->read}};
  if (const auto* choice = value.as<Choice>())
    return load(*choice->yes).as<Number>() ? Value{Number{number(value)}} : value;
  if (const auto* item = value.as<Item>(); item && item->type->isPointerType()) {
    if (const auto fixed = fixed_item(*item)) return load(*fixed);
    return {Address{share({first_item(*item)})}};
  }
  const auto* pointer = value.as<Outside>();
  if (!pointer || !pointer->type->isPointerType()) return value;
  const QualType item = pointer->type->getPointeeType();
  if (scope_.type(unit_.context.getBaseElementType(item)))
    return {Pointer{external_field(*pointer, item)}};
  return {Address{share({pointee(*pointer)}), *pointer}};
}

// A pointer to the first element of an array or a container.
Value Builder::decay(const Value& value) {
  if (const auto* choice = value.as<Choice>())
    return part_of_each(*choice, [&](const Value& each) { return decay(each); });
  if (const auto* records = as_records(value))
    return {part_of_each(*records, [&](const Value& each) { return decay(each); })};
  if (const auto* array = value.as<Array>()) return {Pointer{array->field, array->index}};
  if (const auto* whole = value.as<Item>()) return {Address{share({first_item(*whole)})}};
  const auto* outside = value.as<Outside>();
  if (!outside) refuse(Message::PointerUse);
  const auto* array = unit_.context.getAsArrayType(outside->type);
  const QualType item = array ? array->getElementType() : container_element(outside->type);
  if (item.isNull()) refuse(Message::Type, outside->type.getAsString());
  if (scope_.type(item)) return {Pointer{external_field(*outside, item)}};
  // A container may be empty, so the entry checks must not name its first item.
  if (!array) return {Address{share({first_item({*outside, outside->type})})}};
  Outside first = *outside;
  first.spelling = postfix(outside->spelling) + "[0]";
  first.type = item;
  first.arrow.reset();
  first.owners.emplace_back(std::exchange(first.decl, nullptr), outside->spelling);
  // An item that a variable picks may be this one.
  if (first.sharing == Sharing::None && item->isRecordType()) first.sharing = Sharing::Object;
  return {Address{share({first}), *outside}};
}

Value Builder::advance(const Value& pointer, const Expr& offset, Op op) {
  if (const auto* choice = pointer.as<Choice>())
    return part_of_each(*choice, [&](const Value& each) { return advance(each, offset, op); });
  if (const auto* records = as_records(pointer))
    return {part_of_each(*records, [&](const Value& each) { return advance(each, offset, op); })};
  const Expr step = offset->type.is_integer() ? offset : ir::convert(offset, ir::int_type());
  if (const auto* moving = pointer.as<Pointer>()) {
    Pointer result = *moving;
    if (!result.offset && op == Op::Add) {
      result.offset = step;
      return {result};
    }
    // Pointer arithmetic neither wraps nor mixes signs, so the sum of two offsets must not.
    const Expr start = result.offset.value_or(ir::integer(0));
    const ir::Type sum = ir::common_type(start->type, step->type);
    const bool modular = sum.bits == 64 && start->type.kind == step->type.kind && op == Op::Add;
    const bool nearby =
        sum.kind == ir::Kind::Signed && (ir::constant_value(start) || ir::constant_value(step));
    const auto widen = [&](const Expr& part) {
      if (modular || nearby) return part;
      return part->type.kind == ir::Kind::Unsigned ? ir::cast(part, ir::wide_type())
                                                   : ir::convert(part, ir::wide_type());
    };
    result.offset = ir::binary(op, widen(start), widen(step));
    return {result};
  }
  if (const auto* bytes = pointer.as<Bytes>(); bytes && ir::constant_value(step)) {
    const std::int64_t by = *ir::constant_value(step) * bytes->type.bits / 8;
    return {Bytes{bytes->number, bytes->type, bytes->offset + (op == Op::Add ? by : -by)}};
  }
  const auto* address = pointer.as<Address>();
  if (!address) refuse(Message::PointerUse);
  if (const auto item = advance_item(*address, step, op)) return *item;
  const auto position = ir::constant_value(step);
  if (position == 0) return pointer;
  if (!address->origin) refuse(Message::PointerUse);
  if (!position || op != Op::Add || !address->origin->type->isArrayType())
    refuse(Message::TableOfObjects, address->origin->name);
  Outside item = *address->target->as<Outside>();
  item.spelling = fmt::format("{}[{}]", postfix(address->origin->spelling), *position);
  return {Address{share({item})}};
}

Value Builder::dereference(const Value& pointer) {
  if (const auto* choice = pointer.as<Choice>())
    return part_of_each(*choice, [&](const Value& each) { return dereference(each); });
  if (const auto* records = as_records(pointer)) {
    Record item = part_of_each(*records, [&](const Value& each) { return dereference(each); });
    --item.axes;
    return {item};
  }
  if (const auto* address = pointer.as<Address>()) {
    const auto* item = address->target->as<Item>();
    return item ? item_value(*item) : *address->target;
  }
  if (const auto* bytes = pointer.as<Bytes>()) return {Number{reinterpreted(*bytes)}};
  const auto* moving = pointer.as<Pointer>();
  if (!moving) refuse(Message::PointerUse);
  const auto origin = origins_.find(moving->field);
  if (!moving->offset && !region_[moving->field].nested && origin != origins_.end() &&
      origin->second.type->isPointerType()) {
    Value scalar = object(pointee(origin->second));
    pointees_[scalar.as<Cell>()->read->symbol] = moving->field;
    return scalar;
  }
  std::vector<Expr> index = moving->index;
  index.push_back(moving->offset.value_or(ir::integer(0)));
  if (index.size() < region_[moving->field].axes.size()) return {Array{moving->field, index}};
  return {Cell{region_.read(moving->field, index)}};
}

Value Builder::address_of(const Value& value) {
  if (const auto* cell = value.as<Cell>(); cell && items_.contains(cell->read->symbol))
    return element_address(cell->read);
  Pointer result;
  if (const auto* cell = value.as<Cell>(); cell && !cell->read->operands.empty()) {
    result = {cell->read->symbol, cell->read->operands};
  } else if (cell && pointees_.contains(cell->read->symbol)) {
    return {Pointer{pointees_.at(cell->read->symbol)}};
  } else if (const auto* array = value.as<Array>(); array && !array->index.empty()) {
    result = {array->field, array->index};
  } else {
    return {Address{share(value)}};
  }
  // What follows a member in memory is not that of the next struct.
  if (struct_axes_.contains(result.field) && result.index.size() <= struct_axes_.at(result.field))
    return {Address{share(value)}};
  result.offset = result.index.back();
  result.index.pop_back();
  return {result};
}

ir::Expr Builder::is_set(const Value& pointer) {
  const auto* moving = pointer.as<Pointer>();
  const auto* address = pointer.as<Address>();
  if (address && address->target->as<Item>()) refuse(Message::PointerUse);
  std::optional<Outside> origin = address ? address->origin : std::nullopt;
  if (moving && origins_.contains(moving->field)) origin = origins_.at(moving->field);
  if (address && (!origin || origin->type->isArrayType())) return ir::boolean(true);
  if (moving && (region_[moving->field].axes[0].extent || allocated_.contains(moving->field)))
    return ir::boolean(true);
  if (!origin || !origin->type->isPointerType() || (moving && moving->offset))
    refuse(Message::PointerUse);
  const SymbolId id = external({.through = origin->through},
                               {.name = origin->name,
                                .type = {ir::Kind::Pointer, 64, "const void*"},
                                .spelling = origin->spelling},
                               "test");
  if (moving) properties_[id] = moving->field;
  return ir::convert(region_.read(id), ir::bool_type());
}

ir::Expr Builder::size_of(const Value& container, const ir::Type& type) {
  if (const auto* choice = container.as<Choice>()) return size_of(*choice->yes, type);
  if (const auto* records = as_records(container))
    return size_of(*records->members.begin()->second, type);
  if (const auto count = item_count(container, type)) return *count;
  if (const auto* array = container.as<Array>()) {
    const ir::Symbol& symbol = region_[array->field];
    const auto& size = symbol.nested ? symbol.axes[array->index.size()].extent : symbol.size;
    if (!size) refuse(Message::PointerUse);
    return ir::cast(*size, type);
  }
  const auto* outside = container.as<Outside>();
  if (!outside) refuse(Message::PointerUse);
  const SymbolId id =
      external({.through = outside->through}, {.name = outside->name + "_size",
                                               .type = type,
                                               .spelling = member_spelling(*outside, "size()")});
  if (const QualType item = container_element(outside->type);
      !item.isNull() && scope_.type(item) && !properties_.contains(id))
    properties_[id] = external_field(*outside, item);
  stable_.insert(id);
  return region_.read(id);
}

void Builder::swap(const Value& a, const Value& b) {
  if (a.as<Cell>() && b.as<Cell>()) {
    const Value first = hold("first", a);
    const Value second = hold("second", b);
    const Expr held = declare("held", number(first));
    assign(first, number(second));
    assign(second, held);
    return;
  }
  if (swap_items(a, b)) return;
  const auto field_of = [&](const Value& value) {
    const auto* outside = value.as<Outside>();
    if (!outside) refuse(Message::Swap);
    const bool vector = !std_argument(outside->type, "vector").isNull();
    const Value start = vector ? decay(value) : load(value);
    if (!start.as<Pointer>()) refuse(Message::Swap);
    // A vector takes over memory to which there may be pointers.
    ir::Symbol& symbol = region_[start.as<Pointer>()->field];
    if (vector && symbol.sharing == Sharing::None) {
      symbol.sharing = Sharing::Object;
      symbol.address = member_spelling(*outside, "data()");
    }
    return start.as<Pointer>()->field;
  };
  const SymbolId first = field_of(a);
  const SymbolId second = field_of(b);
  const auto same_extent = [](const ir::Axis& x, const ir::Axis& y) {
    return x.extent == y.extent;
  };
  const auto is_constant = [](const Value& value) {
    const QualType item = value.as<Outside>()->type->getPointeeType();
    return !item.isNull() && item.isConstQualified();
  };
  if (!std::ranges::equal(region_[first].axes, region_[second].axes, same_extent) ||
      region_[first].type != region_[second].type || is_constant(a) != is_constant(b))
    refuse(Message::Swap);
  if (first == second) return;

  // A pointer that was taken earlier goes on pointing at the same memory, under its other name.
  for (auto& [decl, binding] : bindings_) {
    const auto* cell = binding.value.as<Cell>();
    const auto scalar = cell ? pointees_.find(cell->read->symbol) : pointees_.end();
    if (!refers_to(binding.value, first) && !refers_to(binding.value, second) &&
        (scalar == pointees_.end() || (scalar->second != first && scalar->second != second)))
      continue;
    if (binding.loop_depth < loop_depth_) refuse(Message::Swap);
    binding.value = {};
  }
  swapped_.insert({first, second});
  emit(ir::Swap{first, second});
}

}  // namespace stencilcc::frontend
