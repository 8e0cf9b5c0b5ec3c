#include "cli/messages.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "passes/catalog/catalog.h"

namespace stencilcc::cli {
namespace {

std::pair<int, int> position(const passes::Remark& remark) {
  return {remark.location.line, remark.location.column};
}

}  // namespace

std::string message(std::string_view file, const ir::Location& location, std::string_view severity,
                    std::string_view text) {
  if (location.line == 0) return fmt::format("{}: {}: {}\n", file, severity, text);
  return fmt::format("{}:{}:{}: {}: {}\n", file, location.line, location.column, severity, text);
}

std::string not_translated(const std::string& cause) {
  return "this file is not translated, as " + cause;
}

void Explanation::add(const ir::Region& region, const std::vector<passes::Remark>& remarks) {
  // A kernel's regions, and the instances of each, follow one another.
  if (kernels_.empty() || kernels_.back().name != region.kernel)
    kernels_.push_back({region.kernel, region.location, {}});
  for (auto remark = remarks.begin(); remark != remarks.end(); ++remark) {
    const auto overrules = [&](const passes::Remark& later) {
      return later.applied && later.pass == remark->pass && position(later) == position(*remark);
    };
    if (!remark->applied && std::any_of(std::next(remark), remarks.end(), overrules)) continue;
    passes::Remark& kept = kernels_.back().remarks.emplace_back(*remark);
    if (kept.location.line == 0) kept.location = region.location;
  }
}

std::string Explanation::text(std::string_view file, const std::set<ir::Stage>& stages,
                              bool with_kernels) const {
  std::string result;
  for (Kernel kernel : kernels_) {
    std::erase_if(kernel.remarks, [&](const auto& remark) {
      return !stages.contains(remark.stage) &&
             !(with_kernels && remark.pass == passes::catalog::pass_name);
    });
    std::ranges::stable_sort(kernel.remarks, {}, position);
    result += fmt::format("{}: In kernel '{}':\n", file, kernel.name);
    if (kernel.remarks.empty())
      result +=
          message(file, kernel.location, "remark",
                  stages.empty() ? "no library operation is found, or the pipeline looks for none"
                                 : "no pass has anything to report");
    std::set<std::string> printed;
    for (const passes::Remark& remark : kernel.remarks) {
      const std::string line = message(file, remark.location, "remark",
                                       fmt::format("{} [{}]", remark.text, remark.pass));
      if (printed.insert(line).second) result += line;
    }
  }
  return result;
}

}  // namespace stencilcc::cli
