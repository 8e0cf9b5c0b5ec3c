#include "emitters/gpu/host_statements.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "emitters/common/nest_summary.h"
#include "emitters/common/statements.h"
#include "emitters/common/types.h"
#include "ir/kept_call.h"
#include "ir/walk.h"

namespace stencilcc::emitters::gpu {
using namespace ir;
namespace {

class HostPrinter : public StatementPrinter {
 public:
  HostPrinter(const Region& region, const Dialect& dialect, Names& names, std::string entry,
              const std::map<SymbolId, std::string>& memory, Kernels& kernels)
      : StatementPrinter(region, dialect, names),
        dialect_(&dialect),
        entry_("&" + std::move(entry)),
        memory_(&memory),
        kernels_(&kernels) {}

  std::string text() {
    std::string result;
    for (const auto& [id, transfer] : region_->transfers)
      result += pointer(id, (*region_)[id].name + "_device");
    Block body = region_->body;
    add_fetches(body);
    return result + block(body);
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
    const Type type = on_host(symbol.type, *dialect_);
    std::string address = memory_->at(id);
    if (!symbol.path.empty()) {
      std::string member;
      for (const Step& step : symbol.path) member += "[0]" + step.member;
      address = fmt::format("STENCIL_MEMBER({}, {}, {})", address, symbol.address, member);
    }
    const std::string name = names_->fresh(wish);
    names_->bind(id, symbol.is_field() ? name : "*" + name);
    return fmt::format("{}* {} = {};\n", print_.type(type), name, print_.pointer_to(type, address));
  }

  // What the host's own expressions read on the device is copied from there.
  void add_fetches(Block& block) const {
    const auto text = [](const std::string& code) {
      return Expr({.op = Op::Constant, .text = code});
    };
    const std::function<Expr(const Expr&)> fetch = [&](const Expr& whole) {
      // A slice is an address, and stays that of the device's element.
      if (is_slice(whole)) return whole;
      std::vector<Expr> operands;
      for (const Expr& operand : whole->operands) operands.push_back(fetch(operand));
      Expr node = whole.with(std::move(operands));
      if (node->op != Op::Read ||
          (*region_)[region_->owner(node->symbol)].storage != Storage::Device)
        return node;
      const std::string type = print_.type(on_host(node->type, *dialect_));
      return call("STENCIL_FETCH", node->type, {text(entry_), text(type), node});
    };
    for (Stmt& stmt : block) {
      if (stmt.as<Launch>()) continue;
      for (Expr* expr : expressions(stmt)) *expr = fetch(*expr);
      for (Block* inner : blocks(stmt)) add_fetches(*inner);
    }
  }

  std::string launch(const Stmt& stmt) {
    const Launcher launcher = kernels_->add(*region_, stmt);
    std::vector<std::string> arguments = {entry_};
    for (const Parameter& parameter : launcher.parameters) {
      const std::string text = print_.value(parameter.argument);
      if (parameter.argument->type.kind == Kind::Pointer)
        arguments.push_back(text + " != 0");
      else
        arguments.push_back(parameter.is_memory && text.starts_with('*') ? text.substr(1) : text);
    }
    return fmt::format("{}({});\n", launcher.function, fmt::join(arguments, ", "));
  }

  const Dialect* dialect_;
  std::string entry_;
  const std::map<SymbolId, std::string>* memory_;
  Kernels* kernels_;
};

}  // namespace

std::string print_host_statements(const Region& region, const Dialect& dialect, Names& names,
                                  const std::string& entry,
                                  const std::map<SymbolId, std::string>& memory, Kernels& kernels) {
  return HostPrinter(region, dialect, names, entry, memory, kernels).text();
}

}  // namespace stencilcc::emitters::gpu
