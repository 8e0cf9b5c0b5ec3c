// The text form of a region, at any stage. docs/ir.md describes it.
#pragma once

#include <functional>
#include <string>

#include "ir/region.h"

namespace stencilcc::ir {

// Gives the comment that ends a loop's first line, or nothing. The parser ignores it.
using LoopAnnotator = std::function<std::string(const Loop&)>;

// Complete, but for the symbols that nothing refers to.
std::string print(const Region& region, const LoopAnnotator& annotate = {});

// Its last part alone, from the word `body` on.
std::string print_body(const Region& region, const LoopAnnotator& annotate = {});

// For messages: by the user's names, and without implicit conversions. `a[j - 1, i]`.
std::string print(const Region& region, const Expr& expr);

}  // namespace stencilcc::ir
