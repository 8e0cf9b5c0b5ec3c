// Guesses a function's work from its text, so that one that cannot be translated has a rank too.
#pragma once

#include "frontend/outline.h"
#include "frontend/unit.h"

namespace stencilcc::frontend {

Routine outline_of(const Unit& unit, const clang::FunctionDecl* function);

}  // namespace stencilcc::frontend
