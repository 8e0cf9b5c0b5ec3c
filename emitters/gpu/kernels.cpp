#include "emitters/gpu/kernels.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "emitters/common/nest_summary.h"
#include "emitters/common/statements.h"
#include "emitters/common/unit.h"
#include "ir/calls.h"
#include "ir/polynomial.h"
#include "ir/walk.h"

namespace stencilcc::emitters::gpu {
using namespace ir;
namespace {

class KernelPrinter : public StatementPrinter {
 public:
  KernelPrinter(const Outline& kernel, const Dialect& dialect, Names& names, std::string grid,
                std::set<SymbolId> covered)
      : StatementPrinter(kernel.region, dialect, names),
        slabs_(&kernel.slabs),
        grid_(std::move(grid)),
        covered_(std::move(covered)) {}

 private:
  std::string statement(const Stmt& stmt) override {
    if (stmt.as<Barrier>()) return "__syncthreads();\n";
    if (const auto* swap = stmt.as<Swap>())
      return fmt::format("stencilcc::swap({}, {});\n", names_->of(*region_, swap->a),
                         names_->of(*region_, swap->b));
    const auto* declare = stmt.as<Declare>();
    const Storage storage = declare ? (*region_)[declare->symbol].storage : Storage::Unplaced;
    if (storage != Storage::Shared && storage != Storage::PerThread)
      return StatementPrinter::statement(stmt);
    const Symbol& array = (*region_)[declare->symbol];
    std::string name = names_->declare(*region_, declare->symbol);
    if (storage == Storage::PerThread)
      return fmt::format("auto {} = {}.own();\n", name, slabs_->at(declare->symbol));
    for (const Axis& axis : array.axes) name += "[" + print_.value(*axis.extent) + "]";
    return fmt::format("__shared__ {} {};\n", print_.type(array.type), name);
  }

  std::string header(const Loop& loop) override {
    if (loop.schedule.spread == GpuMapping::None) {
      const bool is_sweep = !slabs_->empty() && !constant_difference(loop.bound, loop.first);
      return (is_sweep ? "STENCIL_ROLLED " : "") + StatementPrinter::header(loop);
    }
    static const std::map<GpuMapping, std::string> workers = {{GpuMapping::Grid, "{}"},
                                                              {GpuMapping::Blocks, "block_{}"},
                                                              {GpuMapping::Threads, "thread_{}"},
                                                              {GpuMapping::Warps, "warp"},
                                                              {GpuMapping::Lanes, "lane"}};
    const std::string worker =
        grid_ + "." +
        fmt::format(fmt::runtime(workers.at(loop.schedule.spread)), "xyz"[loop.schedule.axis]);
    const std::int64_t step = *constant_value(loop.step);
    const Expr end = step > 0 ? loop.bound : safe_expr(Polynomial(loop.bound) - 1);
    const std::string arguments =
        fmt::format("{}, {}{}", print_.value(loop.first), print_.value(end),
                    step == 1 ? "" : ", " + print_.value(loop.step));
    return fmt::format(
        fmt::runtime(covered_.contains(loop.counter) ? "if ({0} {1}; {2}().takes({1}, {3}))"
                                                     : "for (const {0} {1} : {2}().share({3}))"),
        print_.type((*region_)[loop.counter].type), names_->declare(*region_, loop.counter), worker,
        arguments);
  }

  const std::map<SymbolId, std::string>* slabs_;
  std::string grid_;
  std::set<SymbolId> covered_;
};

std::vector<SymbolId> counters_of(const Stmt& stmt) {
  std::vector<SymbolId> counters;
  visit(stmt, [&](const Stmt& inner) {
    if (const auto* loop = inner.as<Loop>()) counters.push_back(loop->counter);
  });
  return counters;
}

// The text of one launch's kernel, given its name.
class Printer {
 public:
  Printer(const Region& region, const Stmt& stmt, const Dialect& device,
          const std::set<SymbolId>& covered)
      : names_(device),
        outline_(outline(region, stmt, names_)),
        grid_(names_.fresh("grid")),
        print_(outline_.region, device, names_) {
    const std::vector<SymbolId> before = counters_of(stmt);
    const std::vector<SymbolId> after = counters_of(outline_.region.body[0]);
    std::set<SymbolId> own;
    for (std::size_t n = 0; n < before.size(); ++n)
      if (covered.contains(before[n])) own.insert(after[n]);
    body_ = KernelPrinter(outline_, device, names_, grid_, own).block(launch().body);
    outline_.add_needs(launch().body, needs_);
  }

  [[nodiscard]] std::string result() const { return outline_.result(outline_.region.body[0]); }
  [[nodiscard]] std::vector<Parameter> parameters() const { return outline_.in_order(needs_); }

  [[nodiscard]] std::string definition(const std::string& name) const {
    std::vector<std::string> list = {"stencilcc::grid " + grid_};
    for (const Parameter& parameter : parameters())
      list.push_back(fmt::format("{}{}{}{} {}",
                                 parameter.is_memory && !parameter.is_stored ? "const " : "",
                                 print_.type(parameter.type), parameter.is_memory ? "*" : "",
                                 parameter.is_restrict ? " __restrict__" : "", parameter.name));
    for (const SymbolId id : slabs_of(outline_.region, outline_.region.body[0]))
      list.push_back(fmt::format("stencilcc::slab<{}> {}", print_.type(outline_.region[id].type),
                                 outline_.slabs.at(id)));
    const auto& [x, y, z] = launch().block;
    return fmt::format("\n{}static __global__ void __launch_bounds__({}) {}({}) {{\n{}{}}}\n",
                       comment(nest_summary(outline_.region, outline_.region.body[0])), x * y * z,
                       name, fmt::join(list, ", "), print_constants(print_, needs_), body_);
  }

 private:
  [[nodiscard]] const Launch& launch() const { return *outline_.region.body[0].as<Launch>(); }

  Names names_;
  Outline outline_;
  std::string grid_;  // The parameter's name.
  ExpressionPrinter print_;
  std::string body_;
  Needs needs_;
};

}  // namespace

std::vector<SymbolId> slabs_of(const Region& region, const Stmt& launch) {
  std::vector<SymbolId> slabs;
  visit(launch, [&](const Stmt& stmt) {
    const auto* declare = stmt.as<Declare>();
    if (declare && region[declare->symbol].storage == Storage::PerThread)
      slabs.push_back(declare->symbol);
  });
  return slabs;
}

Kernels::Kernels(const Dialect& dialect, std::string unit)
    : dialect_(&dialect), unit_(std::move(unit)), functions_(dialect) {}

Launcher Kernels::add(const Region& region, const Stmt& launch, const std::set<SymbolId>& covered) {
  const Printer printer(region, launch, *dialect_, covered);
  const std::string hint = in_ascii(region.kernel + "_" + printer.result() + "_kernel");
  const auto [entry, is_new] = names_.try_emplace(printer.definition(hint));
  if (is_new) {
    entry->second = functions_.fresh(hint);
    definitions_ += printer.definition(entry->second);
  }
  return {unit_ + "::" + entry->second, printer.parameters()};
}

std::string Kernels::definitions() const {
  return fmt::format("\nnamespace {0} {{\n{1}\n}}  // namespace {0}\n", unit_, definitions_);
}

}  // namespace stencilcc::emitters::gpu
