#include "emitters/common/function.h"

#include <fmt/format.h>

#include <algorithm>

#include "emitters/common/guard.h"
#include "emitters/common/items.h"
#include "emitters/common/name_lists.h"
#include "ir/analysis/extents.h"
#include "ir/analysis/index_tables.h"
#include "ir/polynomial.h"
#include "ir/walk.h"

namespace stencilcc::emitters {
using namespace ir;
namespace {

// A pointer to the field's elements, or to the rows of a C array.
std::string field_pointer(const Symbol& field, const ExpressionPrinter& print,
                          const std::string& name) {
  std::string extents;
  for (std::size_t axis = 1; field.nested && axis < field.axes.size(); ++axis)
    extents += "[" + print.length(*field.axes[axis].extent) + "]";
  return extents.empty() ? fmt::format("{}* {}", print.type(field.type), name)
                         : fmt::format("{} (*{}){}", print.type(field.type), name, extents);
}

// The parameter's symbols, and those of all that it is swapped with.
std::set<SymbolId> members_of_one_type(const Kernel& kernel, const KernelParameter& parameter) {
  std::set<SymbolId> members;
  for (const SymbolId id : parameter.symbols) members.merge(swap_group(kernel.region, id));
  for (const KernelParameter& other : kernel.parameters)
    if (std::ranges::any_of(other.symbols, [&](SymbolId id) { return members.contains(id); }))
      members.insert(other.symbols.begin(), other.symbols.end());
  return members;
}

// Whether it needs nothing but the numbers among the parameters.
bool is_of_values(const Kernel& kernel, const Expr& expr) {
  return !any(expr, [&](const Expr& node) {
    const auto is_given = [&](const KernelParameter& parameter) {
      return parameter.passing == Passing::Value && parameter.symbols[0] == node->symbol;
    };
    return node->op == Op::Constant ||
           (node->op == Op::Read && std::ranges::none_of(kernel.parameters, is_given));
  });
}

}  // namespace

std::string declarator(const Kernel& kernel, const KernelParameter& parameter,
                       const ExpressionPrinter& print, const std::string& name) {
  const Symbol& symbol = kernel.region[parameter.symbols[0]];
  if (parameter.passing == Passing::Holder) return "stencilcc_holder " + name;
  if (parameter.passing <= Passing::Flag) return print.type(symbol.type) + " " + name;
  if (!symbol.path.empty()) return "const void* " + name;
  return (parameter.is_stored ? "" : "const ") + field_pointer(symbol, print, name);
}

KernelFunction::KernelFunction(Kernel kernel, const Dialect& dialect, Purpose purpose,
                               bool is_watched)
    : kernel_(std::move(kernel)),
      dialect_(&dialect),
      purpose_(purpose),
      is_watched_(is_watched),
      names_(dialect) {
  Region& region = kernel_.region;
  const ExpressionPrinter print(region, dialect, names_);
  for (const KernelParameter& parameter : kernel_.parameters) names_.reserve(parameter.name);
  for (const auto& [name, type, literal, extents] : kernel_.constants) {
    names_.reserve(name);
    std::string lengths;
    for (const std::int64_t extent : extents)
      lengths += extent == 0 ? "[]" : fmt::format("[{}]", extent);
    const bool is_constexpr = dialect.cplusplus && extents.empty();
    prologue_ += fmt::format(
        "{} {} {}{} = {};\n",
        is_constexpr      ? (kernel_.region.platform == Platform::Host ? "constexpr"
                                                                       : "[[maybe_unused]] constexpr")
        : extents.empty() ? "const"
                          : "static const",
        print.type(type), name, lengths, literal);
  }
  std::map<SymbolId, std::string> item_types;
  NameLists held;
  for (const KernelParameter& parameter : kernel_.parameters) {
    const Symbol& symbol = region[parameter.symbols[0]];
    const bool is_holder = parameter.passing == Passing::Holder;
    given_.push_back(is_holder || !symbol.path.empty()
                         ? names_.fresh(parameter.name + (is_holder ? "_holder" : "_items"))
                         : parameter.name);
    const std::string pointer = given_.back() + (is_holder ? ".elements_" : "");
    if (parameter.passing == Passing::Unset) {
      prologue_ += fmt::format("{} {} = 0;\n", print.type(symbol.type), parameter.name);
    } else if (!symbol.path.empty()) {
      const std::set<SymbolId> members = members_of_one_type(kernel_, parameter);
      std::string& item = item_types[*members.begin()];
      if (item.empty())
        item = declare_items(region, members, parameter.name, print, names_, prologue_);
      prologue_ += fmt::format("{0}* {1} = ({0}*){2};\n", item, parameter.name, pointer);
    } else if (is_holder && given_.back() == parameter.name + "_holder") {
      held.add_last("STENCIL_HELD", field_pointer(symbol, print, ""), parameter.name);
    } else if (is_holder) {
      prologue_ += fmt::format(
          "{} = {}{};\n", field_pointer(symbol, print, parameter.name),
          dialect.cplusplus ? "(" + field_pointer(symbol, print, "") + ")" : "", pointer);
    }
  }
  prologue_ += held.text();
  if (!kernel_.guard.held.empty()) held_ = names_.fresh("scalars");
  for (const SymbolId id : region.ids())
    if (is_extreme_entry(region[id])) names_.declare(region, id);
}

std::string KernelFunction::parameters(const Dialect& dialect) const {
  // The constants are defined inside the function.
  Region region = kernel_.region;
  for (Symbol& symbol : region.symbols)
    for (Axis& axis : symbol.axes)
      if (axis.extent) axis.extent = Polynomial(*axis.extent).folded().expr();
  const Kernel folded{std::move(region)};
  const ExpressionPrinter print(folded.region, dialect, names_);
  std::vector<std::string> list;
  if (is_watched_) list.push_back(fmt::format("stencilcc_watch* {}", watch_name));
  for (std::size_t n = 0; n < given_.size(); ++n)
    if (const KernelParameter& parameter = kernel_.parameters[n];
        parameter.passing != Passing::Unset)
      list.push_back(declarator(folded, parameter, print,
                                (parameter.is_restrict ? "__restrict " : "") + given_[n]));
  if (!held_.empty()) list.push_back("const stencilcc_place* " + held_);
  return fmt::format("({})", list.empty() ? "void" : fmt::format("{}", fmt::join(list, ", ")));
}

std::string KernelFunction::hand_back() const {
  std::map<SymbolId, std::vector<std::string>> groups;
  for (std::size_t n = 0; n < given_.size(); ++n)
    if (const KernelParameter& parameter = kernel_.parameters[n];
        parameter.passing == Passing::Holder)
      groups[*members_of_one_type(kernel_, parameter).begin()].push_back(
          fmt::format("{{{}, {}}}", given_[n], parameter.name));
  std::string text;
  for (const auto& [first, pairs] : groups)
    text += fmt::format("STENCIL_HAND_BACK({});\n", fmt::join(pairs, ", "));
  return text;
}

std::string KernelFunction::holder_notes() const {
  std::string text;
  for (std::size_t n = 0; n < given_.size(); ++n)
    if (const KernelParameter& parameter = kernel_.parameters[n];
        parameter.passing == Passing::Holder)
      text += fmt::format("STENCIL_NOTE_HOLDER({}, {});\n", c_string(parameter.name), given_[n]);
  return text;
}

std::string KernelFunction::body(const Body& parts, bool is_trial) const {
  const Region& region = kernel_.region;
  const ExpressionPrinter print(region, *dialect_, names_);
  const std::string mark =
      dialect_->marks_lines ? fmt::format("#line {}\n", region.location.line) : "";
  const std::string refusal =
      parts.on_refusal.empty() ? "return 0;" : "{\n" + parts.on_refusal + "return 0;\n}";
  const std::string swaps = purpose_ == Purpose::Recorder ? "" : hand_back();
  std::string ending = parts.leave + swaps + "return 1;\n";
  if (is_trial)
    ending = fmt::format("{}{}stencil_set_aside({}, &entry);\nreturn 0;\n", parts.leave, swaps,
                         watch_name);
  else if (parts.leave_gives_one || parts.leave == Body().leave)
    ending = swaps + "return " + parts.leave;

  const std::string small = region.small ? print.condition(*region.small) : "";
  const std::string enter =
      parts.enter.empty()
          ? fmt::format("STENCIL_ENTER{}({});\n", purpose_ == Purpose::Tuned ? "" : "_AS_WRITTEN",
                        c_string(region.kernel))
          : parts.enter;
  std::string start = enter + prologue_ + parts.before_guard +
                      (small.empty() ? "" : "STENCIL_SMALL_IF(" + small + ");\n");
  if (region.small && parts.enter.empty() && parts.before_guard.empty() &&
      is_of_values(kernel_, *region.small))
    start =
        fmt::format("STENCIL_ENTER_UNLESS({}, {});\n{}", c_string(region.kernel), small, prologue_);
  return fmt::format("{{\n{}{}{}if (!{}) {}\n{}{}{}}}\n", start, print_guard(kernel_, print, held_),
                     parts.after_guard, parts.is_ready, refusal, parts.statements, mark, ending);
}

}  // namespace stencilcc::emitters
