// Reaches the private members of the user's classes through their public methods.
//
//   h.nx_        =>  h.nx()
//   h.data_[c]   =>  h.data()[c], or else (&h(-1, -1))[c] where h(-1, -1) is data_[0]
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/ScopeExit.h>

#include <algorithm>

#include "frontend/builder.h"
#include "ir/polynomial.h"
#include "ir/walk.h"

namespace stencilcc::frontend {

using clang::CXXMethodDecl;
using clang::FieldDecl;
using clang::QualType;
using ir::Op;
using ir::Polynomial;
using llvm::dyn_cast;

namespace {

// Those that are defined, with the ones that suit the object's constness first.
std::vector<const CXXMethodDecl*> public_methods(const Outside& object, const FieldDecl* field) {
  std::vector<const CXXMethodDecl*> methods;
  const auto* record = dyn_cast<clang::CXXRecordDecl>(field->getParent());
  if (!record || !object.derived.empty()) return methods;
  for (const CXXMethodDecl* method : record->methods())
    if (method->getAccess() == clang::AS_public && method->isImplicitObjectMemberFunction() &&
        !method->isVirtual() && method->getRefQualifier() != clang::RQ_RValue &&
        method->getBody() &&
        (method->getIdentifier() || method->getOverloadedOperator() == clang::OO_Call ||
         method->getOverloadedOperator() == clang::OO_Subscript))
      methods.push_back(llvm::cast<CXXMethodDecl>(method->getDefinition()));
  // A call on an object that is not const would go to the other overload.
  std::erase_if(methods, [&](const CXXMethodDecl* method) {
    return method->isConst() && !object.type.isConstQualified() &&
           std::ranges::any_of(record->methods(), [&](const CXXMethodDecl* other) {
             return !other->isConst() && other->getDeclName() == method->getDeclName() &&
                    other->getMinRequiredArguments() <= method->getNumParams() &&
                    other->getNumParams() >= method->getNumParams();
           });
  });
  std::ranges::stable_partition(methods, [&](const CXXMethodDecl* method) {
    return method->isConst() == object.type.isConstQualified();
  });
  return methods;
}

// Whether all that the method does is to return the member, or a pointer to its elements.
bool returns(const CXXMethodDecl* method, const FieldDecl* field, bool elements) {
  const auto* body = dyn_cast<clang::CompoundStmt>(method->getBody());
  const auto* exit =
      body && body->size() == 1 ? dyn_cast<clang::ReturnStmt>(body->body_front()) : nullptr;
  if (!exit || !exit->getRetValue() || method->getNumParams() > 0) return false;
  const clang::Expr* value = exit->getRetValue()->IgnoreParenImpCasts();
  if (const auto* call = dyn_cast<clang::CXXMemberCallExpr>(value); call && elements) {
    const CXXMethodDecl* callee = call->getMethodDecl();
    if (callee && callee->getParent()->isInStdNamespace() &&
        llvm::is_contained({"data", "get"}, callee->getNameAsString()))
      value = call->getImplicitObjectArgument()->IgnoreParenImpCasts();
  }
  const auto* member = dyn_cast<clang::MemberExpr>(value);
  return member && member->getMemberDecl() == field &&
         llvm::isa<clang::CXXThisExpr>(member->getBase()->IgnoreParenImpCasts());
}

// What is zero in the integers is zero in unsigned arithmetic too.
Polynomial in_integers(const ir::Expr& expr) {
  const auto part = [&](std::size_t n) { return in_integers(expr->operands[n]); };
  if (const auto value = ir::constant_value(expr)) return *value;
  if (expr->op == Op::Add) return part(0) + part(1);
  if (expr->op == Op::Subtract) return part(0) - part(1);
  if (expr->op == Op::Multiply) return part(0) * part(1);
  const bool widens = (expr->op == Op::Cast || expr->op == Op::Convert) &&
                      expr->type.is_integer() && expr->operands[0]->type.is_integer() &&
                      expr->type.bits >= expr->operands[0]->type.bits;
  return widens ? part(0) : Polynomial::atom(expr);
}

bool is_false(const ir::Expr& test) {
  if (test->op == Op::And) return std::ranges::any_of(test->operands, is_false);
  if (test->op == Op::Or) return std::ranges::all_of(test->operands, is_false);
  if (!ir::is_comparison(test->op) || !test->operands[0]->type.is_integer()) return false;
  const auto gap = (in_integers(test->operands[0]) - in_integers(test->operands[1])).as_constant();
  if (!gap) return false;
  if (*gap == 0) return test->op == Op::Less || test->op == Op::Greater || test->op == Op::NotEqual;
  return test->op == Op::Equal || test->op == (*gap < 0 ? Op::Greater : Op::Less) ||
         test->op == (*gap < 0 ? Op::GreaterEqual : Op::LessEqual);
}

// Small values of the parameters from `point.size()` on, for which the index is zero.
bool find_origin(const ir::Expr& index, const std::vector<ir::Expr>& parameters,
                 std::vector<int>& point) {
  if (point.size() == parameters.size()) return in_integers(index).as_constant() == 0;
  const ir::Expr& parameter = parameters[point.size()];
  for (const int value : {0, 1, -1, -2, -3, -4}) {
    if (value < 0 && parameter->type.kind == ir::Kind::Unsigned) break;
    point.push_back(value);
    if (find_origin(ir::substitute(index, {{parameter->symbol, ir::integer(value)}}), parameters,
                    point))
      return true;
    point.pop_back();
  }
  return false;
}

}  // namespace

Value Builder::private_member(const Outside& whole, const FieldDecl* field) {
  const std::pair key(whole.spelling, field);
  if (const auto known = private_members_.find(key); known != private_members_.end())
    return known->second;
  const QualType type = field->getType();
  const auto methods = public_methods(whole, field);
  const auto getter = [&](bool elements, auto fits) -> const CXXMethodDecl* {
    for (const CXXMethodDecl* method : methods)
      if ((method->isConst() || !whole.type.isConstQualified()) &&
          returns(method, field, elements) && fits(method->getReturnType()))
        return method;
    return nullptr;
  };
  const auto call_of = [&](const CXXMethodDecl* method) {
    premises_.rely_on(method);
    return member_spelling(whole, method->getNameAsString() + "()");
  };

  if (scope_.type(type) && !type.isVolatileQualified()) {
    const CXXMethodDecl* method = getter(false, [&](QualType result) {
      return unit_.context.hasSameUnqualifiedType(result.getNonReferenceType(), type);
    });
    if (!method) refuse(Message::Private, field->getNameAsString());
    // Only the class's own code can change it, and an inlined store to it is refused.
    const Value value = object({.spelling = call_of(method),
                                .name = whole.name + "_" + method->getNameAsString(),
                                .type = type,
                                .through = whole.through});
    read_only_.insert(number(value)->symbol);
    stable_.insert(number(value)->symbol);
    return private_members_[key] = value;
  }

  QualType item = container_element(type);
  if (const QualType owned = std_argument(type, "unique_ptr");
      !owned.isNull() && owned->isArrayType())
    item = unit_.context.getAsArrayType(owned)->getElementType();
  if (type->isPointerType()) item = type->getPointeeType();
  if (type->isArrayType()) item = unit_.context.getAsArrayType(type)->getElementType();
  if (item.isNull() || !scope_.type(item)) refuse(Message::Private, field->getNameAsString());
  const SymbolId id =
      external_field({.spelling = member_spelling(whole, field->getNameAsString()),
                      .name = whole.name.empty() ? field->getNameAsString() : whole.name,
                      .type = unit_.context.getPointerType(item),
                      .through = whole.through},
                     item);
  // There is no pointer to test or to swap, and `*p` is an element like any other.
  origins_[id] = {.spelling = whole.spelling, .type = unit_.context.VoidTy, .decl = whole.decl};
  const bool indirect = type->isPointerType() || !std_argument(type, "unique_ptr").isNull();
  private_members_[key] = indirect ? Value{Pointer{id}} : Value{Array{id}};
  auto forget = llvm::make_scope_exit([&] { private_members_.erase(key); });

  std::string spelling;
  if (const CXXMethodDecl* method = getter(true, [&](QualType result) {
        return result->isPointerType() &&
               unit_.context.hasSameUnqualifiedType(result->getPointeeType(), item);
      })) {
    spelling = call_of(method);
    if (method->getReturnType()->getPointeeType().isConstQualified()) read_only_.insert(id);
  }
  for (const CXXMethodDecl* method : methods)
    if (spelling.empty()) spelling = first_element(whole, method, id);
  if (spelling.empty()) refuse(Message::Private, field->getNameAsString());
  region_[id].spelling = region_[id].address = spelling;
  forget.release();
  return private_members_.at(key);
}

// A pointer to element zero of the field, written with this accessor. Empty if it cannot be.
std::string Builder::first_element(const Outside& whole, const CXXMethodDecl* method,
                                   SymbolId field) {
  const auto is_index = [](const clang::ParmVarDecl* parameter) {
    return parameter->getType()->isBuiltinType() && parameter->getType()->isIntegerType();
  };
  if (!method->getReturnType()->isLValueReferenceType() || method->getNumParams() > 5 ||
      !std::ranges::all_of(method->parameters(), is_index))
    return "";
  std::vector<Expr> parameters;
  Value result;
  ir::Block body;
  try {
    // The same accessor is probably being inlined just now.
    const llvm::SaveAndRestore bindings(bindings_, {});
    const llvm::SaveAndRestore declared(declared_, {});
    frames_.push_back({.function = method, .call = current_, .self = share({whole})});
    const auto leave = llvm::make_scope_exit([&] { frames_.pop_back(); });
    for (const clang::ParmVarDecl* parameter : method->parameters()) {
      parameters.push_back(region_.read(add_local("index", type_of(parameter->getType()))));
      stable_.insert(parameters.back()->symbol);
      bind(parameter, {Number{parameters.back()}});
    }
    body = nested([&] { result = inline_body("element"); });
  } catch (const Refusal&) {
    return "";
  }
  std::vector<int> point;
  if (!ir::assigned(body).empty() || !result.as<Cell>() || number(result)->symbol != field ||
      !find_origin(with_values(number(result)->operands[0]), parameters, point))
    return "";
  // Element zero may lie in a halo that the accessor asserts it is not asked for.
  ir::Substitution origin;
  for (const auto& [parameter, value] : llvm::zip(parameters, point))
    origin[parameter->symbol] = ir::integer(value);
  bool fires = false;
  ir::visit(body, [&](const ir::Stmt& stmt) {
    if (const auto* check = stmt.as<ir::Assert>())
      fires = fires || is_false(ir::substitute(with_values(check->condition), origin));
  });
  if (fires) return "";

  premises_.rely_on(method);
  if (method->getReturnType()->getPointeeType().isConstQualified()) read_only_.insert(field);
  std::string object =
      whole.spelling.starts_with('*') ? "(" + whole.spelling + ")" : whole.spelling;
  if (whole.type.isConstQualified() && !method->isConst()) {
    const auto name = scope_.spell(method->getParent());
    if (!name) return "";
    object = fmt::format("const_cast<{}&>({})", *name, whole.spelling);
  }
  if (method->getOverloadedOperator() == clang::OO_Subscript)
    return fmt::format("(&{}[{}])", object, fmt::join(point, ", "));
  if (method->getIdentifier()) object += "." + method->getNameAsString();
  return fmt::format("(&{}({}))", object, fmt::join(point, ", "));
}

}  // namespace stencilcc::frontend
