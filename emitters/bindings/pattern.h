// Fills in the texts in share/bindings.
#pragma once

#include <string>
#include <string_view>

namespace stencilcc::emitters::bindings {

inline void fill(std::string& pattern, std::string_view blank, const std::string& text) {
  pattern.replace(pattern.find(blank), blank.size(), text);
}

}  // namespace stencilcc::emitters::bindings
