// Prints the statements that read the same for every target.
#pragma once

#include <set>
#include <string>

#include <span>
#include "emitters/common/expressions.h"

namespace stencilcc::emitters {

class StatementPrinter {
 public:
  StatementPrinter(const ir::Region& region, const ir::Dialect& dialect, Names& names);
  virtual ~StatementPrinter() = default;

  std::string block(const ir::Block& stmts);

 protected:
  // A target prints what is its own, and leaves the rest to this.
  virtual std::string statement(const ir::Stmt& stmt);
  // Prints at least one statement from the front, and takes off what it has printed.
  virtual std::string take(std::span<const ir::Stmt>& stmts);
  // Whether the branch is printed as one `if` statement.
  [[nodiscard]] virtual bool may_follow_else(const ir::If& /*branch*/) const { return true; }

  // Whether the body of a loop or of a lone `if` may go without braces.
  [[nodiscard]] virtual bool stands_alone(const ir::Stmt& /*owner*/,
                                          const ir::Block& /*body*/) const {
    return false;
  }
  // A loop's `for (...)`, which declares its counter.
  virtual std::string header(const ir::Loop& loop);
  std::string braced(const ir::Block& stmts) { return "{\n" + block(stmts) + "}"; }
  std::string body_of(const ir::Stmt& owner, const ir::Block& body);
  // The type, and the declarator with its value.
  std::pair<std::string, std::string> declaration(const ir::Declare& declare);
  [[nodiscard]] std::string line_mark(const ir::Stmt& stmt) const;
  // Whether the region assigns to the scalar, which then cannot be `const`.
  [[nodiscard]] bool is_variable(ir::SymbolId id) const { return variables_.contains(id); }

  const ir::Region* region_;
  Names* names_;
  ExpressionPrinter print_;

 private:
  class Writer;

  std::string branch(const ir::Stmt& stmt);

  bool cplusplus_;
  bool marks_lines_;
  const ir::Stmt* after_else_ = nullptr;
  std::set<ir::SymbolId> variables_;
};

}  // namespace stencilcc::emitters
