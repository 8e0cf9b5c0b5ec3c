#include "emitters/common/items.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/identifiers.h"
#include "ir/path.h"

namespace stencilcc::emitters {
using namespace ir;
namespace {

class ItemPrinter {
 public:
  ItemPrinter(const ExpressionPrinter& print, Names& names, std::string name, std::string& typedefs)
      : print_(&print), names_(&names), name_(std::move(name)), typedefs_(&typedefs) {}

  // The type of the items to which the fields' subscript number `step` leads.
  std::string item(const std::vector<Symbol*>& fields, std::size_t step) {
    std::map<std::int64_t, std::vector<Symbol*>> by_offset;
    for (Symbol* field : fields) by_offset[field->path[step].offset].push_back(field);
    const std::int64_t bytes = fields[0]->path[step].bytes;
    std::string members;
    std::set<std::string> taken;
    std::int64_t end = 0;
    bool is_packed = false;
    for (const auto& [offset, sharers] : by_offset) {
      const Member own = member(sharers, step);
      const bool is_all =
          by_offset.size() == 1 && offset == 0 && (own.bytes == bytes || bytes == 0);
      const std::string name = unused_name(
          last_identifier(sharers[0]->path[step].member, "row"),
          [&](const std::string& each) { return taken.contains(each) || names_->is_macro(each); });
      taken.insert(name);
      for (Symbol* field : sharers) field->path[step].member = is_all ? "" : "." + name;
      if (is_all) return own.suffix.empty() ? own.type : define(own.type, own.suffix);
      if (offset > end) members += fmt::format("char stencil_gap_{}[{}];\n", end, offset - end);
      members += fmt::format("{} {}{};\n", own.type, name, own.suffix);
      end = offset + own.bytes;
      is_packed = is_packed || offset % own.alignment != 0 || bytes % own.alignment != 0;
    }
    if (bytes > end) members += fmt::format("char stencil_gap_{}[{}];\n", end, bytes - end);
    return define(
        fmt::format("struct STENCIL_{}ITEM {{\n{}}}", is_packed ? "PACKED_" : "", members), "");
  }

 private:
  struct Member {
    std::string type;
    std::string suffix;
    std::int64_t bytes = 0;
    std::int64_t alignment = 1;
  };

  Member member(std::vector<Symbol*> fields, std::size_t step) {
    constexpr std::int64_t pointer = 8;
    // A vector's length is read from its pointers.
    std::erase_if(fields, [&](const Symbol* field) { return field->path[step].length_unit > 0; });
    if (fields.empty()) return {"void*", "", pointer, pointer};
    const Symbol& field = *fields[0];
    const std::int64_t alignment = field.type.bits / (field.type.kind == Kind::Complex ? 16 : 8);
    if (step + 1 == field.path.size())
      return {print_->type(field.type), "", field.type.bits / 8, alignment};
    const Step next = field.path[step + 1];
    const std::string inner = item(fields, step + 1);
    if (next.holder != Holder::Array) return {inner + "*", "", pointer, pointer};
    // Only the row is split into several axes.
    const std::size_t axis =
        step < table_axes(field) ? step + 1 : field.axes.size() - field.path.size() + step + 1;
    const Expr& extent = *field.axes[axis].extent;
    std::int64_t widest = 1;
    for (const Symbol* each : fields)
      widest =
          std::max<std::int64_t>(widest, step < table_axes(field) ? pointer : each->type.bits / 8);
    return {inner, "[" + print_->length(extent) + "]",
            constant_value(extent).value_or(0) * next.bytes, widest};
  }

  std::string define(const std::string& type, const std::string& suffix) {
    std::string name = names_->fresh(name_ + "_item");
    *typedefs_ += fmt::format("typedef {} {}{};\n", type, name, suffix);
    return name;
  }

  const ExpressionPrinter* print_;
  Names* names_;
  std::string name_;
  std::string* typedefs_;
};

}  // namespace

std::string declare_items(Region& region, const std::set<SymbolId>& members,
                          const std::string& name, const ExpressionPrinter& print, Names& names,
                          std::string& typedefs) {
  std::vector<Symbol*> fields;
  for (const SymbolId id : region.ids())
    if (members.contains(region.owner(region[region.owner(id)].alias_of.value_or(id))) &&
        !region[id].path.empty())
      fields.push_back(&region[id]);
  return ItemPrinter(print, names, name, typedefs).item(fields, 0);
}

}  // namespace stencilcc::emitters
