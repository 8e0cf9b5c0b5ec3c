#include "emitters/cuda/host.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "emitters/cuda/host_statements.h"
#include "emitters/entry_checks.h"
#include "emitters/statements.h"
#include "ir/analysis/extents.h"
#include "ir/walk.h"

namespace stencilcc::emitters::cuda {
using namespace ir;
namespace {

void add_once(std::vector<std::string>& list, const std::string& item) {
  if (std::ranges::count(list, item) == 0) list.push_back(item);
}

// The pointers that the host reads through. A scalar on the device may be there to begin with.
std::string expect_on_host(const Region& region, const std::string& entry) {
  std::vector<std::string> pointers;
  for (const Symbol& symbol : region.symbols) {
    const bool is_on_device = symbol.storage == Storage::Device;
    for (const std::string& pointer : symbol.through)
      if (!is_on_device || symbol.spelling != "*" + pointer) add_once(pointers, pointer);
    // A reference may be to an element of an array.
    if (!is_on_device && !symbol.is_field() && symbol.through.empty() &&
        symbol.sharing == Sharing::Any && symbol.type.kind != Kind::Pointer &&
        !symbol.address.empty())
      add_once(pointers, symbol.address);
  }
  std::erase(pointers, "this");
  if (pointers.empty()) return "";
  return fmt::format("STENCIL_EXPECT_ON_HOST(&{}, {});\n", entry, fmt::join(pointers, ", "));
}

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

class ScanPrinter : public StatementPrinter {
 public:
  ScanPrinter(const Region& region, const Dialect& dialect, Names& names, std::string span)
      : StatementPrinter(region, dialect, names), span_(std::move(span)) {}

 private:
  std::string statement(const Stmt& stmt) override {
    const auto* mark = stmt.as<Assert>();
    if (!mark) return StatementPrinter::statement(stmt);
    return fmt::format("stencil_reach(&{}, {});\n", span_,
                       print_.assigned(mark->condition->operands[0]));
  }

  std::string span_;
};

// What a scan reads must not change under another name.
std::string print_scans(const Region& region, const Dialect& dialect, const Names& names,
                        const std::string& entry, const std::map<SymbolId, std::string>& spans) {
  std::string text;
  std::set<SymbolId> all_inputs;
  for (const auto& [id, transfer] : region.transfers) {
    if (transfer.scan.empty()) continue;
    std::vector<std::string> inputs = {"0"};
    for (const SymbolId input : uses(transfer.scan).read) {
      if (!region[input].is_field()) continue;
      all_inputs.insert(region.owner(input));
      add_once(inputs, region[input].address);
    }
    if (inputs.size() > 1) inputs.erase(inputs.begin());
    Names inner(dialect);
    inner.inherit(names);
    inner.reserve(region);
    text += fmt::format("// Find how much of {} is used.\n", region[id].name);
    text += fmt::format("if (STENCIL_STARTS_SCAN(&{}, &{}, {})) {{\n{}}}\n", entry, spans.at(id),
                        fmt::join(inputs, ", "),
                        ScanPrinter(region, dialect, inner, spans.at(id)).block(transfer.scan));
  }
  std::vector<std::string> stored;
  for (const SymbolId id : assigned(region.body))
    if (region.transfers.contains(region.owner(id))) add_once(stored, spans.at(region.owner(id)));
  for (const SymbolId input : all_inputs)
    if (spans.contains(input) && !stored.empty())
      text += fmt::format("STENCIL_APART(&{}, {}, {});\n", entry, spans.at(input),
                          fmt::join(stored, ", "));
  return text;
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

std::string print_host_uses(const Region& region, const std::vector<HostUse>& uses,
                            const Dialect& dialect, const std::string& entry) {
  std::map<std::string, const HostUse*> by_address;
  const auto add = [&](const std::string& address, const HostUse& use) {
    const HostUse*& known = by_address[address];
    if (!known || (use.is_direct && !known->is_direct)) known = &use;
  };
  for (const HostUse& use : uses) {
    if (!use.address.empty()) add(use.address, use);
    for (const auto& [id, transfer] : region.transfers) {
      Names words(dialect);
      words.reserve(region[id].spelling);
      if (region[id].is_field() && (use.array.empty() || words.is_taken(use.array)))
        add(region[id].address, use);
    }
  }
  std::string text;
  for (const auto& [address, use] : by_address)
    text += fmt::format("STENCIL_HOST_MAY_{}(&{}, {}, {});\n",
                        use->is_direct && !use->array.empty() ? "TOUCH" : "USE", entry, address,
                        use->line);
  return text;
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
                     expect_on_host(region, entry), text, entry,
                     print_host_statements(region, dialect, inner, entry, memory, kernels));
}

std::string print_return_to_host(const Region& region, const std::string& entry) {
  std::vector<std::string> pointers;
  for (const auto& [id, transfer] : region.transfers) {
    const Symbol& symbol = region[id];
    if (symbol.sharing == Sharing::None) continue;
    add_once(pointers,
             symbol.through.empty()
                 ? symbol.address
                 : fmt::format("{} ? {} : 0", fmt::join(symbol.through, " && "), symbol.address));
  }
  if (pointers.empty()) pointers.emplace_back("0");
  return fmt::format("STENCIL_RETURN_TO_HOST(&{}, {});\n", entry, fmt::join(pointers, ", "));
}

}  // namespace stencilcc::emitters::cuda
