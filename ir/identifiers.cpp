#include "ir/identifiers.h"

#include <algorithm>
#include <cctype>
#include <limits>
#include <regex>

namespace stencilcc::ir {
namespace {

bool is_identifier_byte(char byte) {
  const auto code = static_cast<unsigned char>(byte);
  return std::isalnum(code) != 0 || byte == '_' || byte == '$' || code >= 0x80;
}

bool is_reserved_word(const std::string& name) {
  static const std::vector<std::string> list = identifiers_in(
      "entry threadIdx blockIdx blockDim gridDim warpSize dim3 stencilcc std size_t alignas "
      "alignof "
      "and and_eq bitand bitor bool catch class compl concept const_cast consteval constexpr "
      "constinit decltype delete dynamic_cast explicit export false friend mutable namespace new "
      "noexcept not not_eq nullptr operator or or_eq private protected public reinterpret_cast "
      "requires restrict static_assert static_cast template this throw true try typeid typename "
      "using virtual wchar_t xor xor_eq char short int long float double signed unsigned const "
      "NAN INFINITY NULL errno stdin stdout stderr assert");
  static const std::set<std::string> words(list.begin(), list.end());
  return words.contains(name) || name.starts_with("M_") || name.starts_with("MPI_") ||
         name.ends_with("_MAX") || name.ends_with("_MIN") ||
         (name.size() > 2 && name[0] == 'E' && std::ranges::none_of(name, [](unsigned char letter) {
            return std::islower(letter) != 0 || letter == '_';
          }));
}

// The user's names in a spelling, without what the frontend wrote around them.
std::vector<std::string> users_names(std::string_view spelling) {
  std::vector<std::string> names = identifiers_in(spelling);
  std::erase_if(names, [](const std::string& name) {
    return name.starts_with("STENCILCC_") || name.starts_with("stencilcc_") ||
           name.starts_with("__") || name == "data" || name == "get" || name == "size" ||
           (is_reserved_word(name) && std::islower(static_cast<unsigned char>(name[0])) != 0) ||
           std::isdigit(static_cast<unsigned char>(name[0])) != 0;
  });
  return names;
}

}  // namespace

std::vector<std::string> identifiers_in(std::string_view code) {
  std::vector<std::string> found;
  for (const auto* start = std::ranges::find_if(code, is_identifier_byte); start != code.end();) {
    const auto* end = std::find_if_not(start, code.end(), is_identifier_byte);
    found.emplace_back(start, end);
    start = std::find_if(end, code.end(), is_identifier_byte);
  }
  return found;
}

std::string unused_name(std::string hint, const std::function<bool(const std::string&)>& is_taken) {
  for (const std::string_view prefix : {"stencil_", "STENCIL_", "stencilcc_", "STENCILCC_", "__"})
    if (hint.starts_with(prefix)) hint.insert(0, "own_");
  if (hint.starts_with("M_") || hint.starts_with("MPI_")) hint.insert(0, "own_");
  for (int number = 1;; ++number) {
    std::string name = hint;
    if (number > 1) name += (hint.ends_with('_') ? "" : "_") + std::to_string(number);
    if (!is_reserved_word(name) && !is_taken(name)) return name;
  }
}

std::string last_identifier(std::string_view spelling, const std::string& otherwise) {
  const std::vector<std::string> names = users_names(spelling);
  return names.empty() || spelling.find("STENCILCC_") != std::string::npos ? otherwise
                                                                           : names.back();
}

std::string qualified_name(std::string_view spelling, const std::string& name) {
  std::string result;
  for (const std::string& owner : users_names(spelling))
    if (name.find(owner) == std::string::npos) result += owner + (owner.ends_with('_') ? "" : "_");
  return result + name;
}

std::string constant_name(const std::string& spelling, const std::set<std::string>& macros) {
  static const std::regex arguments("<[^()]*>");
  const std::vector<std::string> names =
      identifiers_in(std::regex_replace(spelling, arguments, ""));
  std::string name = names.empty() ? "constant" : names.back();
  if (std::isdigit(static_cast<unsigned char>(name[0])) != 0) name = "constant";
  if (macros.contains(name) || is_reserved_word(name))
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  return name;
}

bool is_built_in_constant(std::string_view spelling) {
  static const std::set<std::string_view> ours = {
      "STENCIL_MAX_INDEX", "__INT_MAX__", "stencil_row_major", "stencil_trans", "stencil_no_trans"};
  return spelling.starts_with("__builtin_") || spelling.starts_with("(-") ||
         ours.contains(spelling);
}

std::string integer_literal(std::int64_t value) {
  if (value == std::numeric_limits<std::int64_t>::min()) return std::to_string(value + 1) + " - 1";
  return std::to_string(value);
}

}  // namespace stencilcc::ir
