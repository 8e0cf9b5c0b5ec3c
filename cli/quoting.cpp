#include "cli/quoting.h"

#include <algorithm>
#include <cctype>
#include <string_view>

namespace stencilcc::cli {

std::string for_shell(const std::string& word) {
  const auto is_special = [](char c) {
    return std::isspace(static_cast<unsigned char>(c)) != 0 ||
           std::string_view("\"#$&'()*;<>?[\\]`{|}").find(c) != std::string_view::npos;
  };
  if (std::ranges::none_of(word, is_special)) return word;
  std::string result = "'";
  for (const char c : word) result += c == '\'' ? "'\\''" : std::string(1, c);
  return result + "'";
}

}  // namespace stencilcc::cli
