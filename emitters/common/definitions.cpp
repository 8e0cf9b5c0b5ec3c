#include "emitters/common/definitions.h"

#include <algorithm>

#include "ir/custom_schedules.h"
#include "ir/walk.h"

namespace stencilcc::emitters {
using namespace ir;

std::string library_declarations(const std::vector<Site>& sites) {
  std::set<std::string> all;
  for (const Site& site : sites)
    for (const Instance& instance : site.instances)
      for (const auto& [name, kernel] : instance.region.library_kernels)
        all.insert(kernel.declaration);
  std::string text = all.empty() ? "" : "#include <stencil/catalog.h>\n";
  for (const std::string& declaration : all) text += declaration + "\n";
  return text;
}

std::string definitions_for(const std::vector<Site>& sites) {
  std::vector<std::string> all;
  const auto add = [&](const auto& kinds, const std::string& name) {
    if (name.empty()) return;
    const std::string& code = kinds.entries().at(name).definitions;
    if (!code.empty() && std::ranges::count(all, code) == 0) all.push_back(code);
  };
  for (const Site& site : sites)
    for (const Instance& instance : site.instances)
      visit(instance.region.body, [&](const Stmt& stmt) {
        if (const auto* loop = stmt.as<Loop>()) add(schedule_kinds(), loop->schedule.kind);
        if (const auto* declare = stmt.as<Declare>())
          add(storage_kinds(), instance.region[declare->symbol].storage_kind);
      });
  std::string text = library_declarations(sites);
  for (const std::string& code : all) text += code + "\n";
  return text;
}

}  // namespace stencilcc::emitters
