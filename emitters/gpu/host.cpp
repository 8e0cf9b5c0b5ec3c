#include "emitters/gpu/host.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "emitters/common/entry_checks.h"
#include "emitters/gpu/guards.h"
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
  return fmt::format("STENCIL_OPEN_SPAN({}, {})", region[id].address, print.condition(when));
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

std::string print_host_code(const Region& region, const std::vector<HostUse>& host_uses,
                            const Dialect& dialect, Names names, const std::string& entry,
                            Kernels& kernels) {
  const ExpressionPrinter print(region, dialect, names);
  auto [text, spans] = print_entry_checks(region, print, names, entry);
  std::map<SymbolId, std::string> memory;
  for (const auto& [id, transfer] : region.transfers) {
    if (spans.contains(id)) continue;
    spans[id] = names.fresh(region[id].name + "_span");
    text += fmt::format("stencil_span {} = {};\n", spans[id], open_span(region, print, id));
  }
  text += print_scans(region, dialect, names, entry, spans);
  for (const auto& [id, transfer] : region.transfers) {
    const std::string arguments = fmt::format("&{}, {}", entry, spans[id]);
    text += print_transfer(print, transfer, arguments);
    memory[id] = fmt::format("stencil_on_device({})", arguments);
  }
  text += print_host_uses(region, host_uses, dialect, entry);
  for (const SymbolId id : declared(region.body)) {
    const Symbol& symbol = region[id];
    if (symbol.storage != Storage::Device) continue;
    memory[id] = names.fresh(symbol.name + "_space");
    text += fmt::format("void* const {} = stencil_reserve_on_device(&{}, {}, sizeof({}));\n",
                        memory[id], entry, print.assigned(symbol.size.value_or(integer(1))),
                        print.type(symbol.type));
  }
  // The tuned code may hide what only the checks and the original refer to.
  Names inner(dialect);
  inner.inherit(names);
  inner.reserve(region);
  for (const auto& [id, transfer] : region.transfers) inner.reserve(region[id].address);
  return fmt::format("{0}{1}if (stencil_enter_device(&{2})) {{\n{3}stencil_leave_device(&{2});\n}}",
                     print_expect_on_host(region, entry), text, entry,
                     print_host_statements(region, dialect, inner, entry, memory, kernels));
}

}  // namespace stencilcc::emitters::gpu
