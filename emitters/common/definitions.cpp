#include "emitters/common/definitions.h"

#include <algorithm>

#include "ir/custom_schedules.h"
#include "ir/library.h"
#include "ir/walk.h"

namespace stencilcc::emitters {
using namespace ir;

void Prerequisites::add(const Region& region) {
  const auto add_kind = [&](const auto& kinds, const std::string& name) {
    if (name.empty()) return;
    const std::string& code = kinds.entries().at(name).definitions;
    if (!code.empty() && std::ranges::count(code_, code) == 0) code_.push_back(code);
  };
  for (const auto& [name, kernel] : region.library_kernels)
    declarations_.insert(kernel.declaration);
  visit(region.body, [&](const Stmt& stmt) {
    has_assertions = has_assertions || (stmt.as<Assert>() && !stmt.as<Assert>()->exit);
    if (const auto* loop = stmt.as<Loop>()) add_kind(schedule_kinds(), loop->schedule.kind);
    has_lanes_ = has_lanes_ || (stmt.as<Loop>() && stmt.as<Loop>()->schedule.in_lanes);
    if (const auto* declare = stmt.as<Declare>())
      add_kind(storage_kinds(), region[declare->symbol].storage_kind);
    for (const Expr* expr : expressions(stmt))
      visit(*expr, [&](const Expr& node) {
        if (const auto header = header_for(node)) headers_.insert(*header);
      });
  });
}

std::string Prerequisites::includes() const {
  std::string text;
  for (const std::string& header : headers_) text += "#include <" + header + ">\n";
  return text;
}

std::string Prerequisites::text() const {
  std::string text = declarations_.empty() ? "" : "#include <stencil/catalog.h>\n";
  if (has_lanes_) text += "#include <stencil/lanes.h>\n";
  for (const std::string& declaration : declarations_) text += declaration + "\n";
  for (const std::string& code : code_) text += code + "\n";
  return text;
}

}  // namespace stencilcc::emitters
