#include "frontend/instances.h"

#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>
#include <fmt/format.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>

namespace stencilcc::frontend {
namespace {

using namespace clang;

void collect_declarations(const Unit& unit, const Decl* decl, llvm::SetVector<const Decl*>& all) {
  if (decl == nullptr || (unit.is_system(decl) && !isa<TranslationUnitDecl>(decl)) ||
      !all.insert(decl) || isa<FunctionDecl>(decl))
    return;
  const auto collect = [&](const Decl* inner) { collect_declarations(unit, inner, all); };
  if (const auto* generic = dyn_cast<FunctionTemplateDecl>(decl)) {
    collect(generic->getTemplatedDecl());
    for (const FunctionDecl* instance : generic->specializations())
      llvm::for_each(instance->redecls(), collect);
  } else if (const auto* family = dyn_cast<ClassTemplateDecl>(decl)) {
    collect(family->getTemplatedDecl());
    llvm::for_each(family->specializations(), collect);
  } else if (const auto* friendly = dyn_cast<FriendDecl>(decl)) {
    collect(friendly->getFriendDecl());
  } else if (const auto* context = dyn_cast<DeclContext>(decl)) {
    llvm::for_each(context->decls(), collect);
  }
}

// The parameters of the templates around a definition, outermost first, by the names used there.
std::vector<const TemplateParameterList*> parameter_lists(const FunctionDecl* pattern) {
  std::vector<const TemplateParameterList*> lists;
  for (const DeclContext* outer = pattern->getLexicalDeclContext(); outer;
       outer = outer->getLexicalParent())
    if (const auto* record = dyn_cast<CXXRecordDecl>(outer))
      if (const TemplateParameterList* list = record->getDescribedTemplateParams())
        lists.insert(lists.begin(), list);
  for (unsigned n = 0; n < pattern->getNumTemplateParameterLists(); ++n)
    if (!pattern->getTemplateParameterList(n)->asArray().empty())
      lists.push_back(pattern->getTemplateParameterList(n));
  if (const TemplateParameterList* list = pattern->getDescribedTemplateParams())
    lists.push_back(list);
  return lists;
}

std::vector<const TemplateArgumentList*> argument_lists(const FunctionDecl* instance) {
  std::vector<const TemplateArgumentList*> lists;
  for (const DeclContext* outer = instance->getLexicalDeclContext(); outer;
       outer = outer->getParent())
    if (const auto* record = dyn_cast<ClassTemplateSpecializationDecl>(outer))
      if (!record->isExplicitSpecialization())
        lists.insert(lists.begin(), &record->getTemplateInstantiationArgs());
  if (const TemplateArgumentList* list = instance->getTemplateSpecializationArgs())
    lists.push_back(list);
  return lists;
}

// Whether the type is declared, under a name that can be used, before the kernel's body.
bool is_nameable(const Unit& unit, QualType type, const FunctionDecl* pattern) {
  if (type->isPointerType() || type->isReferenceType())
    return is_nameable(unit, type->getPointeeType(), pattern);
  const TagDecl* tag = type->getAsTagDecl();
  if (!tag) return type->isBuiltinType() || type->isAnyComplexType();
  if (const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(tag))
    for (const TemplateArgument& argument : instance->getTemplateArgs().asArray())
      if (argument.getKind() == TemplateArgument::Type
              ? !is_nameable(unit, argument.getAsType(), pattern)
              : argument.getKind() != TemplateArgument::Integral)
        return false;
  return tag->getIdentifier() && !tag->getParentFunctionOrMethod() &&
         tag->getAccess() != AS_private && tag->getAccess() != AS_protected &&
         unit.sources.isBeforeInTranslationUnit(
             unit.sources.getExpansionLoc(tag->getCanonicalDecl()->getLocation()),
             unit.sources.getExpansionLoc(pattern->getBody()->getBeginLoc()));
}

}  // namespace

std::vector<const Decl*> users_declarations(const Unit& unit) {
  llvm::SetVector<const Decl*> all;
  collect_declarations(unit, unit.context.getTranslationUnitDecl(), all);
  return {all.begin(), all.end()};
}

const FunctionDecl* as_definition(const Decl* decl) {
  const auto* function = dyn_cast<FunctionDecl>(decl);
  return function && function->doesThisDeclarationHaveABody() && function->getBody() &&
                 !function->isDefaulted()
             ? function
             : nullptr;
}

const FunctionDecl* written(const FunctionDecl* function) {
  const FunctionDecl* pattern = function->getTemplateInstantiationPattern();
  return pattern ? pattern : function;
}

std::string single_out(const Unit& unit, Kernel& instance) {
  const FunctionDecl* pattern = written(instance.function);
  const auto parameters = parameter_lists(pattern);
  const auto arguments = argument_lists(instance.function);
  const auto refuse = [&](const std::string& what) {
    return Refusal{Message::TemplateArgument, instance.pragma->location, what};
  };
  if (parameters.size() != arguments.size()) throw refuse("list");
  PrintingPolicy policy = unit.context.getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  std::vector<std::string> tests;
  for (const auto& [names, values] : llvm::zip(parameters, arguments)) {
    for (const auto& [parameter, value] : llvm::zip(*names, values->asArray())) {
      std::string name = parameter->getNameAsString();
      if (parameter->isImplicit() || name.empty()) {
        // An unnamed parameter with a default only enables the overload.
        if (!parameter->isImplicit()) continue;
        throw refuse("'auto'");
      }
      instance.template_arguments[name] = value;
      if (value.getKind() == TemplateArgument::Type &&
          is_nameable(unit, value.getAsType(), pattern)) {
        tests.push_back(fmt::format("stencilcc_same<{}, {}>::value_", name,
                                    value.getAsType().getCanonicalType().getAsString(policy)));
      } else if (value.getKind() == TemplateArgument::Integral &&
                 !cast<ValueDecl>(parameter)->getType()->getContainedAutoType()) {
        const QualType type = value.getIntegralType();
        if (type->isEnumeralType()) name = "static_cast<long>(" + name + ")";
        tests.push_back(type->isBooleanType()
                            ? (value.getAsIntegral().isZero() ? "!" : "") + name
                            : name + " == " + llvm::toString(value.getAsIntegral(), 10));
      } else {
        throw refuse("for '" + name + "'");
      }
    }
  }
  return tests.empty() ? "true" : llvm::join(tests, " && ");
}

}  // namespace stencilcc::frontend
