// A kernel's signature, and one region for its whole body, from which its extents are found.
#include "frontend/interfaces.h"

#include <fmt/format.h>

#include "frontend/builder.h"

namespace stencilcc::frontend {

using namespace clang;

namespace {

std::string plain_spelling(const Unit& unit, QualType type) {
  PrintingPolicy policy = unit.context.getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  policy.Bool = unit.cplusplus();
  return type.getCanonicalType().getUnqualifiedType().getAsString(policy);
}

std::optional<ir::Type> number_type(const Unit& unit, const Scope& scope, QualType type) {
  std::optional<ir::Type> result = scope.type(type);
  if (!result || type.isVolatileQualified()) return std::nullopt;
  if (const auto* enumeration = type->getAs<EnumType>())
    type = enumeration->getDecl()->getIntegerType();
  result->spelling = plain_spelling(unit, type);
  return result;
}

std::optional<ir::Formal> formal_of(const Unit& unit, const Scope& scope,
                                    const ParmVarDecl* parameter) {
  using enum ir::Formal::Form;
  const QualType type = parameter->getType().getNonReferenceType();
  const bool is_variable =
      parameter->getType()->isLValueReferenceType() && !type.isConstQualified();
  ir::Formal formal{.name = parameter->getName().empty() ? "unused" : parameter->getNameAsString(),
                    .form = is_variable ? Reference : Value,
                    .spelling = plain_spelling(unit, type)};
  QualType element = type;
  if (type->isPointerType() && !is_variable) {
    formal.form = Pointer;
    element = unit.context.getBaseElementType(type->getPointeeType());
  } else if (const QualType item = std_argument(type, "span"); !item.isNull() && !is_variable) {
    const auto* span = cast<ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
    if (!span->getTemplateArgs()[1].getAsIntegral().isAllOnes()) return std::nullopt;
    formal.form = Span;
    element = item;
  }
  const auto number = number_type(unit, scope, element);
  if (!number || parameter->getType()->isRValueReferenceType()) return std::nullopt;
  formal.type = *number;
  formal.is_const = element.isConstQualified();
  return formal;
}

void describe_signature(const Unit& unit, const Scope& scope, const FunctionDecl* function,
                        ir::Interface& interface) {
  if (isa<CXXMethodDecl>(function)) interface.refusal = "it is a method";
  if (function->isVariadic() || function->isMain() || !function->getIdentifier())
    interface.refusal = "it is not an ordinary function";
  for (const ParmVarDecl* parameter : function->parameters()) {
    if (const auto formal = formal_of(unit, scope, parameter))
      interface.formals.push_back(*formal);
    else
      interface.refusal =
          fmt::format("'{}' is not a number, or a pointer to numbers or a span of them",
                      parameter->getNameAsString());
  }
  if (function->getReturnType()->isVoidType()) return;
  interface.result = number_type(unit, scope, function->getReturnType());
  if (!interface.result) interface.refusal = "its result is not a number";
}

std::optional<ir::SymbolId> field_of(const Value& value) {
  if (const auto* array = value.as<Array>()) return array->field;
  if (const auto* pointer = value.as<Pointer>()) return pointer->field;
  return std::nullopt;
}

}  // namespace

// Whatever the statement does with its variables goes unseen, so their values must count as used.
void Builder::pass_over(const Stmt* source, const Refusal& refusal) {
  const Extent extent = unit_.extent(source);
  const std::function<void(const Stmt*)> search = [&](const Stmt* stmt) {
    if (const auto* call = dyn_cast<CallExpr>(stmt))
      if (!call->getDirectCallee() || !unit_.is_system(call->getDirectCallee()))
        gaps_->may_change_globals = true;
    std::ranges::for_each(parts_of(stmt), search);
    if (const auto* lambda = dyn_cast<LambdaExpr>(stmt)) search(lambda->getBody());
    const auto* use = dyn_cast<DeclRefExpr>(stmt);
    const auto* variable = use ? dyn_cast<VarDecl>(use->getDecl()) : nullptr;
    if (!variable || extent.holds(unit_.position(variable->getLocation()))) return;
    const bool is_number = scope_.type(variable->getType()).has_value();
    if (!variable->hasLocalStorage()) {
      if (!variable->getType().isConstQualified() && !unit_.is_system(variable))
        gaps_->may_change_globals = true;
      return;
    }
    if (is_number && (usage_.changes_in(variable, extent) || usage_.escapes(variable)) &&
        variable->getType()->isIntegerType())
      throw Refusal(refusal);
    const auto bound = bindings_.find(variable);
    if (bound == bindings_.end()) {
      if (!is_number) gaps_->variables.insert(variable);
    } else if (is_number) {
      keep(number(bound->second.value));
    } else if (const auto field = field_of(bound->second.value)) {
      const ir::Symbol& array = region_[*field];
      if (array.role == ir::Role::Local)
        keep(region_.read(*field, std::vector(array.axes.size(), ir::integer(0))));
      else
        gaps_->variables.insert(dyn_cast_or_null<VarDecl>(source_of(*field)));
    } else {
      gaps_->variables.insert(kernel_.function->param_begin(), kernel_.function->param_end());
    }
  };
  search(source);
}

void Builder::keep(const Expr& value) {
  const SymbolId id = region_.add({.name = "result",
                                   .type = value->type,
                                   .role = ir::Role::External,
                                   .spelling = "stencil_result"});
  emit(ir::Assign{region_.read(id), value});
}

ir::Region Builder::whole_function(Gaps& gaps) {
  gaps_ = &gaps;
  const Value result = inline_body("result");
  keep(kernel_.function->getReturnType()->isVoidType() ? ir::integer(0) : number(result));
  return finish();
}

ir::Interface interface_of(const Unit& unit, Usage& usage, Kernel kernel) {
  const FunctionDecl* function = kernel.function;
  const Extent body = unit.extent(function->getBody());
  const SourceLocation place = unit.sources.getExpansionLoc(function->getLocation());
  ir::Interface interface{
      .name = function->getNameAsString(),
      .location = {static_cast<int>(unit.sources.getExpansionLineNumber(place)),
                   static_cast<int>(unit.sources.getExpansionColumnNumber(place))}};
  PrintingPolicy policy = unit.context.getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  llvm::raw_string_ostream callee(interface.callee);
  callee << (unit.cplusplus() ? "::" : "");
  function->getNameForDiagnostic(callee, policy, /*Qualified=*/true);
  for (const DeclContext* outer = function->getParent(); outer; outer = outer->getParent())
    if (const auto* space = dyn_cast<NamespaceDecl>(outer)) {
      if (space->isAnonymousNamespace()) interface.scopes.clear();
      if (!space->isAnonymousNamespace())
        interface.scopes.insert(interface.scopes.begin(), space->getNameAsString());
    }

  // The original code stores to `scratch` arrays too.
  const Pragma plain{.location = kernel.pragma->location};
  kernel = {function, &plain, std::nullopt, kernel.template_arguments};
  Surroundings around;
  for (const ParmVarDecl* parameter : function->parameters())
    around.locals[parameter->getNameAsString()] = parameter;
  describe_signature(unit, Scope(unit, kernel, around, body.begin), function, interface);
  if (!interface.refusal.empty()) return interface;

  Gaps gaps;
  try {
    interface.region = Builder(unit, usage, kernel, around, body).whole_function(gaps);
  } catch (const Refusal&) {
    gaps.variables.insert(function->param_begin(), function->param_end());
  }
  interface.may_change_globals = gaps.may_change_globals;
  for (const auto& [formal, parameter] : llvm::zip(interface.formals, function->parameters()))
    formal.escapes = gaps.variables.contains(parameter);
  return interface;
}

}  // namespace stencilcc::frontend
