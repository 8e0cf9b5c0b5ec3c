// Accepts two things that g++ does, and Clang refuses in C++:
//
//   double (*a)[nj][ni] = (double (*)[nj][ni])block;   a cast to a variable-length type
//   auto& [u, v] = state;                              a structured binding in an OpenMP region
#pragma once

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>

namespace stencilcc::frontend {

// Prints Clang's messages but those, and mends the tree.
class LenientPrinter : public clang::TextDiagnosticPrinter {
 public:
  LenientPrinter(llvm::raw_ostream& messages, clang::CompilerInstance& compiler);

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& info) override;

 private:
  clang::CompilerInstance* compiler_;
  bool is_skipping_ = false;
};

}  // namespace stencilcc::frontend
