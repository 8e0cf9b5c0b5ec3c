#include "emitters/common/guard.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/path.h"
#include "ir/polynomial.h"
#include "ir/site.h"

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

  // Views of one array share a line, and so do those of all scalars.
  std::string views() {
    std::vector<std::pair<std::string, std::string>> lines;
    for (const View& view : kernel_->guard.views) {
      const Symbol& symbol = kernel_->region[view.symbol];
      const std::string array = !symbol.is_field()       ? ""
                                : symbol.address.empty() ? symbol.name
                                                         : symbol.address;
      if (lines.empty() || lines.back().first != array) lines.emplace_back(array, unbroken_line);
      lines.back().second += (lines.back().second == unbroken_line ? "" : " ") + print(view);
    }
    std::string text;
    for (const auto& [array, line] : lines) text += line + "\n";
    return text;
  }

 private:
  // In a list of `long`, where C++ allows no narrowing, and an `int` must not overflow.
  [[nodiscard]] std::string number(const Expr& expr) const {
    const Polynomial value(expr);
    const bool is_short =
        (value - value.constant_term()).as_symbol() && std::abs(value.constant_term()) < 1 << 16;
    const Expr plain = is_short ? value.expr() : safe_expr(value);
    return plain->type.kind == Kind::Unsigned && plain->type.bits == 64
               ? print_->value(cast(plain, wide_type()))
               : print_->value(plain);
  }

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
        if (overlap != rest.value_or(usual(other)))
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

  [[nodiscard]] std::string shape(const View& view) const {
    if (view.strides.empty()) return "(1), {1, 0, 0}";
    std::vector<std::string> parts;
    parts.reserve(view.strides.size());
    for (const Expr& stride : view.strides) parts.push_back(number(stride));
    std::string text = fmt::format("({})", fmt::join(parts, ", "));
    for (const Box& box : view.boxes) {
      const bool is_flag = box.when->op == Op::Convert;
      parts = {constant_value(box.when) == 1 ? "1"
               : is_flag                     ? "!!(" + print_->condition(box.when) + ")"
                                             : print_->condition(box.when)};
      for (const auto& range : box.ranges)
        parts.insert(parts.end(), {number(range->first), number(range->last)});
      text += fmt::format(", {{{}}}", fmt::join(parts, ", "));
    }
    return text;
  }

  std::string print(const View& view) {
    const Symbol& symbol = kernel_->region[view.symbol];
    const std::string& name = names_.at(view.symbol);
    const int number = ++seen_[view.symbol];
    const std::size_t depth = table_axes(symbol);
    const std::string own_rules = c_string(rules(view));
    std::string item = print_->type(symbol.type);
    if (!symbol.path.empty())
      item = depth == 0 ? "*" + symbol.address : fmt::format("char[{}]", symbol.path[depth].bytes);
    if (symbol.address == name && number == 1 && depth == 0 &&
        (view.is_written || own_rules == "\"\""))
      return view.is_written ? fmt::format("STENCIL_WRITES({}, {}, {}, {});", item, name, own_rules,
                                           shape(view))
                             : fmt::format("STENCIL_READS({}, {}, {});", item, name, shape(view));
    const std::string id = number == 1 ? name : fmt::format("{}_{}", number, name);
    const std::string rest = fmt::format("{}, {}, {}, {}, {}, {}", c_string(name), item,
                                         symbol.address.empty() ? "0" : symbol.address,
                                         view.is_written ? 1 : 0, own_rules, shape(view));
    if (depth == 0) return fmt::format("STENCIL_VIEW({}, {});", id, rest);
    static const std::map<Holder, const char*> ways = {{Holder::Array, "stencil_in_place"},
                                                       {Holder::Pointer, "stencil_by_pointer"},
                                                       {Holder::Container, "stencil_by_vector"}};
    std::vector<std::string> levels;
    levels.reserve(depth);
    for (std::size_t step = 0; step < depth; ++step)
      levels.push_back(fmt::format("{}, {}, {}", symbol.path[step].bytes, symbol.path[step].offset,
                                   ways.at(symbol.path[step + 1].holder)));
    return fmt::format("STENCIL_TABLE({}, {}, ({}), {});", id,
                       view.length ? print_->value(*view.length) : "-1", fmt::join(levels, ", "),
                       rest);
  }

  const Kernel* kernel_;
  const ExpressionPrinter* print_;
  std::map<SymbolId, std::string> names_;
  std::map<SymbolId, int> seen_;
};

}  // namespace

std::string print_guard(const Kernel& kernel, const ExpressionPrinter& print,
                        const std::string& held) {
  const Region& region = kernel.region;
  std::vector<std::string> before;
  std::vector<std::string> after;

  if (region.declined)
    before.push_back(
        fmt::format("stencil_original_if(&entry, {});", print.condition(*region.declined)));
  for (const Check& check : region.checks)
    before.push_back(fmt::format("stencil_require(&entry, {}, {});",
                                 print.condition(check.condition), c_string(check.failure)));
  after.reserve(kernel.guard.distinct.size());
  for (const auto& [swapped, other] : kernel.guard.distinct)
    after.push_back(
        fmt::format("STENCIL_DISTINCT({}, {});", region[swapped].address, region[other].address));
  if (!kernel.guard.held.empty())
    after.push_back(fmt::format("stencil_keep_clear(&entry, {});", held));

  const auto line = [](const std::vector<std::string>& statements) {
    return statements.empty() ? ""
                              : fmt::format("{}{}\n", unbroken_line, fmt::join(statements, " "));
  };
  std::vector<std::string> small;
  if (region.small)
    small.push_back(fmt::format("STENCIL_SMALL_IF({});", print.condition(*region.small)));
  // Beside its views, a guard has two lines of tests at most.
  if (!after.empty()) before.insert(before.begin(), small.begin(), small.end());
  return (after.empty() ? line(small) : "") + line(before) + GuardPrinter(kernel, print).views() +
         line(after);
}

std::optional<std::string> view_name(const Kernel& kernel, SymbolId id) {
  const auto names = view_names(kernel);
  if (!names.contains(id)) return std::nullopt;
  return names.at(id);
}

}  // namespace stencilcc::emitters
