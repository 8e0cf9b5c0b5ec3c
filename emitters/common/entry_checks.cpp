#include "emitters/common/entry_checks.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "emitters/common/rows.h"
#include "ir/path.h"

namespace stencilcc::emitters {
using namespace ir;
namespace {

std::string print_span(const ExpressionPrinter& print, const Symbol& symbol,
                       const std::vector<Span>& parts) {
  const auto span = [&](const Span& part) {
    return fmt::format("STENCIL_SPAN({}, {}, {}, {})", start_of(symbol), print.condition(part.when),
                       print.assigned(part.offsets.first), print.assigned(part.offsets.last));
  };
  std::string whole = span(parts.empty() ? Span{boolean(false), {}} : parts[0]);
  for (std::size_t n = 1; n < parts.size(); ++n)
    whole = fmt::format("stencil_hull({}, {})", whole, span(parts[n]));
  return whole;
}

std::string print_overlap(const Region& region, const ExpressionPrinter& print,
                          const Overlap& overlap, const std::map<SymbolId, std::string>& spans,
                          const std::string& entry) {
  const auto has_span = [&](SymbolId id) { return table_axes(region[id]) == 0; };
  if (!has_span(overlap.symbol) || std::ranges::none_of(overlap.others, has_span)) return "";
  std::vector<std::string> arguments = {"&" + entry};
  const auto same = constant_value(overlap.same_layout);
  if (!same) arguments.push_back(print.condition(overlap.same_layout));
  arguments.push_back(spans.at(overlap.symbol));
  for (const SymbolId other : overlap.others)
    if (has_span(other)) arguments.push_back(spans.at(other));
  return fmt::format("STENCIL_APART{}{}({});\n", same == 0 ? "" : "_OR_SAME", same ? "" : "_IF",
                     fmt::join(arguments, ", "));
}

}  // namespace

// After `&a[0][0][0]`, GCC 12 takes a helper's argument `a[0]` for one row, and warns of overflow.
std::string start_of(const Symbol& field) {
  std::string_view start = field.address;
  if (!field.nested || field.axes.size() < 3 || !field.path.empty()) return field.address;
  while (start.ends_with("[0][0]")) start.remove_suffix(3);
  return fmt::format("(const {}*){}", field.type.spelling, start);
}

EntryChecks print_entry_checks(const Region& region, const ExpressionPrinter& print, Names& names,
                               const std::string& entry) {
  std::string text;
  const auto require = [&](const std::string& condition, const std::string& failure) {
    text += fmt::format("stencil_require(&{}, {}, {});\n", entry, condition, c_string(failure));
  };
  for (const Premise& premise : region.premises) require(premise.condition, premise.failure);
  for (const Check& check : region.checks) require(print.condition(check.condition), check.failure);
  std::map<SymbolId, std::string> spans;
  for (const auto& [id, parts] : region.spans) {
    spans[id] = names.fresh(region[id].name + "_span");
    text += fmt::format("const stencil_span {} = {};\n", spans[id],
                        print_span(print, region[id], parts));
  }
  for (const Overlap& overlap : region.overlaps)
    text += print_overlap(region, print, overlap, spans, entry);
  return {text + print_row_checks(region, print, names, entry, spans), spans};
}

std::vector<std::string> pointers_read_on_entry(const Region& region) {
  std::vector<std::string> pointers;
  for (const Symbol& symbol : region.symbols)
    for (const std::string& pointer : symbol.through)
      if (std::ranges::count(pointers, pointer) == 0) pointers.push_back(pointer);
  return pointers;
}

}  // namespace stencilcc::emitters
