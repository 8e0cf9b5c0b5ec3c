#include "passes/pipeline/suggest.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <numeric>
#include <utility>

namespace stencilcc::passes {
namespace {

// Levenshtein's, without regard to case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto lower = [](char c) { return std::tolower(static_cast<unsigned char>(c)); };
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t n = 0; n < b.size(); ++n) {
      const std::size_t replaced = diagonal + (lower(letter) == lower(b[n]) ? 0 : 1);
      diagonal = std::exchange(row[n + 1], std::min({replaced, row[n] + 1, row[n + 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string unknown_name(std::string_view what, std::string_view name,
                         const std::vector<std::string>& choices) {
  constexpr std::size_t most_listed = 8;
  std::string message = fmt::format("unknown {} '{}'", what, name);
  if (choices.empty()) return message;
  const auto distance = [&](const std::string& choice) { return edit_distance(name, choice); };
  const std::string& nearest = *std::ranges::min_element(choices, {}, distance);
  if (distance(nearest) <= (name.size() + 2) / 3)
    return fmt::format("{}; did you mean '{}'?", message, nearest);
  if (choices.size() > most_listed) return message;
  return fmt::format("{}; choose from '{}'", message, fmt::join(choices, "', '"));
}

}  // namespace stencilcc::passes
