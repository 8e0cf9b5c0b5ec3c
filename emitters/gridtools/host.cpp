#include "emitters/gridtools/host.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "emitters/common/entry_checks.h"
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
    if (field.path.empty()) return field.address;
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
        arguments.push_back(print_.value(argument) +
                            (argument->type.kind == Kind::Pointer ? " != 0" : ""));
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
std::string print_reach(const char* macro, const Region& region, const std::set<SymbolId>& fields,
                        const std::string& entry) {
  std::set<SymbolId> all;
  for (const SymbolId id : fields) all.merge(swap_group(region, region[id].alias_of.value_or(id)));
  std::vector<std::string> pointers;
  for (const SymbolId id : all) {
    const Symbol& field = region[id];
    if (field.role != Role::External || table_axes(field) > 0) continue;
    const std::string pointer =
        field.through.empty() || field.through == std::vector{field.address}
            ? field.address
            : fmt::format("{} ? {} : 0", fmt::join(field.through, " && "), field.address);
    if (std::ranges::count(pointers, pointer) == 0) pointers.push_back(pointer);
  }
  return pointers.empty() ? ""
                          : fmt::format("{}(&{}, {});\n", macro, entry, fmt::join(pointers, ", "));
}

}  // namespace

std::string print_host_code(const Region& region, const Dialect& dialect, Names names,
                            const std::string& entry, Computations& computations) {
  const ExpressionPrinter print(region, dialect, names);
  std::set<SymbolId> host_fields;
  add_host_fields(region, region.body, host_fields);
  for (const SymbolId id : region.ids())
    if (region[id].spelling.starts_with('*') && !region[id].is_field() &&
        !region[id].address.empty())
      host_fields.insert(id);
  std::string text = print_reach("STENCIL_FOR_HOST", region, host_fields, entry);
  if (region.shallow)
    text += fmt::format("stencil_original_if(&{}, {});\n", entry, print.condition(*region.shallow));
  text += print_entry_checks(region, print, names, entry).text;
  text += print_reach("STENCIL_FOR_STAGES", region, fields_of_stages(region), entry);
  std::map<SymbolId, std::string> spaces;
  for (const SymbolId id : declared(region.body)) {
    const Symbol& symbol = region[id];
    if (symbol.storage != Storage::Heap) continue;
    spaces[id] = names.fresh(symbol.name + "_space");
    text += fmt::format("void* const {} = STENCIL_RESERVE(&{}, {}, sizeof({}));\n", spaces[id],
                        entry, print.assigned(*symbol.size), print.type(symbol.type));
  }
  // The tuned code may hide what only the checks and the original refer to.
  Names inner(dialect);
  inner.inherit(names);
  inner.reserve(region);
  for (const SymbolId id : fields_of_stages(region)) inner.reserve(region[id].address);
  return fmt::format("{0}if (STENCIL_READY(&{1})) {{\n{2}STENCIL_LEAVE(&{1});\n}}", text, entry,
                     HostPrinter(region, dialect, inner, spaces, computations).block(region.body));
}

std::string print_before_original(const Region& region, const std::string& entry) {
  return print_reach("STENCIL_FOR_HOST", region, fields_of_stages(region), entry);
}

}  // namespace stencilcc::emitters::gridtools
