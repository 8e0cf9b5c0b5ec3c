// Keeps the boxes few and short.
#pragma once

#include <optional>
#include <vector>

#include "ir/polynomial.h"
#include "ir/stmt.h"

namespace stencilcc::ir {

// The operands of a chain of `&&`.
std::vector<Expr> tests_in(const Expr& condition);
// What the test says is not negative.
std::optional<Polynomial> room_in(const Expr& test);

// Leaves out each box that lies in another, and each test that only says that a box is not empty.
// Every range is known.
void tidy_boxes(std::vector<Box>& boxes);

}  // namespace stencilcc::ir
