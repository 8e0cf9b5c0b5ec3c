// Recognises loops that are written as a call, with the loop's body as an argument.
#pragma once

#include <cstdint>

#include "frontend/unit.h"

namespace stencilcc::frontend {

// Those whose meaning is taken from their documentation. Any other is inlined.
enum class LibraryLoop : std::uint8_t { None, ForEach, Transform, KokkosFor, KokkosReduce, Amrex };

LibraryLoop library_loop_of(const clang::CallExpr* call);
// Whether the statement is a call to one of those, or one that gives a lambda to a loop.
bool is_lambda_loop(const clang::Stmt* stmt);
bool takes_lambda(const clang::FunctionDecl* function);
// Null unless the class has one `operator()`, or one instantiation of it.
const clang::CXXMethodDecl* call_operator(clang::QualType type);
// Whether the type is a class, or an instance of a template, with this qualified name.
bool is_class_named(clang::QualType type, llvm::StringRef space, llvm::StringRef name);

}  // namespace stencilcc::frontend
