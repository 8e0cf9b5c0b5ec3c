// Lays out the code that the emitters write.
#pragma once

#include <string>

namespace stencilcc::frontend {

// Declarations.
std::string format_declarations(const std::string& code, std::size_t columns = 100);
// Statements whose lines, from the second on, start with `indent`.
std::string format_statements(const std::string& code, const std::string& indent);

}  // namespace stencilcc::frontend
