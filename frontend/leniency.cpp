#include "frontend/leniency.h"

#include <clang/Basic/DiagnosticSema.h>
#include <clang/Basic/Version.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Scope.h>
#include <clang/Sema/Sema.h>

namespace stencilcc::frontend {
namespace {

bool is_sized_pointer(clang::QualType type) {
  return !type.isNull() && type->isPointerType() && type->isVariablyModifiedType();
}

bool converts_between_sized_pointers(const clang::Diagnostic& info) {
  if (info.getID() != clang::diag::err_init_conversion_failed) return false;
  int count = 0;
  for (unsigned n = 0; n < info.getNumArgs(); ++n) {
    if (info.getArgKind(n) != clang::DiagnosticsEngine::ak_qualtype) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how a diagnostic holds a type.
    void* const type = reinterpret_cast<void*>(info.getRawArg(n));
    if (is_sized_pointer(clang::QualType::getFromOpaquePtr(type))) ++count;
  }
  return count >= 2;
}

// Clang has wrapped each in a mark of its error, which would spread to every use of the variable.
void restore_initialisers(const clang::Scope& scope) {
  for (clang::Decl* decl : scope.decls()) {
    auto* variable = llvm::dyn_cast<clang::VarDecl>(decl);
    if (!variable || !is_sized_pointer(variable->getType())) continue;
    auto* mark = llvm::dyn_cast_or_null<clang::RecoveryExpr>(variable->getInit());
    if (!mark || mark->subExpressions().size() != 1) continue;
    variable->setInit(mark->subExpressions()[0]);
    variable->setInvalidDecl(false);
  }
}

}  // namespace

LenientPrinter::LenientPrinter(llvm::raw_ostream& messages, clang::CompilerInstance& compiler)
#if CLANG_VERSION_MAJOR < 22
    : TextDiagnosticPrinter(messages, &compiler.getDiagnosticOpts()),
#else
    : TextDiagnosticPrinter(messages, compiler.getDiagnosticOpts()),
#endif
      compiler_(&compiler) {
}

void LenientPrinter::HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                                      const clang::Diagnostic& info) {
  const bool converts = converts_between_sized_pointers(info);
  // A library may refuse any compiler but the one that built it, and that one compiles the output.
  const bool refuses_clang = info.getID() == clang::diag::err_static_assert_failed &&
                             compiler_->getSourceManager().isInSystemHeader(info.getLocation()) &&
                             compiler_->getSema().CurContext->isFileContext();
  if (level != clang::DiagnosticsEngine::Note)
    is_skipping_ =
        converts || refuses_clang || info.getID() == clang::diag::err_capture_binding_openmp;
  if (!is_skipping_) TextDiagnosticPrinter::HandleDiagnostic(level, info);
  if (!converts) return;
  // The next token is the first chance to act once the declarator is finished.
  compiler_->getPreprocessor().setTokenWatcher([this](const clang::Token&) {
    if (const clang::Scope* scope = compiler_->getSema().getCurScope())
      restore_initialisers(*scope);
  });
}

}  // namespace stencilcc::frontend
