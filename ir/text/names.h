// The names that the printer gives to a region's symbols, constants and types.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "ir/region.h"

namespace stencilcc::ir::text {

// Things that share a name are numbered: `i`, `i'2`, `i'3`. The plain name stands for the innermost
// one that a `for` or a `var` has brought into scope, and otherwise for the first.
class Names {
 public:
  explicit Names(const Region& region);

  // Those that anything refers to, in the order of their ids.
  [[nodiscard]] const std::set<SymbolId>& symbols() const { return used_; }
  // In the order in which they were first asked for.
  [[nodiscard]] const std::vector<Expr>& constants() const { return constants_; }
  [[nodiscard]] const std::vector<Type>& declared_types() const { return declared_types_; }

  // The name in a declaration, whatever is in scope.
  [[nodiscard]] std::string declared(SymbolId id) const;
  // The name at this point of the text.
  [[nodiscard]] std::string of(SymbolId id) const;
  std::string of(const Expr& constant);
  std::string of(const Type& type);
  // Whether a symbol or a constant has this name.
  [[nodiscard]] bool is_taken(const std::string& name) const { return counts_.contains(name); }

  void enter(SymbolId id);
  [[nodiscard]] std::size_t depth() const { return entered_.size(); }
  void leave_to(std::size_t depth);

 private:
  struct Name {
    std::string base;
    int number = 1;
  };

  void use(SymbolId id);
  void use(const Expr& expr);
  void use_statements(const Block& block);
  void use_conditions();
  [[nodiscard]] std::string in_scope(const Name& name) const;

  const Region* region_;
  std::set<SymbolId> used_;
  std::vector<Expr> constants_;
  std::vector<Type> declared_types_;
  std::map<std::string, int> counts_;
  std::map<SymbolId, Name> symbol_names_;
  std::map<Expr, Name> constant_names_;
  std::map<std::string, int> type_counts_;
  std::map<std::tuple<std::string, Kind, int>, std::string> type_names_;
  std::map<std::string, std::vector<int>> visible_;
  std::vector<SymbolId> entered_;
};

}  // namespace stencilcc::ir::text
