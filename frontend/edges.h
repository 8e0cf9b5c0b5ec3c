// Where a site's text begins and ends, among pragmas, macros and conditionals.
#pragma once

#include "frontend/unit.h"

namespace stencilcc::frontend {

// The statement under its attributes and directives.
const clang::Stmt* unwrapped(const clang::Stmt* stmt);

// Its methods throw a Refusal where the text cannot be cut.
class Edges {
 public:
  Edges(const Unit& unit, std::optional<Extent> scop) : unit_(unit), scop_(scop) {}

  // Includes the pragmas that belong to the statement, with any #if around them.
  [[nodiscard]] Position begin_of(const clang::Stmt* stmt) const;
  [[nodiscard]] Position end_of(const clang::Stmt* stmt) const;
  // A loop's header and its closing brace may each stand under an #if of its own.
  [[nodiscard]] Extent with_whole_conditionals(Extent extent) const;
  // Only a `whole` site must hold both ends of each #if.
  void check_directives(Extent extent, bool whole) const;

 private:
  [[nodiscard]] bool holds_only_hints(const Conditional& group, Position before) const;
  [[nodiscard]] bool is_blank(Extent extent) const;

  const Unit& unit_;
  std::optional<Extent> scop_;
};

}  // namespace stencilcc::frontend
