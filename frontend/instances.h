// The user's declarations with the instantiations of their templates, and how to tell those apart.
#pragma once

#include "frontend/scope.h"

namespace stencilcc::frontend {

// All that is declared outside system headers and outside functions.
std::vector<const clang::Decl*> users_declarations(const Unit& unit);
// The declaration as a function, if it has a body that somebody wrote.
const clang::FunctionDecl* as_definition(const clang::Decl* decl);
// The function whose text this one has: itself, unless it is an instantiation.
const clang::FunctionDecl* written(const clang::FunctionDecl* function);
// Fills in the instance's template arguments, and returns the condition that singles it out.
// Throws a Refusal if there is none.
std::string single_out(const Unit& unit, Kernel& instance);

}  // namespace stencilcc::frontend
