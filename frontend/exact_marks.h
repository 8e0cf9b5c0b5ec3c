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
// Whether the file itself gives some functions options, under which they may fuse or regroup.
bool takes_liberties(const Unit& unit);
// What takes `register` from its variables, by place.
std::map<Position, std::string> register_marks(const Unit& unit, const clang::FunctionDecl* kernel);
// Whether the exact marks cover `function`, which the kernel calls or is.
bool is_marked_exact(const Unit& unit, const clang::FunctionDecl* kernel,
                     const clang::FunctionDecl* function);

}  // namespace stencilcc::frontend
