// Every place where the user's code names an array, a pointer or an object that may hold one.
#pragma once

#include "frontend/outline.h"
#include "frontend/unit.h"

namespace stencilcc::frontend {

// These are the same in all of a project's files. Overloads may share one.
std::string function_id(const clang::FunctionDecl* function);
std::string object_id(const clang::ValueDecl* decl);

class Mentions {
 public:
  Mentions(const Unit& unit, llvm::ArrayRef<const clang::Decl*> declarations);

  // Of the variables and members through which an array is reached, one that owns it and that only
  // the text of `site` in `kernel` can read. Null if there is none.
  [[nodiscard]] const clang::ValueDecl* confined_owner(llvm::ArrayRef<const clang::ValueDecl*> path,
                                                       const clang::FunctionDecl* kernel,
                                                       Extent site) const;
  [[nodiscard]] const std::set<Flow>& flows() const { return flows_; }

 private:
  class Finder;
  // A use that may read an object's contents, or give it another name.
  struct Use {
    Position at = 0;
    const clang::FunctionDecl* function = nullptr;
  };

  [[nodiscard]] bool is_private(const clang::ValueDecl* decl) const;
  [[nodiscard]] bool is_used_within(const clang::ValueDecl* decl, Extent site, int depth = 0) const;
  [[nodiscard]] bool is_fully_seen(const clang::ValueDecl* decl) const;

  const Unit* unit_;
  // By where the first declaration is spelled, which a template shares with its instantiations.
  std::multimap<Position, Use> uses_;
  std::multimap<std::string, Use> unresolved_;  // Of a template's members, by their names.
  std::set<Position> seen_;                     // The names that are accounted for.
  std::set<Flow> flows_;
  mutable std::map<std::string, std::vector<Position>, std::less<>> words_;
};

}  // namespace stencilcc::frontend
