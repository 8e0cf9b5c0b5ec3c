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

// A new name is the wished one where it can be. It is never a macro, hides nothing that the new
// code refers to, and differs from those of the scopes around it.
class Names {
 public:
  explicit Names(const ir::Dialect& dialect) : macros_(&dialect.macros), scopes_(1) {}

  // Keeps every identifier in the code from being chosen, until the current scope closes.
  void reserve(std::string_view code);
  // The same for all that the region's statements print.
  void reserve(const ir::Region& region);

  void open_scope() { scopes_.emplace_back(); }
  void close_scope() { scopes_.pop_back(); }
  [[nodiscard]] bool is_taken(const std::string& name) const;
  std::string fresh(const std::string& wish);
  const std::string& declare(const ir::Region& region, ir::SymbolId id);
  // Has the symbol written in another way from now on.
  void bind(ir::SymbolId id, std::string text) { symbols_[id] = std::move(text); }
  // How a symbol is written.
  [[nodiscard]] const std::string& of(const ir::Region& region, ir::SymbolId id) const;
  // Takes over the declared symbols and the names that `outer` made, but not its reservations.
  void inherit(const Names& outer);

 private:
  const std::set<std::string>* macros_;
  std::vector<std::set<std::string>> scopes_;
  std::set<std::string> made_;
  std::map<ir::SymbolId, std::string> symbols_;
};

}  // namespace stencilcc::emitters
