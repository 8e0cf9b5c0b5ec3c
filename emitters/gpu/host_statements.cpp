#include "emitters/gpu/host_statements.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "emitters/common/nest_summary.h"
#include "emitters/common/statements.h"
#include "emitters/gpu/coverage.h"
#include "emitters/gpu/replay.h"
#include "ir/calls.h"
#include "ir/path.h"
#include "ir/walk.h"

namespace stencilcc::emitters::gpu {
using namespace ir;
namespace {

class HostPrinter : public StatementPrinter {
 public:
  HostPrinter(const Region& region, const Dialect& dialect, Names& names,
              const std::map<SymbolId, std::string>& memory, Kernels& kernels,
              const std::optional<LaunchTimers>& timers, const Additions& additions)
      : StatementPrinter(region, dialect, names),
        memory_(&memory),
        kernels_(&kernels),
        timers_(&timers),
        additions_(&additions),
        covered_(covered_loops(region)) {}

  std::string text() {
    std::string result;
    for (const auto& [id, transfer] : region_->transfers)
      result += pointer(id, (*region_)[id].name + "_device");
    if (additions_->start) result += additions_->start();
    return result + block(region_->body);
  }

 private:
  std::string statement(const Stmt& stmt) override {
    if (auto added = additions_->statement ? additions_->statement(stmt) : std::nullopt)
      return *added;
    if (const auto* kernel = stmt.as<Launch>())
      return *timers_ ? (*timers_)->timed(*kernel, launch(stmt), print_) : launch(stmt);
    if (const auto* declare = stmt.as<Declare>();
        declare && (*region_)[declare->symbol].storage == Storage::Device)
      return pointer(declare->symbol, (*region_)[declare->symbol].name);
    std::string text;
    if (const auto* loop = stmt.as<Loop>(); loop && is_driver(*loop))
      text = comment(nest_summary(*region_, stmt));
    if (!is_replayed_ && !*timers_ && only_launches(stmt)) {
      is_replayed_ = true;
      text += "STENCIL_REPLAYED\n" + StatementPrinter::statement(stmt);
      is_replayed_ = false;
      return text;
    }
    if (const auto* swap = stmt.as<Swap>(); swap && (*region_)[swap->a].role == Role::External)
      text = fmt::format("stencil_swap({}, {});\n", (*region_)[swap->a].spelling,
                         (*region_)[swap->b].spelling);
    return text + StatementPrinter::statement(stmt);
  }

  std::string pointer(SymbolId id, const std::string& wish) {
    const Symbol& symbol = (*region_)[id];
    const Type& type = symbol.type;
    const std::string name = names_->fresh(wish);
    names_->bind(id, symbol.is_field() ? name : "*" + name);
    if (!region_->transfers.contains(id))
      return fmt::format("{}* {} = {};\n", print_.type(type), name,
                         print_.pointer_to(type, memory_->at(id)));
    const std::int64_t offset = member_offset(symbol);
    return fmt::format("{0}* {1} = stencil_on_device<{0}>(&entry, {2}{3});\n", print_.type(type),
                       name, memory_->at(id), offset == 0 ? "" : fmt::format(", {}", offset));
  }

  [[nodiscard]] std::string grid(const Launch& launch) const {
    if (launch.counts.empty()) return "stencilcc::one_thread()";
    static const std::map<GpuMapping, std::string> units = {
        {GpuMapping::Grid, "thread"}, {GpuMapping::Blocks, "block"}, {GpuMapping::Warps, "warp"}};
    std::vector<int> block(launch.block.begin(), launch.block.end());
    while (block.size() > 1 && block.back() == 1) block.pop_back();
    std::vector<std::string> counts;
    counts.reserve(launch.counts.size());
    for (const Expr& count : launch.counts) counts.push_back(print_.assigned(count));
    return fmt::format("stencilcc::{}_for_each({{{}}}, {})", units.at(grid_unit(launch)),
                       fmt::join(block, ", "), fmt::join(counts, ", "));
  }

  std::string launch(const Stmt& stmt) {
    const Launcher kernel = kernels_->add(*region_, stmt, covered_);
    std::vector<std::string> arguments = {kernel.function, grid(*stmt.as<Launch>())};
    for (const Parameter& parameter : kernel.parameters)
      arguments.push_back(print_argument(parameter, print_));
    for (const SymbolId id : slabs_of(*region_, stmt))
      arguments.push_back(
          fmt::format("stencilcc::per_thread({})", print_.length(*(*region_)[id].size)));
    std::string text = fmt::format("STENCIL_LAUNCH({});\n", fmt::join(arguments, ", "));
    for (const Stmt& last : stmt.as<Launch>()->after) {
      Node call = *last.as<Call>()->call;
      call.operands.insert(call.operands.begin(), Expr({.op = Op::Constant, .text = "&entry"}));
      text += print_.value(Expr(call)) + ";\n";
    }
    return text;
  }

  const std::map<SymbolId, std::string>* memory_;
  Kernels* kernels_;
  const std::optional<LaunchTimers>* timers_;
  const Additions* additions_;
  std::set<SymbolId> covered_;
  bool is_replayed_ = false;  // The loop that is being printed.
};

}  // namespace

std::string print_host_statements(const Region& region, const Dialect& dialect, Names& names,
                                  const std::map<SymbolId, std::string>& memory, Kernels& kernels,
                                  const std::optional<LaunchTimers>& timers,
                                  const Additions& additions) {
  return HostPrinter(region, dialect, names, memory, kernels, timers, additions).text();
}

}  // namespace stencilcc::emitters::gpu
