// Arrays of structs and tables of rows. Each way from such an array to a number is one field.
//
//   cells[c].speeds[k]    =>    cells_speeds[c, k]
//   a[j][i]               =>    a[j, i]
#include <algorithm>

#include <fmt/format.h>
#include "frontend/builder.h"
#include "frontend/layout.h"
#include "ir/path.h"
#include "ir/walk.h"

namespace stencilcc::frontend {

using clang::QualType;
using ir::Holder;
using ir::Op;
using ir::Sharing;

namespace {

bool is_a(QualType type, llvm::StringRef name) { return !std_argument(type, name).isNull(); }

// The length of a C array or a std::array.
std::optional<std::int64_t> fixed_length(const clang::ASTContext& context, QualType type) {
  if (const auto* array = context.getAsConstantArrayType(type))
    return array->getSize().getSExtValue();
  const QualType part = std_argument(type, "array");
  if (part.isNull() || context.getTypeSize(part) == 0) return std::nullopt;
  return static_cast<std::int64_t>(context.getTypeSize(type) / context.getTypeSize(part));
}

bool has_members(const Item& item) {
  return std::ranges::any_of(item.path, [](const ir::Step& step) { return !step.member.empty(); });
}

// Whether `spelling` holds a subscript of the array.
bool subscripts(const std::string& spelling, const std::string& array) {
  const std::size_t at = spelling.find(postfix(array) + "[");
  return at == 0 || (at != std::string::npos && llvm::is_contained({'(', '*'}, spelling[at - 1]));
}

bool points_into(const Value& value, const std::string& array,
                 const std::map<ir::SymbolId, Item>& items) {
  if (const auto* item = value.as<Item>()) return item->array.spelling == array;
  if (const auto* cell = value.as<Cell>())
    return items.contains(cell->read->symbol) &&
           items.at(cell->read->symbol).array.spelling == array;
  if (const auto* address = value.as<Address>())
    return (address->origin && address->origin->spelling == array) ||
           points_into(*address->target, array, items);
  if (const auto* choice = value.as<Choice>())
    return points_into(*choice->yes, array, items) || points_into(*choice->no, array, items);
  const auto any = [&](const auto& parts) {
    return std::ranges::any_of(
        parts, [&](const auto& part) { return points_into(*part.second, array, items); });
  };
  if (const auto* record = value.as<Record>()) return any(record->members);
  return value.as<Closure>() && any(value.as<Closure>()->copies);
}

}  // namespace

// Item zero of an array, a pointer or a container.
Item Builder::first_item(Item whole) {
  const QualType type = whole.type;
  const bool outermost = whole.path.empty();
  const auto* array = unit_.context.getAsArrayType(type);
  const auto length = fixed_length(unit_.context, type);
  Holder holder = type->isPointerType() ? Holder::Pointer : Holder::Container;
  if (array || (length && !outermost)) holder = Holder::Array;
  whole.type = type->isPointerType() ? type->getPointeeType() : container_element(type);
  if (array) whole.type = array->getElementType();
  if (whole.type.isNull()) refuse(Message::Type, type.getAsString());
  if (type.isVolatileQualified() || whole.type.isVolatileQualified())
    refuse(Message::Volatile, whole.array.name);
  premises_.rely_on(type);

  ir::Axis axis;
  if (outermost || holder != Holder::Array) {
    if (has_members(whole) || whole.path.size() > ir::most_table_axes ||
        (!outermost && is_a(type, "span")))
      refuse(Message::TableOfObjects, whole.array.name);
    clang::Qualifiers dropped;
    whole.row_type = unit_.context.getUnqualifiedArrayType(whole.type.getCanonicalType(), dropped)
                         .getAsString(unit_.context.getPrintingPolicy());
  } else if (length) {
    axis.extent = ir::integer(*length, *length >> 31 == 0 ? ir::int_type() : ir::wide_type());
  } else if (whole.path.size() == 1 && !has_members(whole) && type->isVariableArrayType()) {
    axis.extent = extent_of(array, postfix(whole.array.spelling) + "[0]", whole.array);
  } else {
    refuse(Message::TableOfObjects, whole.array.name);
  }
  if (!outermost && holder == Holder::Container) {
    const auto pointers = vector_pointers(unit_.context, type);
    if (!pointers) refuse(Message::TableOfObjects, whole.array.name);
    whole.path.back().offset += *pointers;
  }
  whole.path.push_back({holder, "", bytes_of(unit_.context, whole.type)});
  whole.axes.push_back(axis);
  whole.index.push_back(ir::integer(0));
  return whole;
}

// Nothing if the result is better known by its spelling, as in `levels[2].u` and `fields[0]`.
std::optional<Value> Builder::advance_item(const Address& pointer, const Expr& step, Op op) {
  const auto position = ir::constant_value(step);
  Item item;
  if (const auto* target = pointer.target->as<Item>()) {
    if (!target->path.back().member.empty()) return std::nullopt;
    item = *target;
  } else if (pointer.origin) {
    const QualType type = pointer.target->as<Outside>()->type;
    const bool one_object =
        position == 0 && type->isRecordType() && container_element(type).isNull();
    if (position && !is_plain_data(type) && (pointer.origin->type->isArrayType() || one_object))
      return std::nullopt;
    item = first_item({*pointer.origin, pointer.origin->type});
  } else {
    return std::nullopt;
  }
  Pointer start;
  if (ir::constant_value(item.index.back()) != 0) start.offset = item.index.back();
  item.index.back() = *advance({start}, step, op).as<Pointer>()->offset;
  return Value{Address{share({item})}};
}

Value Builder::item_value(const Item& item) {
  if (auto object = fixed_item(item)) return *object;
  if (!scope_.type(item.type)) return {item};
  if (item.type->isScopedEnumeralType()) refuse(Message::Type, item.type.getAsString());
  const SymbolId id = item_field(item, type_of(item.type));
  if (unit_.cplusplus() && item.type->isEnumeralType()) read_only_.insert(id);
  return {Cell{region_.read(id, item.index)}};
}

ir::SymbolId Builder::item_field(const Item& item, const ir::Type& type) {
  const Outside& array = item.array;
  std::string members;
  for (const ir::Step& step : item.path) members += "[]" + step.member;
  ir::Symbol symbol{.name = array.name,
                    .type = type,
                    .sharing = Sharing::Any,
                    .axes = item.axes,
                    .path = item.path,
                    .item = item.row_type,
                    .spelling = array.spelling,
                    .address = array.spelling};
  for (const char letter : members)
    if (!llvm::StringRef("[]()").contains(letter)) symbol.name += letter == '.' ? '_' : letter;
  if (item.path[0].holder == Holder::Container) symbol.address = member_spelling(array, "data()");

  if (item.path.back().length_unit > 0) {
    symbol.sharing = Sharing::None;  // Nothing in a region resizes a row.
  } else if (ir::table_axes(symbol) == 0) {
    if (item.path[0].holder == Holder::Array && array.sharing != Sharing::Any)
      symbol.sharing = Sharing::Object;
    // Another pointer may be derived from a restricted one.
    if (array.type.isRestrictQualified() && array.decl == array.variable &&
        llvm::isa_and_nonnull<clang::ParmVarDecl>(array.decl) &&
        std::ranges::none_of(usage_.uses(array.variable),
                             [&](const Use& use) { return use.copied && !site_.holds(use.at); }))
      symbol.sharing = Sharing::Restrict;
    if (item.path[0].holder == Holder::Container || array.type->isConstantArrayType())
      symbol.size = size_of({array}, type_of(unit_.context.getSizeType()));
  }
  premises_.rely_on_layout(array.type);
  if (!array.is_mirrored && item.path[0].bytes > 0 &&
      (has_members(item) || item.path.back().holder == Holder::Container))
    premises_.rely_on_size(postfix(array.spelling) + "[0]", {}, item.path[0].bytes);
  // With no declaration as its origin, it is never taken for work space.
  const SymbolId id =
      external({.spelling = array.spelling, .type = unit_.context.VoidTy, .through = array.through},
               std::move(symbol), members + fmt::format("@{}", item.path.back().offset));
  items_.try_emplace(id, item);
  return id;
}

Value Builder::item_member(Item item, const clang::FieldDecl* field) {
  const std::string name = field->getNameAsString();
  if (!clang::declaresSameEntity(item.type->getAsRecordDecl(), field->getParent()) ||
      field->isBitField() || field->getParent()->isUnion() || field->getType()->isReferenceType())
    refuse(Message::Type, field->getParent()->getNameAsString());

  if (field->getType().isVolatileQualified()) refuse(Message::Volatile, name);
  premises_.rely_on(field);
  premises_.rely_on_branches(unit_.extent(field->getParent()->getSourceRange()));
  // Two bases may have members of one name.
  const bool is_inherited = item.path.back().offset != 0 && item.path.back().member.empty();
  item.path.back().offset += offset_of(field);
  item.path.back().member +=
      "." + name +
      (is_inherited || name.empty() ? fmt::format("_{}", item.path.back().offset) : "");
  item.type = field->getType();
  return item_value(item);
}

// A pointer to a member reaches no other number, whereas one into an array may move along it.
Value Builder::element_address(const Expr& element) {
  Item item = items_.at(element->symbol);
  item.index = element->operands;
  return {Address{share({item})}};
}

// The length of what is no field of numbers. Nothing if it is a symbol of its own.
std::optional<ir::Expr> Builder::item_count(const Value& container, const ir::Type& type) {
  const auto* item = container.as<Item>();
  const auto* outside = container.as<Outside>();
  if (!item && !(outside && (outside->type->isArrayType() || is_a(outside->type, "array"))))
    return std::nullopt;
  if (const auto length = fixed_length(unit_.context, item ? item->type : outside->type))
    return ir::cast(ir::integer(*length, ir::wide_type()), type);
  if (!item || !is_a(item->type, "vector") || has_members(*item)) refuse(Message::PointerUse);
  Item size = *item;
  const auto pointers = vector_pointers(unit_.context, item->type);
  if (!pointers) refuse(Message::PointerUse);
  size.path.back().member = ".size()";
  size.path.back().offset += *pointers;
  size.path.back().length_unit = bytes_of(unit_.context, container_element(item->type));
  return region_.read(item_field(size, type), size.index);
}

// Which fields it swaps is known only at the end, so a symbol stands in for those of each array.
bool Builder::swap_items(const Value& a, const Value& b) {
  const auto holds_items = [&](const Value& value) {
    const auto* array = value.as<Outside>();
    if (!array) return false;
    const QualType item = array->type->isPointerType() ? array->type->getPointeeType()
                                                       : std_argument(array->type, "vector");
    return !item.isNull() && !scope_.type(unit_.context.getBaseElementType(item));
  };
  if (!holds_items(a) || !holds_items(b)) return false;
  const Outside& first = *a.as<Outside>();
  const Outside& second = *b.as<Outside>();
  if (!unit_.context.hasSameUnqualifiedType(first.type, second.type) ||
      first.type->isVariablyModifiedType())
    refuse(Message::Swap);
  if (first.spelling == second.spelling) return true;

  const auto stand_in = [&](const Outside& array) {
    // A pointer that was taken earlier goes on pointing at the same memory, under its other name.
    for (auto& [decl, binding] : bindings_) {
      if (!points_into(binding.value, array.spelling, items_)) continue;
      if (binding.loop_depth < loop_depth_) refuse(Message::Swap);
      binding.value = {};
    }
    // As bytes, it counts as a change of members of any type.
    const SymbolId id = external({.through = array.through},
                                 {.name = array.name,
                                  .type = {ir::Kind::Unsigned, 8, "unsigned char"},
                                  .sharing = Sharing::Any,
                                  .axes = {{}},
                                  .spelling = array.spelling},
                                 "swapped");
    items_.try_emplace(id, Item{array});
    swapped_.insert(id);
    return id;
  };
  emit(ir::Swap{stand_in(first), stand_in(second)});
  return true;
}

// One Swap exchanges two fields, so the arrays that it connects must be used by one path alone.
void Builder::resolve_item_swaps() {
  const ir::Uses used = ir::uses(region_.body);
  std::map<SymbolId, SymbolId> fields;
  std::vector<ir::Swap> swaps;
  ir::visit(region_.body, [&](const ir::Stmt& stmt) {
    if (const auto* swap = stmt.as<ir::Swap>(); swap && items_.contains(swap->a))
      swaps.push_back(*swap);
  });
  for (const auto& [stand_in, whole] : items_) {
    if (!whole.path.empty() || !used.contains(stand_in)) continue;
    const std::string& array = whole.array.spelling;
    for (const SymbolId id : region_.ids()) {
      const ir::Symbol& symbol = region_[id];
      if (id == stand_in || !used.contains(id)) continue;
      if (symbol.spelling == array && !symbol.path.empty() && symbol.sharing != Sharing::None &&
          fields.emplace(stand_in, id).second)
        continue;
      if (symbol.spelling == array || llvm::is_contained(symbol.through, array) ||
          llvm::any_of(symbol.through,
                       [&](const std::string& each) {
                         return subscripts(each, array) || each.starts_with("(" + array + " + ");
                       }) ||
          symbol.spelling == member_spelling(whole.array, "size()"))
        refuse(Message::Swap);
    }
  }
  for (std::size_t round = 0; round < swaps.size(); ++round) {
    for (const ir::Swap& swap : swaps) {
      for (const auto& [from, to] : {std::pair(swap.a, swap.b), std::pair(swap.b, swap.a)}) {
        if (!fields.contains(from)) continue;
        Item partner = items_.at(fields.at(from));
        partner.array = items_.at(to).array;
        const SymbolId id = item_field(partner, region_[fields.at(from)].type);
        if (fields.try_emplace(to, id).first->second != id) refuse(Message::Swap);
      }
    }
  }
  for (const ir::Swap& swap : swaps)
    if (!fields.contains(swap.a)) refuse(Message::Swap);
  for (const auto& [stand_in, id] : fields) swapped_.insert(id);
  if (!fields.empty()) ir::rename(region_.body, fields);
}

// `rows[0]` is a field of its own only if `rows` is not also a table. Nothing else may have two
// symbols, as their Sharing could say that they are apart.
void Builder::unite_items() {
  const ir::Uses used = ir::uses(region_.body);
  std::map<SymbolId, std::pair<SymbolId, int>> rows;
  for (const auto& [table, item] : items_) {
    if (!used.contains(table) || region_[table].sharing == Sharing::None) continue;
    const std::string& array = item.array.spelling;
    for (const auto& [id, origin] : origins_) {
      const ir::Symbol& part = region_[id];
      if (!used.contains(id) || origin.type.isNull() ||
          (!subscripts(part.spelling, array) && !llvm::is_contained(part.through, array)))
        continue;
      llvm::StringRef rest = part.spelling;
      int row = 0;
      if (item.path.size() != 2 || has_members(item) || !part.path.empty() ||
          part.axes.size() != 1 || swapped_.contains(id) ||
          !rest.consume_front(postfix(array) + "[") || rest.consumeInteger(10, row) || rest != "]")
        refuse(Message::TableOfObjects, item.array.name);
      rows[id] = {table, row};
    }
  }
  if (rows.empty()) return;
  ir::rewrite(region_.body, [&](const Expr& node) {
    const auto found = node->op == Op::Read ? rows.find(node->symbol) : rows.end();
    if (found == rows.end()) return node;
    const auto [table, row] = found->second;
    return region_.read(table, {ir::integer(row), node->operands[0]});
  });
}

}  // namespace stencilcc::frontend
