#include "ir/text/syntax.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <limits>

namespace stencilcc::ir::text {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_letter(char c) {
  const bool in_utf8 = static_cast<unsigned char>(c) >= 0x80;
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' || in_utf8;
}

bool is_hexadecimal(std::string_view number) {
  return number.starts_with("0x") || number.starts_with("0X");
}

bool has_any(std::string_view text, std::string_view characters) {
  return text.find_first_of(characters) != std::string_view::npos;
}

Type builtin(Kind kind, int bits) {
  return *std::ranges::find(builtin_types(), Type{kind, bits, ""});
}

std::optional<Expr> floating_literal(std::string_view spelling) {
  const bool hexadecimal = is_hexadecimal(spelling);
  const std::string_view digits = spelling.substr(hexadecimal ? 2 : 0);
  double value = 0;
  const auto [rest, error] =
      std::from_chars(digits.begin(), digits.end(), value,
                      hexadecimal ? std::chars_format::hex : std::chars_format::general);
  const std::string_view suffix(rest, digits.end());
  if (error != std::errc() || !(suffix.empty() || suffix == "f" || suffix == "F"))
    return std::nullopt;
  return Expr(
      {.type = builtin(Kind::Floating, suffix.empty() ? 64 : 32), .text = std::string(spelling)});
}

std::optional<Expr> integer_literal(std::string_view spelling) {
  int base = spelling.starts_with('0') ? 8 : 10;
  if (is_hexadecimal(spelling)) base = 16;
  const std::string_view digits = spelling.substr(base == 16 ? 2 : 0);
  std::int64_t value = 0;
  const auto [rest, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  const std::string_view suffix(rest, digits.end());
  if (error != std::errc() || suffix.find_first_not_of("uUlL") != std::string_view::npos)
    return std::nullopt;
  const bool is_long = has_any(suffix, "lL");
  const bool fits_int = value <= std::numeric_limits<std::int32_t>::max();
  const bool fits_unsigned = value <= std::numeric_limits<std::uint32_t>::max();
  const bool is_unsigned =
      has_any(suffix, "uU") || (base != 10 && !is_long && !fits_int && fits_unsigned);
  const bool narrow = !is_long && (is_unsigned ? fits_unsigned : fits_int);
  return Expr({.type = builtin(is_unsigned ? Kind::Unsigned : Kind::Signed, narrow ? 32 : 64),
               .value = value,
               .text = std::string(spelling)});
}

}  // namespace

const std::vector<Type>& builtin_types() {
  static const std::vector<Type> types = {
      bool_type(),
      {Kind::Signed, 16, "short"},
      int_type(),
      wide_type(),
      {Kind::Unsigned, 32, "unsigned"},
      {Kind::Unsigned, 64, "size_t"},
      {Kind::Floating, 32, "float"},
      {Kind::Floating, 64, "double"},
  };
  return types;
}

bool is_reserved(std::string_view name) {
  static constexpr auto words = std::to_array<std::string_view>(
      {"true", "false", "cast", "convert", "literal", "exact", "if", "else", "for", "while"});
  return std::ranges::find(words, name) != words.end();
}

std::size_t name_length(std::string_view text) {
  if (text.empty() || !is_letter(text[0])) return 0;
  std::size_t end = 1;
  while (end < text.size() && (is_letter(text[end]) || is_digit(text[end]))) ++end;
  const std::size_t more =
      text.substr(end).starts_with("::") ? name_length(text.substr(end + 2)) : 0;
  return more == 0 ? end : end + 2 + more;
}

bool is_name(std::string_view text) { return !text.empty() && name_length(text) == text.size(); }

std::size_t number_length(std::string_view text) {
  const std::size_t first_digit = text.starts_with('.') ? 1 : 0;
  if (first_digit >= text.size() || !is_digit(text[first_digit])) return 0;
  const std::string_view exponent = is_hexadecimal(text) ? "pP" : "eE";
  std::size_t end = 1;
  for (; end < text.size() && !text.substr(end).starts_with(".."); ++end) {
    const char c = text[end];
    const bool sign = (c == '+' || c == '-') && has_any(text.substr(end - 1, 1), exponent);
    if (!is_letter(c) && !is_digit(c) && c != '.' && !sign) break;
  }
  return end;
}

std::string in_quotes(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\')
      result += {'\\', c};
    else if (static_cast<unsigned char>(c) < ' ')
      result += fmt::format("\\x{:02x}", static_cast<int>(c));
    else
      result += c;
  }
  return result + '"';
}

std::optional<Expr> literal_from(std::string_view spelling) {
  if (spelling == "true" || spelling == "false") return boolean(spelling == "true");
  if (spelling.empty() || number_length(spelling) != spelling.size()) return std::nullopt;
  const bool floating = has_any(spelling, is_hexadecimal(spelling) ? ".pP" : ".eE");
  return floating ? floating_literal(spelling) : integer_literal(spelling);
}

std::optional<Op> operator_from(std::string_view spelling, std::size_t operands) {
  for (const OpInfo& entry : operators()) {
    std::size_t takes = entry.notation == Notation::Prefix ? 1 : 2;
    if (entry.op == Op::Select) takes = 3;
    if (!spelling.empty() && entry.spelling == spelling && takes == operands) return entry.op;
  }
  return std::nullopt;
}

Expr apply(Op op, const std::vector<Expr>& operands) {
  if (op == Op::Select) return select(operands[0], operands[1], operands[2]);
  return operands.size() == 1 ? unary(op, operands[0]) : binary(op, operands[0], operands[1]);
}

Type implied_result(const std::vector<Expr>& arguments) {
  return arguments.empty() ? builtin(Kind::Floating, 64) : arguments[0]->type;
}

Sharing implied_sharing(const Symbol& symbol) {
  return symbol.role == Role::External && symbol.is_field() ? Sharing::Any : Sharing::None;
}

std::string implied_spelling(const Symbol& symbol) {
  return symbol.role == Role::External ? symbol.name : "";
}

std::string implied_address(const Symbol& symbol) {
  if (symbol.sharing == Sharing::None && !(symbol.is_field() && symbol.role == Role::External))
    return "";
  return symbol.is_field() ? symbol.spelling : "&" + symbol.spelling;
}

}  // namespace stencilcc::ir::text
