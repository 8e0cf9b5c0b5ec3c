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
  KernelPrinter(const Outline& kernel, const Dialect& dialect, Names& names)
      : StatementPrinter(kernel.region, dialect, names), slabs_(&kernel.slabs) {}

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
    if (loop.schedule.spread == GpuMapping::None) return StatementPrinter::header(loop);
    static const std::map<GpuMapping, std::string> ranges = {{GpuMapping::Grid, "grid_"},
                                                             {GpuMapping::Blocks, "blocks_"},
                                                             {GpuMapping::Threads, "threads_"},
                                                             {GpuMapping::Warps, "warps"},
                                                             {GpuMapping::Lanes, "lanes"}};
    std::string range = ranges.at(loop.schedule.spread);
    if (range.ends_with('_')) range += "xyz"[loop.schedule.axis];
    const std::int64_t step = *constant_value(loop.step);
    const Expr end = step > 0 ? loop.bound : safe_expr(Polynomial(loop.bound) - 1);
    const std::string arguments =
        fmt::format("{}, {}{}", print_.value(loop.first), print_.value(end),
                    step == 1 ? "" : ", " + print_.value(loop.step));
    return fmt::format("for (const {} {} : stencilcc::{}({}))",
                       print_.type((*region_)[loop.counter].type),
                       names_->declare(*region_, loop.counter), range, arguments);
  }

  const std::map<SymbolId, std::string>* slabs_;
};

// The texts of one launch, given the name of its launching function.
class Printer {
 public:
  Printer(const Region& region, const Stmt& launch, const Dialect& device)
      : names_(device),
        outline_(outline(region, launch, names_)),

        print_(outline_.region, device, names_),
        body_(KernelPrinter(outline_, device, names_).block(this->launch().body)) {
    outline_.add_needs(this->launch().body, of_kernel_);
    of_launcher_.parameters = of_kernel_.parameters;
    outline_.add_needs(this->launch().after, of_launcher_);
    for (const Expr& count : this->launch().counts) outline_.add_needs(count, of_launcher_);
    for (const auto& [id, name] : outline_.slabs)
      outline_.add_needs(*outline_.region[id].size, of_launcher_);
  }

  [[nodiscard]] std::string result() const { return outline_.result(outline_.region.body[0]); }

  [[nodiscard]] std::string definitions(const std::string& name) const {
    return "\n" + comment(nest_summary(outline_.region, outline_.region.body[0])) + kernel(name) +
           "\n" + launcher(name);
  }

  [[nodiscard]] Launcher call(const std::string& name) const {
    return {name, outline_.in_order(of_launcher_)};
  }

 private:
  [[nodiscard]] const Launch& launch() const { return *outline_.region.body[0].as<Launch>(); }

  // The host's complex numbers are of another type.
  static std::string launcher_type(const Parameter& parameter, const std::string& type) {
    if (!parameter.is_memory) return type;
    return (parameter.is_stored ? "" : "const ") +
           (parameter.type.kind == Kind::Complex ? "void" : type) + "*";
  }

  [[nodiscard]] std::string kernel(const std::string& name) const {
    std::vector<std::string> list;
    for (const Parameter& parameter : outline_.in_order(of_kernel_))
      list.push_back(fmt::format("{}{}{}{} {}",
                                 parameter.is_memory && !parameter.is_stored ? "const " : "",
                                 print_.type(parameter.type), parameter.is_memory ? "*" : "",
                                 parameter.is_restrict ? " __restrict__" : "", parameter.name));
    for (const auto& [id, slab] : outline_.slabs)
      list.push_back(
          fmt::format("stencilcc::slab<{}> {}", print_.type(outline_.region[id].type), slab));
    const auto& [x, y, z] = launch().block;
    return fmt::format("static __global__ void __launch_bounds__({}) {}_kernel({}) {{\n{}{}}}\n",
                       x * y * z, name, fmt::join(list, ", "), print_constants(print_, of_kernel_),
                       body_);
  }

  [[nodiscard]] std::string grid() const {
    if (launch().counts.empty()) return "stencilcc::one_thread()";
    std::string unit = "thread";
    visit(launch().body, [&](const Stmt& stmt) {
      const GpuMapping spread =
          stmt.as<Loop>() ? stmt.as<Loop>()->schedule.spread : GpuMapping::None;
      if (spread == GpuMapping::Blocks || spread == GpuMapping::Warps)
        unit = spread == GpuMapping::Blocks ? "block" : "warp";
    });
    std::vector<int> block(launch().block.begin(), launch().block.end());
    while (block.size() > 1 && block.back() == 1) block.pop_back();
    std::vector<std::string> counts;
    for (const Expr& count : launch().counts) counts.push_back(print_.assigned(count));
    return fmt::format("stencilcc::{}_for_each(dim3({}), {})", unit, fmt::join(block, ", "),
                       fmt::join(counts, ", "));
  }

  [[nodiscard]] std::string launcher(const std::string& name) const {
    std::vector<std::string> list = {"stencil_entry* " + entry_};
    for (const Parameter& parameter : outline_.in_order(of_launcher_))
      list.push_back(launcher_type(parameter, print_.type(parameter.type)) + " " + parameter.name);
    std::vector<std::string> arguments = {entry_, emitters::c_string(name + "_kernel"),
                                          name + "_kernel", grid()};
    for (const Parameter& parameter : outline_.in_order(of_kernel_))
      arguments.push_back(parameter.name);
    for (const auto& [id, slab] : outline_.slabs)
      arguments.push_back(fmt::format("stencilcc::per_thread<{}>({})",
                                      print_.type(outline_.region[id].type),
                                      print_.assigned(*outline_.region[id].size)));
    std::string body = fmt::format("stencilcc::launch({});\n", fmt::join(arguments, ", "));
    for (const Stmt& stmt : launch().after) {
      Node call = *stmt.as<Call>()->call;
      call.operands.insert(call.operands.begin(), Expr({.op = Op::Constant, .text = entry_}));
      body += print_.value(Expr(call)) + ";\n";
    }
    return fmt::format("static void {}({}) {{\n{}{}}}\n", name, fmt::join(list, ", "),
                       print_constants(print_, of_launcher_), body);
  }

  Names names_;
  Outline outline_;
  std::string entry_ = "entry";
  ExpressionPrinter print_;
  std::string body_;
  Needs of_kernel_;
  Needs of_launcher_;
};

}  // namespace

Kernels::Kernels(const Dialect& dialect, std::string unit)
    : dialect_(&dialect), unit_(std::move(unit)), functions_(dialect) {}

Launcher Kernels::add(const Region& region, const Stmt& launch) {
  const Printer printer(region, launch, *dialect_);
  const std::string hint = in_ascii(region.kernel + "_" + printer.result());
  const auto [entry, is_new] = names_.try_emplace(printer.definitions(hint));
  if (is_new) {
    entry->second = functions_.fresh(hint);
    functions_.reserve(entry->second + "_kernel");
    definitions_ += printer.definitions(entry->second);
  }
  return printer.call(unit_ + "::" + entry->second);
}

std::string Kernels::definitions() const {
  return fmt::format("\nnamespace {0} {{\n{1}\n}}  // namespace {0}\n", unit_, definitions_);
}

}  // namespace stencilcc::emitters::gpu
