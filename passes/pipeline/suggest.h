// Help for a name that was misspelled.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace stencilcc::passes {

// "unknown pass 'MapFuson'; did you mean 'MapFusion'?". If no choice is near, a few are all listed.
std::string unknown_name(std::string_view what, std::string_view name,
                         const std::vector<std::string>& choices);

template <class Map>
std::vector<std::string> keys_of(const Map& map) {
  std::vector<std::string> keys;
  keys.reserve(map.size());
  for (const auto& [key, value] : map) keys.push_back(key);
  return keys;
}

}  // namespace stencilcc::passes
