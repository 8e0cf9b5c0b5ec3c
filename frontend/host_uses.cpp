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

// For a parameter, or a member of the kernel's own object.
std::string address_of(const Expr* expr) {
  expr = expr->IgnoreParenCasts();
  const auto* member = dyn_cast<MemberExpr>(expr);
  const std::string name = array_of(expr);
  if (name.empty() || (!isa_and_nonnull<ParmVarDecl>(variable_of(expr)) &&
                       !(member && isa<CXXThisExpr>(member->getBase()->IgnoreParenImpCasts()))))
    return "";
  std::string text = member ? "this->" + name : name;
  if (expr->getType()->isPointerType()) return text;
  const QualType element = container_element(expr->getType());
  return element.isNull() || element->isBooleanType() ? "" : text + ".data()";
}

class Finder {
 public:
  Finder(const Unit& unit, const Kernel& kernel, const std::vector<ir::Site>& sites)
      : unit_(unit), kernel_(kernel), sites_(sites) {}

  std::vector<ir::HostUse> run() {
    search(kernel_.function->getBody());
    std::erase_if(uses_, [&](const ir::HostUse& use) {
      return updated_.contains(use.array) || updated_.contains("") ||
             (use.array.empty() && !updated_.empty());
    });
    return uses_;
  }

 private:
  void search(const Stmt* stmt) {
    const SourceLocation place = unit_.sources.getExpansionLoc(stmt->getBeginLoc());
    const unsigned offset = unit_.sources.getFileOffset(place);
    const auto holds_it = [&](const ir::Site& site) {
      return site.begin <= offset && offset < site.end;
    };
    if (!isa<Expr>(stmt))
      std::ranges::for_each(parts_of(stmt), [&](const Stmt* part) { search(part); });
    else if (std::ranges::none_of(sites_, holds_it) &&
             (!kernel_.scop || kernel_.scop->holds(unit_.position(place))))
      look_into(stmt, static_cast<int>(unit_.sources.getSpellingLineNumber(place)), false);
  }

  // In a callee, only the globals are new: what it is given has been noted.
  void look_into(const Stmt* stmt, int line, bool in_callee) {
    const auto note = [&](const Expr* array, bool is_direct) {
      const VarDecl* variable = variable_of(array->IgnoreParenCasts());
      if (in_callee && !(variable && variable->hasGlobalStorage())) return;
      uses_.push_back({line, array_of(array), in_callee ? "" : address_of(array), is_direct});
    };
    if (const auto* element = dyn_cast<ArraySubscriptExpr>(stmt)) note(element->getBase(), true);
    if (const auto* target = dyn_cast<UnaryOperator>(stmt);
        target && target->getOpcode() == UO_Deref && target->getType()->isArithmeticType())
      note(target->getSubExpr(), true);
    if (const auto* call = dyn_cast<CallExpr>(stmt)) {
      const FunctionDecl* callee = call->getDirectCallee();
      callee = callee ? callee->getDefinition() : nullptr;
      if (!kernel_.others.contains(callee)) {
        for (const Expr* argument : given_to(call)) note(argument, false);
        if (callee && callee->getBody() && !unit_.is_system(callee) && seen_.insert(callee).second)
          look_into(callee->getBody(), line, true);
      }
    }
    for (const Stmt* part : parts_of(stmt)) look_into(part, line, in_callee);
  }

  std::vector<const Expr*> given_to(const CallExpr* call) {
    const FunctionDecl* callee = call->getDirectCallee();
    const std::string name = callee ? callee->getNameAsString() : "";
    if (name == "stencil_update_host") updated_.insert(array_of(call->getArg(0)));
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
  std::vector<ir::HostUse> uses_;
  std::set<std::string> updated_;
  std::set<const FunctionDecl*> seen_;
};

}  // namespace

void note_host_uses(const Unit& unit, const Kernel& kernel, const std::vector<Refusal>& refusals,
                    std::vector<ir::Site>& sites) {
  const std::vector<ir::HostUse> uses = Finder(unit, kernel, sites).run();
  const auto* body = dyn_cast<CompoundStmt>(kernel.function->getBody());
  for (ir::Site& site : sites) {
    site.host_uses = uses;
    if (!refusals.empty())
      site.unsplit_line =
          static_cast<int>(unit.sources.getExpansionLineNumber(refusals[0].location));
    if (body && !kernel.scop && body->getLBracLoc().isFileID() &&
        unit.sources.getFileID(body->getLBracLoc()) == unit.file)
      site.kernel_start = unit.sources.getFileOffset(body->getLBracLoc()) + 1;
  }
}

}  // namespace stencilcc::frontend
