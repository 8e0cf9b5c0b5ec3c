// The tokens of the IR's text, and a cursor over them.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/diagnostic.h"

namespace stencilcc::ir::text {

enum class TokenKind : std::uint8_t {
  Name,  // With its number, if it has one: `i'2`.
  Number,
  String,   // `text` is without quotes and escapes.
  Comment,  // The user's: `text` is what follows `// `.
  Punctuation,
  Separator,  // A semicolon, or the end of a line outside parentheses and brackets.
  End,
};

struct Token {
  TokenKind kind = TokenKind::End;
  std::string text;
  Location location;

  // Whether this is the given word or punctuation.
  [[nodiscard]] bool is(std::string_view spelling) const {
    return (kind == TokenKind::Name || kind == TokenKind::Punctuation) && text == spelling;
  }
  // A name without its number.
  [[nodiscard]] std::string base() const { return text.substr(0, text.find('\'')); }
};

[[noreturn]] void fail(const Token& token, const std::string& message);

// Whatever is expected and not found is an InputError.
class Tokens {
 public:
  explicit Tokens(std::string_view text);

  [[nodiscard]] const Token& peek(std::size_t ahead = 0) const;
  const Token& next();
  [[nodiscard]] std::size_t position() const { return position_; }
  void seek(std::size_t position) { position_ = position; }

  bool accept(std::string_view spelling);
  bool accept(TokenKind kind);
  void expect(std::string_view spelling);
  const Token& expect(TokenKind kind, std::string_view what);
  [[noreturn]] void expected(std::string_view what) const;

  std::string string() { return expect(TokenKind::String, "a string").text; }
  // In decimal, with an optional minus sign.
  std::int64_t integer();
  // An int that is not negative.
  int count();

  // The value of an enumeration whose words are given, if one of them is next.
  template <class Enum, std::size_t size>
  std::optional<Enum> accept_word(const std::array<std::string_view, size>& words) {
    const auto* found = std::ranges::find_if(words, [&](auto word) { return peek().is(word); });
    if (found == words.end()) return std::nullopt;
    next();
    return static_cast<Enum>(found - words.begin());
  }

  template <class Enum, std::size_t size>
  Enum expect_word(const std::array<std::string_view, size>& words) {
    if (const auto value = accept_word<Enum>(words)) return *value;
    std::string choices;
    for (const std::string_view word : words)
      choices.append(choices.empty() ? "one of '" : ", '").append(word).append("'");
    expected(choices);
  }

  // Calls `item` for each item of a list that is separated by commas, and takes its `close`.
  template <class Item>
  void list(std::string_view close, Item item) {
    if (accept(close)) return;
    do item();
    while (accept(","));
    expect(close);
  }

  // Held during a recursive step, so that no text can overflow the stack.
  class Nesting {
   public:
    explicit Nesting(Tokens& tokens);
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --*depth_; }

   private:
    int* depth_;
  };

 private:
  std::vector<Token> tokens_;
  std::size_t position_ = 0;
  int depth_ = 0;
};

}  // namespace stencilcc::ir::text
