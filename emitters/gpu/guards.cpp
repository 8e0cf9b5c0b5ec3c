#include "emitters/gpu/guards.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "emitters/common/names.h"

namespace stencilcc::emitters::gpu {
using namespace ir;
namespace {

void add_once(std::vector<std::string>& list, const std::string& item) {
  if (std::ranges::count(list, item) == 0) list.push_back(item);
}

}  // namespace

std::string print_expect_on_host(const Region& region, const std::string& entry) {
  std::vector<std::string> pointers;
  for (const Symbol& symbol : region.symbols) {
    const bool is_on_device = symbol.storage == Storage::Device;
    for (const std::string& pointer : symbol.through)
      if (!is_on_device || symbol.spelling != "*" + pointer) add_once(pointers, pointer);
    // A reference may be to an element of an array.
    if (!is_on_device && !symbol.is_field() && symbol.through.empty() &&
        symbol.sharing == Sharing::Any && symbol.type.kind != Kind::Pointer &&
        !symbol.address.empty())
      add_once(pointers, symbol.address);
  }
  std::erase(pointers, "this");
  if (pointers.empty()) return "";
  return fmt::format("STENCIL_EXPECT_ON_HOST(&{}, {});\n", entry, fmt::join(pointers, ", "));
}

std::string print_host_uses(const Region& region, const std::vector<HostUse>& uses,
                            const Dialect& dialect, const std::string& entry) {
  std::map<std::string, const HostUse*> by_address;
  const auto add = [&](const std::string& address, const HostUse& use) {
    const HostUse*& known = by_address[address];
    if (!known || (use.is_direct && !known->is_direct)) known = &use;
  };
  for (const HostUse& use : uses) {
    if (!use.address.empty()) add(use.address, use);
    for (const auto& [id, transfer] : region.transfers) {
      Names words(dialect);
      words.reserve(region[id].spelling);
      if (region[id].is_field() && (use.array.empty() || words.is_taken(use.array)))
        add(region[id].address, use);
    }
  }
  std::string text;
  for (const auto& [address, use] : by_address)
    text += fmt::format("STENCIL_HOST_MAY_{}(&{}, {}, {});\n",
                        use->is_direct && !use->array.empty() ? "TOUCH" : "USE", entry, address,
                        use->line);
  return text;
}

std::string print_return_to_host(const Region& region, const std::string& entry) {
  std::vector<std::string> pointers;
  for (const auto& [id, transfer] : region.transfers) {
    const Symbol& symbol = region[id];
    if (symbol.sharing == Sharing::None) continue;
    add_once(pointers,
             symbol.through.empty()
                 ? symbol.address
                 : fmt::format("{} ? {} : 0", fmt::join(symbol.through, " && "), symbol.address));
  }
  if (pointers.empty()) pointers.emplace_back("0");
  return fmt::format("STENCIL_RETURN_TO_HOST(&{}, {});\n", entry, fmt::join(pointers, ", "));
}

}  // namespace stencilcc::emitters::gpu
