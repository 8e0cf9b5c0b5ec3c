#include "frontend/host_uses.h"

#include <clang/AST/ExprCXX.h>

#include <algorithm>

namespace stencilcc::frontend {
namespace {

using namespace clang;

// Whether a function that is given this could reach an array's elements.
bool leads_to_data(const Expr* argument) {
  const QualType type = argument->IgnoreParenImpCasts()->getType();
  if (!type->isPointerType() && !type->isArrayType()) return type->isRecordType();
  return !type->getPointeeOrArrayElementType()->isCharType() && !type->isFunctionPointerType();
}

// The parameter, global or member that the expression starts from. Empty for anything that could
// lead to an array of another name.
std::string array_of(const Expr* expr) {
  expr = expr->IgnoreParenCasts();
  if (const auto* element = dyn_cast<ArraySubscriptExpr>(expr)) return array_of(element->getBase());
  if (const auto* operation = dyn_cast<UnaryOperator>(expr))
    return array_of(operation->getSubExpr());
  const auto* method = dyn_cast<CXXMemberCallExpr>(expr);
  if (method && !container_element(method->getObjectType()).isNull())
    return array_of(method->getImplicitObjectArgument());
  if (expr->getType()->isRecordType() && container_element(expr->getType()).isNull()) return "";
  if (const auto* member = dyn_cast<MemberExpr>(expr))
    return member->getMemberDecl()->getNameAsString();
  const VarDecl* variable = variable_of(expr);
  if (!variable || expr->getType()->getPointeeOrArrayElementType()->isRecordType() !=
                       expr->getType()->isRecordType())
    return "";
  const QualType type = variable->getType();
  const bool is_other_name =
      variable->isLocalVarDecl() && (type->isPointerType() || type->isReferenceType());
  return is_other_name ? "" : variable->getNameAsString();
}

class Finder {
 public:
  Finder(const Unit& unit, const Kernel& kernel, const std::vector<ir::Site>& sites)
      : unit_(unit), kernel_(kernel), sites_(sites) {}

  void search(const Stmt* stmt) {
    const SourceLocation place = unit_.sources.getExpansionLoc(stmt->getBeginLoc());
    const unsigned offset = unit_.sources.getFileOffset(place);
    const auto holds_it = [&](const ir::Site& site) {
      return site.begin <= offset && offset < site.end;
    };
    if (isa<Expr>(stmt) && (std::ranges::any_of(sites_, holds_it) ||
                            (kernel_.scop && !kernel_.scop->holds(unit_.position(place)))))
      return;
    const auto note = [&](const Expr* array) {
      uses.push_back(
          {static_cast<int>(unit_.sources.getSpellingLineNumber(place)), array_of(array)});
    };
    if (const auto* element = dyn_cast<ArraySubscriptExpr>(stmt)) note(element->getBase());
    if (const auto* target = dyn_cast<UnaryOperator>(stmt);
        target && target->getOpcode() == UO_Deref && target->getType()->isArithmeticType())
      note(target->getSubExpr());
    if (const auto* call = dyn_cast<CallExpr>(stmt)) std::ranges::for_each(given_to(call), note);
    std::ranges::for_each(parts_of(stmt), [&](const Stmt* part) { search(part); });
  }

  std::vector<ir::HostUse> uses;
  bool moves_arrays = false;

 private:
  std::vector<const Expr*> given_to(const CallExpr* call) {
    const FunctionDecl* callee = call->getDirectCallee();
    const std::string name = callee ? callee->getNameAsString() : "";
    moves_arrays = moves_arrays || name == "stencil_update_host";
    std::vector<const Expr*> given(call->arg_begin(), call->arg_end());
    if (const auto* method = dyn_cast<CXXMemberCallExpr>(call)) {
      // A method without arguments that changes nothing and gives an integer is asked for a size.
      if (given.empty() && call->getType()->isIntegerType() && method->getMethodDecl() &&
          method->getMethodDecl()->isConst())
        return {};
      given.push_back(method->getImplicitObjectArgument());
    }
    // The library's own classes, such as streams and clocks, hold none of the user's arrays.
    std::erase_if(given, [&](const Expr* argument) {
      const clang::Type* type =
          argument->IgnoreParenImpCasts()->getType()->getPointeeOrArrayElementType();
      const RecordDecl* record = type->getAsRecordDecl();
      return !leads_to_data(argument) || name == "swap" || name.starts_with("stencil_") ||
             (record && unit_.is_system(record) && container_element(QualType(type, 0)).isNull());
    });
    return given;
  }

  const Unit& unit_;
  const Kernel& kernel_;
  const std::vector<ir::Site>& sites_;
};

}  // namespace

void note_host_uses(const Unit& unit, const Kernel& kernel, std::vector<ir::Site>& sites) {
  Finder finder(unit, kernel, sites);
  finder.search(kernel.function->getBody());
  if (finder.moves_arrays) return;
  for (ir::Site& site : sites) site.host_uses = finder.uses;
}

}  // namespace stencilcc::frontend
