#include "frontend/exact_marks.h"

#include <clang/AST/ASTLambda.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/TypeLoc.h>
#include <clang/Lex/Lexer.h>
#include <functional>
#include "frontend/instances.h"

namespace stencilcc::frontend {
namespace {

// Where its attribute goes: before a function, or after a lambda's parameters.
std::optional<Position> attribute_place(const Unit& unit, const clang::FunctionDecl* function) {
  const auto* body = llvm::dyn_cast_or_null<clang::CompoundStmt>(function->getBody());
  if (!body || !body->getLBracLoc().isFileID() || !unit.is_in_file(body->getLBracLoc()))
    return std::nullopt;
  if (clang::isLambdaCallOperator(function)) {
    const clang::FunctionTypeLoc type = function->getFunctionTypeLoc();
    const clang::SourceLocation close = type ? type.getRParenLoc() : clang::SourceLocation();
    if (close.isInvalid() || !close.isFileID()) return std::nullopt;
    const Position after = close.getRawEncoding() + 1;
    // Compilers disagree on where it stands among the specifiers.
    const llvm::StringRef next = unit.text({unit.next_code(after), unit.next_code(after) + 1});
    return unit.text({after - 1, after}) == ")" && (next == "{" || next == "-")
               ? std::optional(after)
               : std::nullopt;
  }
  clang::SourceLocation start = function->getInnerLocStart();
  if (start.isMacroID() &&
      !clang::Lexer::isAtStartOfMacroExpansion(start, unit.sources, unit.context.getLangOpts()))
    return std::nullopt;
  return unit.position(start);
}

bool has_arithmetic(const clang::Stmt* stmt) {
  if (const auto* expr = llvm::dyn_cast<clang::Expr>(stmt);
      expr && !expr->getType().isNull() &&
      (expr->isTypeDependent() || expr->getType()->isFloatingType()))
    return true;
  return std::ranges::any_of(parts_of(stmt), has_arithmetic);
}

}  // namespace

std::map<Position, std::string> exact_marks(const Unit& unit, const clang::FunctionDecl* kernel) {
  std::map<Position, std::string> marks;
  const auto place = attribute_place(unit, kernel);
  if (!place) return marks;
  const std::function<void(const clang::Stmt*)> search = [&](const clang::Stmt* stmt) {
    std::ranges::for_each(parts_of(stmt), search);
    const auto* lambda = llvm::dyn_cast<clang::LambdaExpr>(stmt);
    if (!lambda) return;
    search(lambda->getBody());
    if (const auto own = attribute_place(unit, lambda->getCallOperator());
        own && has_arithmetic(lambda->getBody()))
      marks[*own] = " STENCILCC_EXACT";
  };
  search(kernel->getBody());
  if (marks.empty() && !has_arithmetic(kernel->getBody())) return marks;
  marks[*place] = "STENCILCC_EXACT ";
  const Position inside = unit.position(kernel->getBody()->getBeginLoc()) + 1;
  marks[inside] = unit.text({inside, inside + 1}).trim().empty() ? " STENCILCC_EXACT_BODY"
                                                                 : " STENCILCC_EXACT_BODY ";
  return marks;
}

bool takes_liberties(const Unit& unit) {
  const std::function<bool(const clang::Decl*)> names_processor = [&](const clang::Decl* decl) {
    if (unit.sources.isInSystemHeader(decl->getLocation())) return false;
    if (const auto* pattern = llvm::dyn_cast<clang::TemplateDecl>(decl))
      return pattern->getTemplatedDecl() && names_processor(pattern->getTemplatedDecl());
    if (llvm::isa<clang::FunctionDecl>(decl))
      return decl->hasAttr<clang::TargetAttr>() || decl->hasAttr<clang::TargetClonesAttr>();
    const auto* context = llvm::dyn_cast<clang::DeclContext>(decl);
    return context && llvm::any_of(context->decls(), names_processor);
  };
  return unit.directives.sets_compiler_options ||
         llvm::any_of(unit.context.getTranslationUnitDecl()->decls(), names_processor);
}

std::map<Position, std::string> register_marks(const Unit& unit,
                                               const clang::FunctionDecl* kernel) {
  constexpr llvm::StringLiteral keyword = "register";
  std::map<Position, std::string> marks;
  for (const clang::Decl* decl : kernel->decls()) {
    const auto* variable = llvm::dyn_cast<clang::VarDecl>(decl);
    if (unit.cplusplus() || !variable || variable->getStorageClass() != clang::SC_Register ||
        variable->hasAttrs() || variable->getBeginLoc().isMacroID())
      continue;
    const Position begin = unit.position(variable->getBeginLoc());
    const std::size_t at = unit.text({begin, unit.position(variable->getLocation())}).find(keyword);
    if (at == llvm::StringRef::npos) continue;
    marks[begin + at] = "STENCILCC_WITHOUT(";
    marks[begin + at + keyword.size()] = ")";
  }
  return marks;
}

bool is_marked_exact(const Unit& unit, const clang::FunctionDecl* kernel,
                     const clang::FunctionDecl* function) {
  const clang::FunctionDecl* text = written(kernel);
  return attribute_place(unit, text) &&
         (function == kernel ||
          (clang::isLambdaCallOperator(function) &&
           unit.extent(text->getBody()).holds(unit.position(function->getLocation())) &&
           attribute_place(unit, written(function))));
}

}  // namespace stencilcc::frontend
