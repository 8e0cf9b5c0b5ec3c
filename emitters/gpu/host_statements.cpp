#include "emitters/gpu/host_statements.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "emitters/common/nest_summary.h"
#include "emitters/common/statements.h"
#include "ir/calls.h"
#include "ir/path.h"
#include "ir/walk.h"

namespace stencilcc::emitters::gpu {
using namespace ir;
namespace {

class HostPrinter : public StatementPrinter {
 public:
  HostPrinter(const Region& region, const Dialect& dialect, Names& names,
              const std::map<SymbolId, std::string>& memory, Kernels& kernels)
      : StatementPrinter(region, dialect, names),

        memory_(&memory),
        kernels_(&kernels) {}

  std::string text() {
    std::string result;
    for (const auto& [id, transfer] : region_->transfers)
      result += pointer(id, (*region_)[id].name + "_device");
    return result + block(region_->body);
  }

 private:
  std::string statement(const Stmt& stmt) override {
    if (stmt.as<Launch>()) return launch(stmt);
    if (const auto* declare = stmt.as<Declare>();
        declare && (*region_)[declare->symbol].storage == Storage::Device)
      return pointer(declare->symbol, (*region_)[declare->symbol].name);
    std::string text;
    if (const auto* loop = stmt.as<Loop>(); loop && is_driver(*loop))
      text = comment(nest_summary(*region_, stmt));
    if (const auto* swap = stmt.as<Swap>(); swap && (*region_)[swap->a].role == Role::External)
      text = fmt::format("stencil_swap({}, {});\n", (*region_)[swap->a].spelling,
                         (*region_)[swap->b].spelling);
    return text + StatementPrinter::statement(stmt);
  }

  std::string pointer(SymbolId id, const std::string& wish) {
    const Symbol& symbol = (*region_)[id];
    const Type& type = symbol.type;
    std::string address = memory_->at(id);
    if (const std::int64_t offset = member_offset(symbol); offset != 0)
      address = fmt::format("static_cast<void*>(static_cast<char*>({}) + {})", address, offset);
    const std::string name = names_->fresh(wish);
    names_->bind(id, symbol.is_field() ? name : "*" + name);
    return fmt::format("{}* {} = {};\n", print_.type(type), name, print_.pointer_to(type, address));
  }

  std::string launch(const Stmt& stmt) {
    const Launcher launcher = kernels_->add(*region_, stmt);
    std::vector<std::string> arguments = {"&entry"};
    for (const Parameter& parameter : launcher.parameters)
      arguments.push_back(print_argument(parameter, print_));
    return fmt::format("{}({});\n", launcher.function, fmt::join(arguments, ", "));
  }

  const std::map<SymbolId, std::string>* memory_;
  Kernels* kernels_;
};

}  // namespace

std::string print_host_statements(const Region& region, const Dialect& dialect, Names& names,

                                  const std::map<SymbolId, std::string>& memory, Kernels& kernels) {
  return HostPrinter(region, dialect, names, memory, kernels).text();
}

}  // namespace stencilcc::emitters::gpu
