// Has the user's own files take the branches that they will take for the compiler of the output.
#pragma once

#include <map>
#include <string>

namespace clang {
class Preprocessor;
}

namespace stencilcc::frontend {

// Outside system headers, which need Clang's own, the macros that tell compilers and processors
// apart get the values in `macros`.
void pose_as(clang::Preprocessor& preprocessor, const std::map<std::string, std::string>& macros);

}  // namespace stencilcc::frontend
