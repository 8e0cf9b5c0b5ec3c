// `#line` directives, which tie the output's lines to the source's.
#pragma once

#include <string>

namespace stencilcc::frontend {

// A whole line.
std::string line_directive(int line, const std::string& file);

// An emitter puts `#line N` before each statement. This has all the code up to the next such mark
// count as that line, and the code before the first as `line`, unless that is zero.
std::string pin_lines(const std::string& code, int line, const std::string& file);

}  // namespace stencilcc::frontend
