#include "emitters/gpu/host.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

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

std::string print_transfer(const ExpressionPrinter& print, const Transfer& transfer,
                           const std::string& arguments) {
  if (transfer.download == Download::Changes)
    return fmt::format("stencil_updates({});\n", arguments);
  std::string text;
  if (transfer.upload) text = fmt::format("stencil_reads({});\n", arguments);
  for (const StoredBox& box : transfer.boxes) {
    std::vector<std::string> axes;
    axes.reserve(box.axes.size());
    for (const auto& [range, stride] : box.axes)
      axes.push_back(fmt::format("stencil_along({}, {}, {})", print.assigned(range.first),
                                 print.assigned(range.last), print.assigned(stride)));
    text += fmt::format("STENCIL_FILLS({}, {}, {});\n", arguments, print.condition(box.when),
                        fmt::join(axes, ", "));
  }
  return text.empty() ? fmt::format("stencil_works_in({});\n", arguments) : text;
}

}  // namespace

Body print_host_code(Function& function, const Dialect& dialect, Kernels& kernels) {
  const Region& region = function.kernel->region;
  Names& names = function.names;
  const ExpressionPrinter print(region, dialect, names);
  std::string text;
  std::map<SymbolId, std::string> spans;
  std::map<SymbolId, std::string> memory;
  for (const auto& [id, transfer] : region.transfers) {
    const auto known = span_of(*function.kernel, id);
    spans[id] = names.fresh(region[id].name + "_span");
    text += fmt::format("stencil_span {} = {};\n", spans[id],
                        known ? *known : open_span(region, print, id));
  }
  text += print_scans(region, dialect, names, spans);
  for (const auto& [id, transfer] : region.transfers) {
    const std::string arguments = "&entry, " + spans[id];
    text += print_transfer(print, transfer, arguments);
    memory[id] = fmt::format("stencil_on_device({})", arguments);
  }
  for (const SymbolId id : declared(region.body)) {
    const Symbol& symbol = region[id];
    if (symbol.storage != Storage::Device) continue;
    memory[id] = names.fresh(symbol.name + "_space");
    text += fmt::format("void* const {} = stencil_reserve_on_device(&entry, {}, sizeof({}));\n",
                        memory[id], print.assigned(symbol.size.value_or(integer(1))),
                        print.type(symbol.type));
  }
  return {.after_guard = text,
          .is_ready = "stencil_enter_device(&entry)",
          .on_refusal = "stencil_refuse_device(&entry);\n",
          .statements = print_host_statements(region, dialect, names, memory, kernels),
          .leave = "stencil_leave_device(&entry);\n"};
}

}  // namespace stencilcc::emitters::gpu
