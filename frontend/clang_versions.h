// What is spelled differently in Clang 19 and in Clang 22.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/Version.h>

namespace stencilcc::frontend {

inline clang::QualType type_of_record(const clang::TypeDecl* record) {
  return record->getASTContext().getTypeDeclType(record);
}

template <class Clause>
auto variables_of(const Clause* clause) {
  return llvm::make_range(clause->varlist_begin(), clause->varlist_end());
}

#if CLANG_VERSION_MAJOR < 22

inline void print_canonical_types(clang::PrintingPolicy& policy) {
  policy.PrintCanonicalTypes = true;
}

// The classes before the `::` in a name.
inline std::vector<clang::QualType> qualifying_types(const clang::DeclRefExpr* name) {
  std::vector<clang::QualType> types;
  for (const auto* scope = name->getQualifier(); scope; scope = scope->getPrefix())
    types.emplace_back(scope->getAsType(), 0);
  return types;
}

// Whether it is an alias that is written with `std::`.
inline bool is_std_alias(const clang::Type* type) {
  const auto* named = llvm::dyn_cast<clang::ElaboratedType>(type);
  const auto* space =
      named && named->getQualifier() ? named->getQualifier()->getAsNamespace() : nullptr;
  return space && space->isStdNamespace() &&
         llvm::isa<clang::TypedefType, clang::UsingType>(named->getNamedType());
}

#else

inline void print_canonical_types(clang::PrintingPolicy& policy) { policy.PrintAsCanonical = true; }

inline std::vector<clang::QualType> qualifying_types(const clang::DeclRefExpr* name) {
  std::vector<clang::QualType> types;
  for (auto scope = name->getQualifier(); scope.getKind() == clang::NestedNameSpecifier::Kind::Type;
       scope = scope.getAsType()->getPrefix())
    types.emplace_back(scope.getAsType(), 0);
  return types;
}

inline bool is_std_alias(const clang::Type* type) {
  if (!llvm::isa<clang::TypedefType, clang::UsingType>(type) ||
      type->getPrefix().getKind() != clang::NestedNameSpecifier::Kind::Namespace)
    return false;
  return type->getPrefix().getAsNamespaceAndPrefix().Namespace->getNamespace()->isStdNamespace();
}

#endif

}  // namespace stencilcc::frontend
