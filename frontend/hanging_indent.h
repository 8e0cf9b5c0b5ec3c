// Gives long statements a hanging indent where that takes fewer lines than libFormat's alignment.
//
//   static int step_tuned(int n, double* a,          static int step_tuned(int n, double* a,
//                         const double* b,     =>        const double* b, const double* c) {
//                         const double* c) {
#pragma once

#include <string>

namespace stencilcc::frontend {

std::string with_hanging_indent(const std::string& code, std::size_t columns);

}  // namespace stencilcc::frontend
