#include "emitters/gpu/scans.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>
#include <utility>

#include "emitters/common/statements.h"
#include "ir/walk.h"

namespace stencilcc::emitters::gpu {
using namespace ir;
namespace {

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

}  // namespace

std::string print_scans(const Region& region, const Dialect& dialect, const Names& names,
                        const std::map<SymbolId, std::string>& spans) {
  std::string text;
  std::set<SymbolId> all_inputs;
  for (const auto& [id, transfer] : region.transfers) {
    if (transfer.scan.empty()) continue;
    std::set<std::string> inputs;
    for (const SymbolId input : uses(transfer.scan).read) {
      if (!region[input].is_field()) continue;
      all_inputs.insert(region.owner(input));
      inputs.insert(region[input].address);
    }
    if (inputs.empty()) inputs.insert("0");
    Names inner = names;
    text += fmt::format("// Find how much of {} is used.\n", region[id].name);
    text += fmt::format("if (STENCIL_STARTS_SCAN(&entry, &{}, {})) {{\n{}}}\n", spans.at(id),
                        fmt::join(inputs, ", "),
                        ScanPrinter(region, dialect, inner, spans.at(id)).block(transfer.scan));
  }
  std::set<std::string> stored;
  for (const SymbolId id : assigned(region.body))
    if (region.transfers.contains(region.owner(id))) stored.insert(spans.at(region.owner(id)));
  for (const SymbolId input : all_inputs)
    if (spans.contains(input) && !stored.empty())
      text += fmt::format("stencil_apart_from(&entry, {}, {});\n", spans.at(input),
                          fmt::join(stored, ", "));
  return text;
}

}  // namespace stencilcc::emitters::gpu
