// What the printer and the parser of the IR's text must agree on.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/region.h"

namespace stencilcc::ir::text {

inline constexpr std::string_view format_name = "stencil_ir";
inline constexpr int format_version = 2;

// The words for each enumeration, in the order of its values.
inline constexpr auto stage_words = std::to_array<std::string_view>({"defir", "gtir", "oir"});
inline constexpr auto kind_words = std::to_array<std::string_view>(
    {"bool", "signed", "unsigned", "floating", "complex", "pointer", "record"});
inline constexpr auto role_words =
    std::to_array<std::string_view>({"external", "local", "counter", "setting"});
inline constexpr auto sharing_words =
    std::to_array<std::string_view>({"none", "object", "restrict", "any"});
inline constexpr auto holder_words =
    std::to_array<std::string_view>({"array", "pointer", "container"});
inline constexpr auto storage_words = std::to_array<std::string_view>(
    {"unplaced", "stack", "heap", "per_thread", "shared", "device"});
inline constexpr auto spread_words =
    std::to_array<std::string_view>({"none", "grid", "blocks", "threads", "warps", "lanes"});
inline constexpr auto wish_words =
    std::to_array<std::string_view>({"nothing", "order", "threads", "grid", "blocks"});
inline constexpr auto axis_words = std::to_array<std::string_view>({"x", "y", "z"});
inline constexpr auto execution_words =
    std::to_array<std::string_view>({"parallel", "forward", "backward"});
inline constexpr auto cache_words = std::to_array<std::string_view>({"ij_cached", "k_cached"});
inline constexpr auto fold_words = std::to_array<std::string_view>(
    {"sum", "product", "bit_and", "bit_or", "bit_xor", "least", "greatest", "least_unsigned",
     "greatest_unsigned", "exact_sum", "first_least", "last_least", "first_greatest",
     "last_greatest"});
inline constexpr auto download_words =
    std::to_array<std::string_view>({"none", "boxes", "changes"});

inline constexpr auto separation_words =
    std::to_array<std::string_view>({"apart_or_same", "apart"});

template <std::size_t count, class Enum>
std::string_view word(const std::array<std::string_view, count>& words, Enum value) {
  return words.at(static_cast<std::size_t>(value));
}

// The types that need no declaration. Each is named by its spelling.
const std::vector<Type>& builtin_types();

// Words that have a meaning of their own where a name could stand.
bool is_reserved(std::string_view name);
// The length of the name that `text` starts with. A name may be qualified: `std::sqrt`.
std::size_t name_length(std::string_view text);
bool is_name(std::string_view text);
// The length of the number that `text` starts with, suffix included.
std::size_t number_length(std::string_view text);
std::string in_quotes(std::string_view text);

// The literal that a number, `true` or `false` stands for in C.
std::optional<Expr> literal_from(std::string_view spelling);
// The operator with this spelling that takes this many operands.
std::optional<Op> operator_from(std::string_view spelling, std::size_t operands);
// What the text means by an operator between operands: C's conversions are put in.
Expr apply(Op op, const std::vector<Expr>& operands);
// The type of a call that does not state one.
Type implied_result(const std::vector<Expr>& arguments);

// What a symbol has where its declaration says nothing. Each may depend on those before it.
Sharing implied_sharing(const Symbol& symbol);
std::string implied_spelling(const Symbol& symbol);
std::string implied_address(const Symbol& symbol);

}  // namespace stencilcc::ir::text
