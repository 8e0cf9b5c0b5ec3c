// Prints the calls that save what a region writes, for `--verify`.
#pragma once

#include <string>

#include "emitters/common/expressions.h"

namespace stencilcc::emitters::cpu {

// `trial` names the variable that holds the copies.
std::string print_watches(const ir::Region& region, const ExpressionPrinter& print,
                          const std::string& trial);

}  // namespace stencilcc::emitters::cpu
