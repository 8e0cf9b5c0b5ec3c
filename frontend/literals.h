// Constants as text that means the same in C and in C++, in any scope.
#pragma once

#include <clang/AST/APValue.h>
#include <clang/AST/ASTContext.h>

#include <optional>
#include <string>

namespace stencilcc::frontend {

// Of a real number, or in braces of an array or a std::array of them. Nothing for a NaN.
std::optional<std::string> literal_of(const clang::APValue& value, clang::QualType type,
                                      const clang::ASTContext& context);

}  // namespace stencilcc::frontend
