#include "ir/text/lexer.h"

#include <fmt/format.h>

#include <charconv>
#include <utility>

#include "ir/text/syntax.h"

namespace stencilcc::ir::text {
namespace {

template <class Integer>
bool read_number(std::string_view digits, Integer& value, int base = 10) {
  const auto [rest, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  return error == std::errc() && rest == digits.end();
}

std::size_t punctuation_length(std::string_view text) {
  if (text.starts_with("..<")) return 3;
  if (text.starts_with("..") || (text.size() >= 2 && operator_from(text.substr(0, 2), 2))) return 2;
  return std::string_view("(){}[],:?@=<>+-*/%&|^!~").find(text[0]) != std::string_view::npos ? 1
                                                                                             : 0;
}

class Lexer {
 public:
  explicit Lexer(std::string_view text) : rest_(text) {}

  std::vector<Token> run() {
    while (!rest_.empty()) scan();
    add(TokenKind::End, 0);
    return std::move(tokens_);
  }

 private:
  [[nodiscard]] Location here() const { return {line_, column_, line_}; }

  std::string_view take(std::size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(taken.size());
    column_ += static_cast<int>(taken.size());
    return taken;
  }

  Token& add(TokenKind kind, std::size_t length) {
    const Location start = here();
    tokens_.push_back({kind, std::string(take(length)), start});
    return tokens_.back();
  }

  void scan() {
    const char c = rest_[0];
    if (c == ' ' || c == '\t' || c == '\r') {
      take(1);
    } else if (c == '\n') {
      if (open_brackets_ == 0) add(TokenKind::Separator, 0);
      take(1);
      ++line_;
      column_ = 1;
    } else if (c == ';') {
      add(TokenKind::Separator, 1);
    } else if (c == '#') {
      take(rest_.find('\n'));
    } else if (rest_.starts_with("//")) {
      const std::size_t marker = rest_.starts_with("// ") ? 3 : 2;
      add(TokenKind::Comment, rest_.find('\n')).text.erase(0, marker);
    } else if (c == '"') {
      string();
    } else if (name_length(rest_) > 0) {
      name();
    } else if (number_length(rest_) > 0) {
      add(TokenKind::Number, number_length(rest_));
    } else if (punctuation_length(rest_) > 0) {
      if (c == '(' || c == '[') ++open_brackets_;
      if ((c == ')' || c == ']') && open_brackets_ > 0) --open_brackets_;
      add(TokenKind::Punctuation, punctuation_length(rest_));
    } else {
      throw InputError(here(), "unexpected character " + in_quotes(rest_.substr(0, 1)));
    }
  }

  void name() {
    std::size_t length = name_length(rest_);
    if (rest_.substr(length).starts_with('\''))
      length = rest_.find_first_not_of("0123456789", length + 1);
    const Token& token = add(TokenKind::Name, length);
    if (token.text.ends_with('\'')) fail(token, "expected a number after the name's apostrophe");
  }

  void string() {
    Token& token = add(TokenKind::String, 1);
    token.text.clear();
    while (!rest_.starts_with('"')) {
      if (rest_.empty() || rest_[0] == '\n') fail(token, "the string has no end");
      token.text += rest_[0] == '\\' ? escape() : take(1)[0];
    }
    take(1);
  }

  char escape() {
    const Location start = here();
    const std::string_view sequence = take(2);
    if (sequence == "\\\"" || sequence == "\\\\") return sequence[1];
    unsigned char code = 0;
    if (sequence != "\\x" || !read_number(take(2), code, 16))
      throw InputError(start, R"(expected one of the escapes \", \\ and \xNN)");
    return static_cast<char>(code);
  }

  std::string_view rest_;
  std::vector<Token> tokens_;
  int line_ = 1;
  int column_ = 1;
  int open_brackets_ = 0;
};

std::string describe(const Token& token) {
  if (token.kind == TokenKind::End) return "the end of the text";
  if (token.kind == TokenKind::Comment) return "a comment";
  if (token.kind == TokenKind::String) return in_quotes(token.text);
  return token.text.empty() ? "the end of the line" : "'" + token.text + "'";
}

}  // namespace

void fail(const Token& token, const std::string& message) {
  throw InputError(token.location, message);
}

Tokens::Tokens(std::string_view text) : tokens_(Lexer(text).run()) {}

const Token& Tokens::peek(std::size_t ahead) const {
  return tokens_[std::min(position_ + ahead, tokens_.size() - 1)];
}

const Token& Tokens::next() {
  const Token& token = peek();
  ++position_;
  return token;
}

bool Tokens::accept(std::string_view spelling) {
  const bool found = peek().is(spelling);
  if (found) next();
  return found;
}

bool Tokens::accept(TokenKind kind) {
  const bool found = peek().kind == kind;
  if (found) next();
  return found;
}

void Tokens::expect(std::string_view spelling) {
  if (!accept(spelling)) expected(fmt::format("'{}'", spelling));
}

const Token& Tokens::expect(TokenKind kind, std::string_view what) {
  if (peek().kind != kind) expected(what);
  return next();
}

void Tokens::expected(std::string_view what) const {
  fail(peek(), fmt::format("expected {}, not {}", what, describe(peek())));
}

std::int64_t Tokens::integer() {
  const std::string sign = accept("-") ? "-" : "";
  std::int64_t value = 0;
  if (peek().kind != TokenKind::Number || !read_number(sign + peek().text, value))
    expected("a 64-bit integer");
  next();
  return value;
}

int Tokens::count() {
  int value = 0;
  if (peek().kind != TokenKind::Number || !read_number(peek().text, value)) expected("a count");
  next();
  return value;
}

Tokens::Nesting::Nesting(Tokens& tokens) : depth_(&tokens.depth_) {
  constexpr int deepest = 1000;
  if (*depth_ == deepest) fail(tokens.peek(), "the text is nested too deeply");
  ++*depth_;
}

}  // namespace stencilcc::ir::text
