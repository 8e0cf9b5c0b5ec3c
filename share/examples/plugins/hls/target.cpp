// A target: C++ for FPGA high-level synthesis, with the pragmas of Vitis HLS.
//
// Each region becomes a top function. Its kernel function, on the host, makes the entry checks,
// obtains the work arrays and calls it. Ports cannot be exchanged, so a loop that swaps arrays
// stays on the host, and the nests in it become top functions.
#include <algorithm>

#include "top.h"

namespace hls {
using namespace stencilcc::emitters;
using namespace stencilcc::ir;
namespace {

// The cause and the way out, or nothing.
std::string obstacle(const Region& region, const Expr& node) {
  if (node->type.kind == Kind::Complex)
    return "it has complex numbers; write them out as real ones";
  if (node->type.kind == Kind::Floating && node->type.bits > 64)
    return "it has a 'long double'; use 'double'";
  if (node->op == Op::Read && !region[node->symbol].path.empty())
    return "'" + region[node->symbol].name +
           "' is in an array of structs or of pointers; keep it in a plain array";
  if (node->op == Op::Call && !device_function(node))
    return "it calls '" + node->text + "'; write out its formula";
  if (is_inexact_call(node) && !region.vector_math)
    return "its '" + node->text +
           "' may differ in the last bits; the clause 'vector_math' allows that";
  return "";
}

[[noreturn]] void refuse(const Region& region, Location location, const std::string& cause) {
  throw InputError(location, "'" + region.kernel + "' cannot move to an FPGA: " + cause);
}

void check_support(const Region& region) {
  visit(region.body, [&](const Stmt& stmt) {
    if (stmt.as<Loop>() && stmt.as<Loop>()->schedule != Schedule())
      refuse(region, stmt.location, "this loop has a schedule for a CPU; use the pipeline 'hls'");
    for (const Expr* expr : expressions(stmt))
      visit(*expr, [&](const Expr& node) {
        if (const std::string cause = obstacle(region, node); !cause.empty())
          refuse(region, stmt.location, cause);
      });
  });
}

bool needs_host(const Region& region, std::span<const Stmt> stmts) {
  return !swapped(stmts).empty() || std::ranges::any_of(declared(stmts), [&](SymbolId id) {
    return region[id].alias_of.has_value();
  });
}

// Appends a Launch of the statements. Their large arrays come from the host, and their buffers are
// declared once, as clearing them takes time.
void add_launch(const Region& region, Block stmts, Block& host) {
  const Location location = stmts[0].location;
  Launch launch;
  outermost_first(stmts, nullptr, [&](Block& block, const Scope&) {
    std::erase_if(block, [&](const Stmt& stmt) {
      if (!stmt.as<Declare>()) return false;
      const Symbol& symbol = region[stmt.as<Declare>()->symbol];
      if (symbol.storage == Storage::Heap) host.push_back(stmt);
      if (is_buffer(symbol)) launch.body.push_back(stmt);
      return symbol.storage == Storage::Heap || is_buffer(symbol);
    });
  });
  launch.body.insert(launch.body.end(), stmts.begin(), stmts.end());
  host.push_back({std::move(launch), location});
}

// Returns how many launches it forms.
int form_launches(const Region& region, Block& block) {
  int count = 0;
  Block host;
  Block nests;
  const auto flush = [&] {
    if (nests.empty()) return;
    add_launch(region, std::move(nests), host);
    nests.clear();
    ++count;
  };
  const bool moves_whole = !needs_host(region, block) && has_loop(block);
  for (Stmt& stmt : block) {
    if (moves_whole || (!needs_host(region, {&stmt, 1}) && has_loop({&stmt, 1}))) {
      nests.push_back(std::move(stmt));
      continue;
    }
    flush();
    for (Block* inner : blocks(stmt)) count += form_launches(region, *inner);
    host.push_back(std::move(stmt));
  }
  flush();
  block = std::move(host);
  return count;
}

class HostPrinter : public StatementPrinter {
 public:
  HostPrinter(const Region& region, const Dialect& dialect, Names& names, const WorkSpace& work,
              TopFunctions& tops)
      : StatementPrinter(region, dialect, names), work_(&work), tops_(&tops) {}

 private:
  std::string statement(const Stmt& stmt) override {
    if (const auto* declare = stmt.as<Declare>();
        declare && work_->spaces.contains(declare->symbol)) {
      const Type& type = (*region_)[declare->symbol].type;
      return print_.type(type) + "* " + names_->declare(*region_, declare->symbol) + " = " +
             print_.pointer_to(type, "stencil_part(" + work_->spaces.at(declare->symbol) + ")") +
             ";\n";
    }
    if (!stmt.as<Launch>()) return StatementPrinter::statement(stmt);
    const auto [function, parameters] = tops_->add(*region_, stmt);
    std::vector<std::string> arguments;
    for (const Parameter& parameter : parameters) arguments.push_back(argument(parameter));
    return function + "(" + listed(arguments) + ");\n";
  }

  [[nodiscard]] std::string argument(const Parameter& parameter) const {
    if (!parameter.is_memory) return print_.value(parameter.argument);
    const Symbol& symbol = (*region_)[parameter.argument->symbol];
    const std::string& name = names_->of(*region_, parameter.argument->symbol);
    const std::string address = symbol.role == Role::External && !symbol.address.empty()
                                    ? symbol.address
                                    : (symbol.is_field() ? "" : "&") + name;
    return symbol.nested && symbol.axes.size() > 1
               ? "(" + print_.type(parameter.type) + "*)" + address
               : address;
  }

  const WorkSpace* work_;
  TopFunctions* tops_;
};

Body print_host_code(Function& function, const Dialect& dialect, TopFunctions& tops) {
  Region region = function.kernel->region;
  check_support(region);
  Names& names = function.names;
  const WorkSpace work = print_work_space(region, ExpressionPrinter(region, dialect, names), names);
  if (form_launches(region, region.body) == 0 && has_loop(region.body))
    refuse(region, region.location, "its innermost loops swap arrays; swap them between the nests");
  return {.after_guard = work.text,
          .statements = HostPrinter(region, dialect, names, work, tops).block(region.body)};
}

Code emit(Input& input) {
  TopFunctions tops(input.dialect);
  Code code;
  for (Function& function : input.functions)
    code.bodies.push_back(print_host_code(function, input.dialect, tops));
  code.definitions = tops.definitions();
  return code;
}

const bool pipeline_added = stencilcc::passes::add_pipeline({"hls", R"(
version: 1
gtir:
  - UnrollOffsets
  - FoldConstants
  - PruneDeadStores
  - SplitIntervals
  - ShareValues
  - RecomputeTemporaries
  - ShrinkTemporaries
oir:
  - repeat: [MapInterchange]
  - ShareValues
  - choices
  - SeparatePorts
  - SlidingWindows
)"});

const bool target_added = add_target({
    .name = "hls",
    .summary = "C++ for FPGA high-level synthesis with Vitis HLS",
    .header = "stencil/runtime.h",
    .cflags = {"-ffp-contract=off", "-Wno-unknown-pragmas"},
    .emit = emit,
    .writes_cplusplus = true,
});

}  // namespace
}  // namespace hls
