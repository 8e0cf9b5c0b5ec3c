// Chooses the names of the variables that an emitter declares.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/site.h"

namespace stencilcc::emitters {

// A new name is the hinted one where it can be. It is never a macro, hides nothing that the new
// code refers to, and differs from those of the scopes around it.
class Names {
 public:
  explicit Names(const ir::Dialect& dialect) : macros_(&dialect.macros), scopes_(1) {}

  // Keeps every identifier in the code from being chosen, until the current scope closes.
  void reserve(std::string_view code);

  void open_scope() { scopes_.emplace_back(); }
  void close_scope() { scopes_.pop_back(); }
  [[nodiscard]] bool is_taken(const std::string& name) const;
  [[nodiscard]] bool is_macro(const std::string& name) const { return macros_->contains(name); }
  std::string fresh(const std::string& hint);
  const std::string& declare(const ir::Region& region, ir::SymbolId id);
  // Has the symbol written in another way from now on.
  void bind(ir::SymbolId id, std::string text) { symbols_[id] = std::move(text); }
  // How a symbol is written.
  [[nodiscard]] const std::string& of(const ir::Region& region, ir::SymbolId id) const;

 private:
  const std::set<std::string>* macros_;
  std::vector<std::set<std::string>> scopes_;

  std::map<ir::SymbolId, std::string> symbols_;
};

}  // namespace stencilcc::emitters
