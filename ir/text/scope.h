// What names stand for while the IR's text is parsed. ir/text/names.h says how they are numbered.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "ir/expr.h"
#include "ir/text/lexer.h"

namespace stencilcc::ir::text {

class Scope {
 public:
  using Meaning = std::variant<SymbolId, Expr>;  // A symbol, or a Constant.

  Scope();

  void declare_type(const Token& name, const Type& type);
  [[nodiscard]] const Type& type(const Token& name) const;

  // The declarations above the body hold everywhere.
  void declare(const Token& name, Meaning meaning);
  [[nodiscard]] const Meaning* declared(const Token& name) const;

  // A `for` or a `var` gives the plain name a meaning, up to the end of its block.
  void enter(const Token& name, SymbolId id) { entered_.emplace_back(name.base(), id); }
  [[nodiscard]] std::size_t depth() const { return entered_.size(); }
  void leave_to(std::size_t depth) { entered_.resize(depth); }

  [[nodiscard]] const Meaning* find(const Token& name) const;
  [[nodiscard]] SymbolId symbol(const Token& name) const;

 private:
  std::map<std::string, Type> types_;
  std::map<std::string, Meaning> declared_;
  std::vector<std::pair<std::string, Meaning>> entered_;
};

}  // namespace stencilcc::ir::text
