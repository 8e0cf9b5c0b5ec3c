// Keeps the user's compiler from fusing or regrouping the arithmetic in a kernel's own text.
//
//   void step(...) {    =>    STENCILCC_EXACT void step(...) { STENCILCC_EXACT_BODY
#pragma once

#include <map>
#include <string>

#include "frontend/unit.h"

namespace stencilcc::frontend {

// What to insert into a kernel and its lambdas, by place. Nothing if they have no such arithmetic.
std::map<Position, std::string> exact_marks(const Unit& unit, const clang::FunctionDecl* kernel);
// Whether those cover `function`, which the kernel calls or is.
bool is_marked_exact(const Unit& unit, const clang::FunctionDecl* kernel,
                     const clang::FunctionDecl* function);

}  // namespace stencilcc::frontend
