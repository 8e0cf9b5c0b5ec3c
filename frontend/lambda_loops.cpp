#include "frontend/lambda_loops.h"

#include <clang/AST/DeclTemplate.h>

namespace stencilcc::frontend {
namespace {

using namespace clang;

bool is_named_in(const NamedDecl* decl, StringRef space, StringRef name) {
  if (!decl || !decl->getIdentifier() || decl->getName() != name) return false;
  const auto* outer = dyn_cast<NamespaceDecl>(decl->getDeclContext()->getRedeclContext());
  return outer && outer->getName() == space &&
         outer->getParent()->getRedeclContext()->isTranslationUnit();
}

bool runs_a_loop(const Stmt* stmt, std::set<const FunctionDecl*>& seen);

bool hands_lambda_to_loop(const Stmt* stmt, std::set<const FunctionDecl*>& seen) {
  const auto* call = dyn_cast<CallExpr>(stmt);
  const FunctionDecl* callee = call ? call->getDirectCallee() : nullptr;
  if (!callee) return false;
  if (library_loop_of(call) != LibraryLoop::None) return true;
  return takes_lambda(callee) && !callee->isInStdNamespace() && callee->getBody() &&
         seen.insert(callee).second && runs_a_loop(callee->getBody(), seen);
}

bool runs_a_loop(const Stmt* stmt, std::set<const FunctionDecl*>& seen) {
  return is_loop(stmt) || hands_lambda_to_loop(stmt, seen) ||
         llvm::any_of(parts_of(stmt), [&](const Stmt* part) { return runs_a_loop(part, seen); });
}

}  // namespace

LibraryLoop library_loop_of(const CallExpr* call) {
  const FunctionDecl* callee = call->getDirectCallee();
  if (is_std(callee, "for_each")) return LibraryLoop::ForEach;
  if (is_std(callee, "transform")) return LibraryLoop::Transform;
  if (is_named_in(callee, "Kokkos", "parallel_for")) return LibraryLoop::KokkosFor;
  if (is_named_in(callee, "Kokkos", "parallel_reduce")) return LibraryLoop::KokkosReduce;
  return is_named_in(callee, "amrex", "ParallelFor") ? LibraryLoop::Amrex : LibraryLoop::None;
}

bool is_lambda_loop(const Stmt* stmt) {
  std::set<const FunctionDecl*> seen;
  return hands_lambda_to_loop(stmt, seen);
}

bool takes_lambda(const FunctionDecl* function) {
  return llvm::any_of(function->parameters(), [](const ParmVarDecl* parameter) {
    const CXXRecordDecl* record = parameter->getType().getNonReferenceType()->getAsCXXRecordDecl();
    return record && record->isLambda();
  });
}

const CXXMethodDecl* call_operator(QualType type) {
  const CXXRecordDecl* record = type.getNonReferenceType()->getAsCXXRecordDecl();
  if (!record || !record->hasDefinition()) return nullptr;
  std::vector<const FunctionDecl*> all;
  const DeclarationName name = record->getASTContext().DeclarationNames.getCXXOperatorName(OO_Call);
  for (const NamedDecl* found : record->lookup(name)) {
    if (const auto* generic = dyn_cast<FunctionTemplateDecl>(found))
      llvm::copy_if(generic->specializations(), std::back_inserter(all),
                    [](const FunctionDecl* instance) { return instance->isUsed(); });
    else
      all.push_back(dyn_cast<FunctionDecl>(found));
  }
  return all.size() == 1 ? dyn_cast_or_null<CXXMethodDecl>(all[0]) : nullptr;
}

bool is_class_named(QualType type, StringRef space, StringRef name) {
  return is_named_in(type.getNonReferenceType()->getAsCXXRecordDecl(), space, name);
}

}  // namespace stencilcc::frontend
