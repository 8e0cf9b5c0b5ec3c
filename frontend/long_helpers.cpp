#include "frontend/long_helpers.h"

#include <clang/AST/ASTContext.h>

#include <algorithm>

#include "ir/kept_call.h"
#include "ir/walk.h"

namespace stencilcc::frontend {
namespace {

constexpr std::int64_t least_statements = 24;

// Whether the code reaches nothing that can change, but through its parameters.
bool needs_no_context(const clang::Stmt* stmt, int depth = 0) {
  constexpr int deepest = 8;
  if (!stmt) return true;
  const clang::ValueDecl* decl = nullptr;
  if (const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(stmt)) decl = name->getDecl();
  if (const auto* variable = llvm::dyn_cast_or_null<clang::VarDecl>(decl);
      variable && !variable->hasLocalStorage()) {
    const clang::QualType type = variable->getASTContext().getBaseElementType(variable->getType());
    return type.isConstQualified() && type->isArithmeticType();
  }
  if (llvm::isa<clang::CXXConstructExpr, clang::CXXMemberCallExpr, clang::CXXDefaultArgExpr,
                clang::InitListExpr>(stmt) &&
      !llvm::cast<clang::Expr>(stmt)->getType()->isArrayType())
    return false;
  if (const auto* function = llvm::dyn_cast_or_null<clang::FunctionDecl>(decl))
    return depth < deepest && needs_no_context(function->getBody(), depth + 1);
  return std::ranges::all_of(
      stmt->children(), [&](const clang::Stmt* part) { return needs_no_context(part, depth); });
}

// The name must lead to this function whatever the arguments' exact types are.
std::optional<std::string> plain_name(const clang::CallExpr* source,
                                      const clang::FunctionDecl* function) {
  const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(source->getCallee()->IgnoreImpCasts());
  if (!name || name->hadMultipleCandidates() || source->usesADL() || !function->getIdentifier() ||
      llvm::isa<clang::CXXMethodDecl>(function) || function->isTemplateInstantiation() ||
      llvm::isa<clang::UsingShadowDecl>(name->getFoundDecl()) ||
      name->getDecl()->isLocalExternDecl())
    return std::nullopt;
  std::string text;
  llvm::raw_string_ostream stream(text);
  clang::PrintingPolicy policy = function->getASTContext().getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  function->printQualifiedName(stream, policy);
  return text;
}

std::optional<ir::Expr> argument_of(const ir::Region& region, const clang::ParmVarDecl* parameter,
                                    const Value& value) {
  const clang::QualType type = parameter->getType();
  if (const auto* number = value.as<Number>())
    return type->isArithmeticType() && !type->isEnumeralType() ? std::optional(number->expr)
                                                               : std::nullopt;
  const auto* pointer = value.as<Pointer>();
  if (!pointer || !type->isPointerType()) return std::nullopt;
  const ir::Symbol& field = region[pointer->field];
  std::vector<ir::Expr> index = pointer->index;
  index.push_back(pointer->offset.value_or(ir::integer(0)));
  const std::size_t dropped = field.axes.size() - index.size();
  std::size_t rank = 0;
  for (const clang::Type* item = type->getPointeeType().getTypePtr(); item->isArrayType(); ++rank)
    item = item->getArrayElementTypeNoTypeQual();
  if (rank != dropped || type->isVoidPointerType() || (dropped > 0 && !field.nested))
    return std::nullopt;
  index.resize(field.axes.size(), ir::integer(0));
  return ir::slice(region.read(pointer->field, std::move(index)), dropped);
}

}  // namespace

std::optional<ir::If> as_kept_call(const ir::Region& region, const clang::CallExpr* source,
                                   const clang::FunctionDecl* definition,
                                   const std::vector<Value>& arguments, const ir::Block& inlined) {
  bool is_one_point = true;
  ir::visit(inlined, [&](const ir::Stmt& stmt) {
    const auto* loop = stmt.as<ir::Loop>();
    const auto is_size = [&](const ir::Expr& node) {
      return node->op == ir::Op::Read && region[node->symbol].role != ir::Role::Counter;
    };
    if (stmt.as<ir::Swap>() ||
        (loop && (ir::any(loop->first, is_size) || ir::any(loop->bound, is_size))))
      is_one_point = false;
  });
  if (!definition->getReturnType()->isVoidType() || !is_one_point ||
      ir::statement_count(inlined) < least_statements || !needs_no_context(definition->getBody()))
    return std::nullopt;
  const auto name = plain_name(source, definition);
  std::vector<ir::Expr> operands;
  for (const auto& [parameter, value] : llvm::zip(definition->parameters(), arguments))
    if (const auto operand = argument_of(region, parameter, value)) operands.push_back(*operand);
  if (!name || operands.size() != arguments.size() || std::ranges::none_of(operands, ir::is_slice))
    return std::nullopt;
  return ir::keep_call(*name, std::move(operands), inlined);
}

}  // namespace stencilcc::frontend
