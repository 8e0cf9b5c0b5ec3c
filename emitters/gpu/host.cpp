#include "emitters/gpu/host.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "emitters/common/guard.h"
#include "emitters/gpu/host_statements.h"
#include "emitters/gpu/scans.h"
#include "ir/analysis/extents.h"
#include "ir/walk.h"

namespace stencilcc::emitters::gpu {
using namespace ir;
namespace {

std::string open_span(const Region& region, const ExpressionPrinter& print, SymbolId id) {
  const std::set<SymbolId> group = swap_group(region, id);
  std::set<Expr> conditions;
  for (const auto& [view, boxes] : region.extents)
    if (group.contains(region.owner(view)))
      for (const Box& box : boxes) conditions.insert(box.when);
  Expr when = boolean(false);
  for (const Expr& condition : conditions) when = either(when, condition);
  return fmt::format("STENCIL_OPEN_SPAN({}, {})",
                     region[id].nested ? "(" + region[id].type.spelling + "*)" + region[id].address
                                       : region[id].address,
                     print.condition(when));
}

// The type of what each store to the field, or to one that it is swapped with, covers at least.
std::string stored_unit(const Region& region, const ExpressionPrinter& print, SymbolId id) {
  const std::set<SymbolId> group = swap_group(region, id);
  const Type& type = region[id].type;
  const bool is_plain = std::ranges::all_of(region.ids(), [&](SymbolId other) {
    return !group.contains(region.owner(other)) ||
           (region[other].type == type && region[other].path.empty());
  });
  return is_plain && type.kind != Kind::Complex ? print.type(type) : "char";
}

// `spans` has the text by which the run-time header finds each array.
std::string print_transfers(const Region& region, const ExpressionPrinter& print,
                            const std::map<SymbolId, std::string>& spans) {
  std::map<std::string, std::vector<std::string>> calls;
  std::string fills;
  for (const auto& [id, transfer] : region.transfers) {
    if (transfer.download == Download::Changes) {
      calls[fmt::format("stencil_updates<{}>", stored_unit(region, print, id))].push_back(
          spans.at(id));
      continue;
    }
    if (transfer.upload || transfer.boxes.empty())
      calls[transfer.upload ? "stencil_reads" : "stencil_works_in"].push_back(spans.at(id));
    for (const StoredBox& box : transfer.boxes) {
      std::vector<std::string> axes;
      axes.reserve(box.axes.size());
      for (const auto& [range, stride] : box.axes)
        axes.push_back(fmt::format("{{{}, {}, {}}}", print.assigned(range.first),
                                   print.assigned(range.last), print.assigned(stride)));
      fills += fmt::format("STENCIL_FILLS({}, {}, {});\n", spans.at(id), print.condition(box.when),
                           fmt::join(axes, ", "));
    }
  }
  std::string text;
  for (const auto& [function, arrays] : calls)
    text += fmt::format("{}(&entry, {});\n", function, fmt::join(arrays, ", "));
  return text + fills;
}

}  // namespace

Body print_host_code(Function& function, const Dialect& dialect, Kernels& kernels,
                     const Additions& additions) {
  const Region& region = function.kernel->region;
  Names& names = function.names;
  const ExpressionPrinter print(region, dialect, names);
  std::string text;
  std::map<SymbolId, std::string> spans;
  for (const auto& [id, transfer] : region.transfers) {
    const auto view = view_name(*function.kernel, id);
    spans[id] =
        view && transfer.scan.empty() ? c_string(*view) : names.fresh(region[id].name + "_span");
    if (!view || !transfer.scan.empty())
      text += fmt::format("stencil_span {} = {};\n", spans[id],
                          view ? fmt::format("stencil_span_of(&entry, {})", c_string(*view))
                               : open_span(region, print, id));
  }
  text += print_scans(region, dialect, names, spans) + print_transfers(region, print, spans);
  std::map<SymbolId, std::string> memory = spans;
  for (const SymbolId id : declared(region.body)) {
    const Symbol& symbol = region[id];
    if (symbol.storage != Storage::Device) continue;
    memory[id] = names.fresh(symbol.name + "_space");
    text += fmt::format("void* const {} = stencil_reserve_on_device(&entry, {}, sizeof({}));\n",
                        memory[id], print.length(symbol.size.value_or(integer(1))),
                        print.type(symbol.type));
  }
  Body body{.after_guard = text,
            .is_ready = "stencil_enter_device(&entry)",
            .leave = "stencil_leave_device(&entry);\n"};
  std::optional<LaunchTimers> timers;
  if (function.profiling) timers.emplace(function, body);
  body.statements =
      print_host_statements(region, dialect, names, memory, kernels, timers, additions);
  return body;
}

}  // namespace stencilcc::emitters::gpu
