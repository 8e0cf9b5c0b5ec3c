#include "emitters/gridtools/host.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "emitters/common/nest_summary.h"
#include "emitters/common/statements.h"
#include "ir/analysis/extents.h"
#include "ir/gridtools/stages.h"
#include "ir/path.h"
#include "ir/walk.h"

namespace stencilcc::emitters::gridtools {
using namespace ir;
namespace {

class HostPrinter : public StatementPrinter {
 public:
  HostPrinter(const Region& region, const Dialect& dialect, Names& names,
              const std::map<SymbolId, std::string>& spaces, Computations& computations)
      : StatementPrinter(region, dialect, names), spaces_(&spaces), computations_(&computations) {}

 private:
  std::string statement(const Stmt& stmt) override {
    if (stmt.as<Computation>()) return call(stmt);
    if (const auto* declare = stmt.as<Declare>(); declare && spaces_->contains(declare->symbol)) {
      const Type& type = (*region_)[declare->symbol].type;
      return fmt::format("{}* {} = {};\n", print_.type(type),
                         names_->declare(*region_, declare->symbol),
                         print_.pointer_to(type, spaces_->at(declare->symbol)));
    }
    const auto* loop = stmt.as<Loop>();
    return (loop && is_driver(*loop) ? comment(nest_summary(*region_, stmt)) : "") +
           StatementPrinter::statement(stmt);
  }

  // Of the field's first number.
  [[nodiscard]] std::string address(SymbolId id) const {
    const Symbol& field = (*region_)[id];
    if (field.role != Role::External) return names_->of(*region_, id);
    if (field.path.empty())
      return field.nested && field.axes.size() > 1
                 ? fmt::format("({}*){}", print_.type(field.type), field.address)
                 : field.address;
    std::string member;
    for (const Step& step : field.path) member += "[0]" + step.member;
    return fmt::format("&({}){}", field.address, member);
  }

  std::string call(const Stmt& stmt) {
    const Launcher launcher = computations_->add(*region_, stmt);
    std::vector<std::string> arguments;
    for (const Parameter& parameter : launcher.parameters) {
      const Expr& argument = parameter.argument;
      if (parameter.is_memory)
        arguments.push_back(address(argument->symbol));
      else
        arguments.push_back(print_argument(parameter, print_));
    }
    return fmt::format("{}({});\n", launcher.function, fmt::join(arguments, ", "));
  }

  const std::map<SymbolId, std::string>* spaces_;
  Computations* computations_;
};

// The fields that ordinary statements read or store to.
void add_host_fields(const Region& region, const Block& block, std::set<SymbolId>& fields) {
  for (const Stmt& stmt : block) {
    if (stmt.as<Computation>()) continue;
    for (const Expr* expr : expressions(stmt))
      visit(*expr, [&](const Expr& node) {
        if (node->op == Op::Read && !node->operands.empty())
          fields.insert(region.owner(node->symbol));
      });
    for (const Block* inner : blocks(stmt)) add_host_fields(region, *inner, fields);
  }
}

// Has the run-time header test where the user's memory behind these fields is.
std::string print_reach(const char* macro, const Region& region, const std::set<SymbolId>& fields) {
  std::set<SymbolId> all;
  for (const SymbolId id : fields) all.merge(swap_group(region, region[id].alias_of.value_or(id)));
  std::vector<std::string> pointers;
  for (const SymbolId id : all) {
    const Symbol& field = region[id];
    if (field.role != Role::External || table_axes(field) > 0) continue;
    const std::string& pointer = field.address;
    if (std::ranges::count(pointers, pointer) == 0) pointers.push_back(pointer);
  }
  return pointers.empty() ? "" : fmt::format("{}(&entry, {});\n", macro, fmt::join(pointers, ", "));
}

}  // namespace

Body print_host_code(Function& function, const Dialect& dialect, Computations& computations) {
  const Region& region = function.kernel->region;
  Names& names = function.names;
  const ExpressionPrinter print(region, dialect, names);
  std::set<SymbolId> host_fields;
  add_host_fields(region, region.body, host_fields);
  for (const KernelParameter& parameter : function.kernel->parameters)
    if (parameter.passing == Passing::Address && parameter.source.is_pointee())
      host_fields.insert(parameter.symbols[0]);
  std::string text = print_reach("STENCIL_FOR_STAGES", region, fields_of_stages(region));
  std::map<SymbolId, std::string> spaces;
  for (const SymbolId id : declared(region.body)) {
    const Symbol& symbol = region[id];
    if (symbol.storage != Storage::Heap) continue;
    spaces[id] = names.fresh(symbol.name + "_space");
    text += fmt::format("void* const {} = STENCIL_RESERVE({}, {});\n", spaces[id],
                        print.length(*symbol.size), print.type(symbol.type));
  }
  return {
      .before_guard = print_reach("STENCIL_FOR_HOST", region, host_fields),
      .after_guard = text,

      .statements = "STENCIL_LEND_MODE();\n" +
                    HostPrinter(region, dialect, names, spaces, computations).block(region.body)};
}

}  // namespace stencilcc::emitters::gridtools
