#include "emitters/common/rows.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ir/analysis/tables.h"
#include "ir/path.h"

namespace stencilcc::emitters {
using namespace ir;
namespace {

std::string boxes_of(const Region& region, SymbolId table, const ExpressionPrinter& print) {
  std::vector<std::string> boxes;
  for (const auto& [rows, span] : row_spans(region, table)) {
    std::vector<std::string> ends = {print.assigned(span.offsets.first),
                                     print.assigned(span.offsets.last)};
    for (const Range& range : rows)
      ends.insert(ends.end(), {print.assigned(range.first), print.assigned(range.last)});
    const std::string box =
        fmt::format("STENCIL_BOX({}, {})", print.condition(span.when), fmt::join(ends, ", "));
    if (std::ranges::count(boxes, box) == 0) boxes.push_back(box);
  }
  if (boxes.empty()) boxes.emplace_back("STENCIL_BOX(0, 0, 0, 0, 0)");
  return fmt::format("{}", fmt::join(boxes, ", "));
}

// The statement that notes the row at which the walk stands.
std::string note_row(const Symbol& table, const std::string& rows) {
  std::string row = table.spelling.starts_with('*') ? "(" + table.spelling + ")" : table.spelling;
  std::vector<std::string> guards;
  const std::size_t depth = table_axes(table);
  for (std::size_t axis = 0; axis < depth; ++axis) {
    const std::string index = fmt::format("{}.at_[{}]", rows, axis);
    if (table.path[axis].holder == Holder::Pointer) guards.push_back(row);
    if (table.path[axis].holder == Holder::Container)
      guards.push_back(fmt::format("stencil_is_below({}, {}.size())", index, row));
    row += "[" + index + "]";
  }
  return fmt::format("{}STENCIL_NOTE_{}(&{}, {});\n",
                     guards.empty() ? "" : fmt::format("if ({}) ", fmt::join(guards, " && ")),
                     table.path[depth].holder == Holder::Container ? "VECTOR" : "ROW", rows, row);
}

}  // namespace

std::string print_row_checks(const Region& region, const ExpressionPrinter& print, Names& names,
                             const std::string& entry, std::map<SymbolId, std::string> spans) {
  std::string walks;
  const auto is_table = [&](SymbolId id) { return table_axes(region[id]) > 0; };
  const auto rows_of = [&](SymbolId id) {
    if (const auto known = spans.find(id); known != spans.end()) return known->second;
    const Symbol& table = region[id];
    const std::string boxes = names.fresh(table.name + "_boxes");
    const std::string rows = names.fresh(table.name + "_rows");
    walks += fmt::format("const stencil_box {}[] = {{{}}};\n", boxes, boxes_of(region, id, print));
    walks += fmt::format("stencil_rows {} = STENCIL_ROWS(&{}, {}, {});\n", rows, entry,
                         c_string(table.spelling), boxes);
    walks += fmt::format("while (stencil_next_row(&{})) {}", rows, note_row(table, rows));
    return spans[id] = rows;
  };

  std::string tests;
  for (const auto& [symbol, others, same_layout] : region.overlaps) {
    for (const SymbolId other : others) {
      if (!is_table(symbol) && !is_table(other)) continue;
      const std::string first = rows_of(is_table(symbol) ? symbol : other);
      const std::string second = rows_of(is_table(symbol) ? other : symbol);
      if (symbol == other)
        tests += fmt::format("stencil_rows_distinct(&{}, &{});\n", entry, first);
      else if (is_table(symbol) && is_table(other))
        tests += fmt::format("stencil_rows_apart(&{}, &{}, &{}, {});\n", entry, first, second,
                             print.condition(same_layout));
      else
        tests += fmt::format("stencil_rows_avoid(&{}, &{}, {});\n", entry, first, second);
    }
  }
  return walks + tests;
}

}  // namespace stencilcc::emitters
