#include "emitters/common/guard.h"

#include <fmt/format.h>

#include <algorithm>

#include <array>
#include <ranges>
#include "emitters/common/name_lists.h"
#include "ir/analysis/index_tables.h"
#include "ir/identifiers.h"
#include "ir/path.h"
#include "ir/polynomial.h"
#include "ir/walk.h"

namespace stencilcc::emitters {
using namespace ir;
namespace {

// A name for each symbol that has a view, which no other has.
std::map<SymbolId, std::string> view_names(const Kernel& kernel) {
  std::map<SymbolId, std::string> names;
  std::set<std::string> taken;
  for (const View& view : kernel.guard.views) {
    if (names.contains(view.symbol)) continue;
    std::string name = kernel.region[view.symbol].name;
    while (!taken.insert(name).second) name += '_';
    names[view.symbol] = name;
  }
  return names;
}

class GuardPrinter {
 public:
  GuardPrinter(const Kernel& kernel, const ExpressionPrinter& print)
      : kernel_(&kernel), print_(&print), names_(view_names(kernel)) {}

  std::string views() {
    for (const View& view : kernel_->guard.views) add(view);
    return layout_lines_ + lines_.text();
  }

 private:
  // In a list of `long`, where C++ allows no narrowing.
  [[nodiscard]] std::string number(const Expr& expr) const {
    const Expr plain = safe_expr(Polynomial(expr));
    return plain->type.kind == Kind::Unsigned && plain->type.bits == 64
               ? print_->value(cast(plain, wide_type()))
               : print_->value(plain);
  }

  // A local array of the source has none, and its view only tests its shape.
  [[nodiscard]] bool has_address(SymbolId id) const { return !kernel_->region[id].address.empty(); }

  [[nodiscard]] std::string rules(const View& view) const {
    static const std::map<Overlap, char> signs = {{Overlap::None, '!'},
                                                  {Overlap::SameElements, '='},
                                                  {Overlap::SameItems, '@'},
                                                  {Overlap::Any, '~'}};
    const auto usual = [&](SymbolId other) {
      const bool writes =
          view.is_written || std::ranges::any_of(kernel_->guard.views, [&](const View& each) {
            return each.symbol == other && each.is_written;
          });
      return writes ? Overlap::None : Overlap::Any;
    };
    const auto listed = [&](std::optional<Overlap> rest) {
      std::string text = rest ? fmt::format(" {}*", signs.at(*rest)) : "";
      for (const auto& [other, overlap] : view.with_others)
        if (overlap != rest.value_or(usual(other)) && has_address(other))
          text += fmt::format(" {}{}", signs.at(overlap), names_.at(other));
      return text;
    };
    std::string best = listed(std::nullopt);
    for (const auto& [overlap, sign] : signs)
      if (const std::string text = listed(overlap); text.size() + 8 < best.size()) best = text;
    if (view.strides.size() > 1 && view.with_itself != usual(view.symbol))
      best += fmt::format(" {}{}", signs.at(view.with_itself), names_.at(view.symbol));
    return best.empty() ? "" : best.substr(1);
  }

  // The name of the view's layout, which the first to have it defines.
  std::string layout(const View& view, const std::string& item) {
    if (view.strides.size() == 1 && constant_value(view.strides[0]) == 1 &&
        (item == "double" || item == "float"))
      return item + "s";
    constexpr std::array words = {"scalar", "line", "plane", "grid"};
    std::string text = "sizeof(" + item + (view.strides.empty() ? "), 1" : ")");
    for (const Expr& stride : view.strides) text += ", " + number(stride);
    const auto [entry, is_new] = layouts_.try_emplace(text);
    if (!is_new) return entry->second;
    entry->second = unused_name(words.at(std::min(view.strides.size(), words.size() - 1)),
                                [&](const std::string& name) {
                                  return std::ranges::count(std::views::values(layouts_), name) > 0;
                                });
    layout_lines_ += fmt::format("STENCIL_LAYOUT({}, {});\n", entry->second, text);
    return entry->second;
  }

  std::string shape(const View& view, const std::string& item) {
    std::string text = layout(view, item);
    if (view.strides.empty()) return text + ", {1, 0, 0}";
    for (const Box& box : view.boxes) {
      const bool is_flag = box.when->op == Op::Convert;
      std::vector<std::string> parts = {constant_value(box.when) == 1 ? "1"
                                        : is_flag ? "!!(" + print_->condition(box.when) + ")"
                                                  : print_->condition(box.when)};
      for (const auto& range : box.ranges)
        parts.insert(parts.end(), {number(range->first), number(range->last)});
      text += fmt::format(", {{{}}}", fmt::join(parts, ", "));
    }
    return text;
  }

  void add(const View& view) {
    const Symbol& symbol = kernel_->region[view.symbol];
    const std::string& name = names_.at(view.symbol);
    const int number = ++seen_[view.symbol];
    const std::size_t depth = table_axes(symbol);
    const std::string own_rules = rules(view);
    std::string item = print_->type(symbol.type);
    if (!symbol.path.empty())
      item = depth == 0 ? "*" + symbol.address : fmt::format("char[{}]", symbol.path[depth].bytes);
    if (number == 1 && depth == 0) {
      if (!has_address(view.symbol) && view.with_itself == Overlap::None)
        return lines_.add_first("STENCIL_ROWS_FIT", name, shape(view, item));
      if (symbol.address == name && view.is_written)
        return lines_.add_first("STENCIL_WRITES", name,
                                c_string(own_rules) + ", " + shape(view, item));
      if (symbol.address == name && (own_rules.empty() || own_rules == "!" + name))
        return lines_.add_first(own_rules.empty() ? "STENCIL_READS" : "STENCIL_READS_ROWS", name,
                                shape(view, item));
    }
    const std::string id = number == 1 ? name : fmt::format("{}_{}", number, name);
    const std::string rest = fmt::format(
        "{}, {}, {}, {}, {}", c_string(name), has_address(view.symbol) ? symbol.address : "0",
        view.is_written ? 1 : 0, c_string(own_rules), shape(view, item));
    if (depth == 0) return lines_.add(fmt::format("STENCIL_VIEW({}, {});\n", id, rest));
    static const std::map<Holder, const char*> ways = {{Holder::Array, "stencil_in_place"},
                                                       {Holder::Pointer, "stencil_by_pointer"},
                                                       {Holder::Container, "stencil_by_vector"}};
    std::vector<std::string> levels;
    levels.reserve(depth);
    for (std::size_t step = 0; step < depth; ++step)
      levels.push_back(fmt::format("{}, {}, {}", symbol.path[step].bytes, symbol.path[step].offset,
                                   ways.at(symbol.path[step + 1].holder)));
    lines_.add(fmt::format("STENCIL_TABLE({}, {}, ({}), {});\n", id,
                           view.length ? print_->value(*view.length) : "-1",
                           fmt::join(levels, ", "), rest));
  }

  const Kernel* kernel_;
  const ExpressionPrinter* print_;
  std::map<SymbolId, std::string> names_;
  std::map<SymbolId, int> seen_;
  std::map<std::string, std::string> layouts_;  // By their type and strides.
  std::string layout_lines_;
  NameLists lines_;
};

}  // namespace

std::string print_guard(const Kernel& kernel, const ExpressionPrinter& print,
                        const std::string& held) {
  const Region& region = kernel.region;
  std::string text;
  if (region.declined)
    text += fmt::format("stencil_original_if(&entry, {});\n", print.condition(*region.declined));
  std::vector<Check> checks;
  for (const Check& check : region.checks)
    if (!checks.empty() && checks.back().failure == check.failure)
      checks.back().condition = both(checks.back().condition, check.condition);
    else
      checks.push_back(check);
  // A table is read only once the checks that do not need it have passed.
  std::string from_tables;
  for (const SymbolId id : region.ids())
    if (is_extreme_entry(region[id]))
      from_tables += fmt::format("const long {} = {};\n", print.value(region.read(id)),
                                 print.assigned(*region[id].definition));
  const auto is_from_table = [&](const Expr& node) {
    return node->op == Op::Read && is_extreme_entry(region[node->symbol]);
  };
  for (const Check& check : checks)
    (any(check.condition, is_from_table) ? from_tables : text) +=
        fmt::format("stencil_require(&entry, {}, {});\n", print.condition(check.condition),
                    c_string(check.failure));
  text += from_tables;
  text += GuardPrinter(kernel, print).views();
  for (const auto& [swapped, other] : kernel.guard.distinct)
    text +=
        fmt::format("STENCIL_DISTINCT({}, {});\n", region[swapped].address, region[other].address);
  if (!kernel.guard.held.empty()) text += fmt::format("stencil_keep_clear(&entry, {});\n", held);
  return text;
}

std::optional<std::string> view_name(const Kernel& kernel, SymbolId id) {
  const auto names = view_names(kernel);
  if (!names.contains(id)) return std::nullopt;
  return names.at(id);
}

}  // namespace stencilcc::emitters
