#include "frontend/scope.h"

#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Lex/MacroInfo.h>

#include <algorithm>
#include <set>

#include "frontend/clang_versions.h"
#include "frontend/usage.h"

namespace stencilcc::frontend {

using namespace clang;

namespace {

const NamedDecl* find_in(const DeclContext* context, DeclarationName name) {
  for (const NamedDecl* found : context->lookup(name))
    if (!isa<TagDecl>(found)) return found->getUnderlyingDecl();
  if (const auto* record = dyn_cast<CXXRecordDecl>(context))
    for (const CXXBaseSpecifier& base : record->bases())
      if (const auto* parent = base.getType()->getAsCXXRecordDecl())
        if (const NamedDecl* found = find_in(parent, name)) return found;
  return nullptr;
}

void add_imports(const UsingDirectiveDecl* directive, std::set<const NamespaceDecl*>& spaces) {
  if (!spaces.insert(directive->getNominatedNamespace()).second) return;
  for (const UsingDirectiveDecl* further : directive->getNominatedNamespace()->using_directives())
    add_imports(further, spaces);
}

void add_imports(const Stmt* stmt, std::set<const NamespaceDecl*>& spaces) {
  if (const auto* group = dyn_cast<DeclStmt>(stmt))
    for (const Decl* decl : group->decls())
      if (const auto* directive = dyn_cast<UsingDirectiveDecl>(decl))
        add_imports(directive, spaces);
  for (const Stmt* part : parts_of(stmt))
    if (!isa<Expr>(part)) add_imports(part, spaces);
}

// Whether `using namespace`, or an unnamed namespace, gives the name another meaning too.
bool has_rival(const NamedDecl* decl, const FunctionDecl* function) {
  if (decl->isCXXClassMember()) return false;
  std::set<const NamespaceDecl*> spaces;
  add_imports(function->getBody(), spaces);
  for (const DeclContext* outer = function->getDeclContext(); outer; outer = outer->getParent())
    if (outer->isFileContext())
      for (const UsingDirectiveDecl* directive : outer->using_directives())
        add_imports(directive, spaces);
  const auto* alias = dyn_cast<TypedefNameDecl>(decl);
  return std::ranges::any_of(spaces, [&](const NamespaceDecl* space) {
    // Imported names are met in the nearest namespace that holds both them and the function.
    const DeclContext* meeting = space;
    while (!meeting->Encloses(function)) meeting = meeting->getParent();
    if (!decl->getDeclContext()->getRedeclContext()->Encloses(meeting)) return false;
    const NamedDecl* found = find_in(space, decl->getDeclName());
    const auto* other = dyn_cast_or_null<TypedefNameDecl>(found);
    if (alias && other)
      return !decl->getASTContext().hasSameType(alias->getUnderlyingType(),
                                                other->getUnderlyingType());
    return found && found->getCanonicalDecl() != decl->getCanonicalDecl();
  });
}

}  // namespace

const NamedDecl* Scope::find(const std::string& name) const {
  if (const auto local = surroundings_.locals.find(name); local != surroundings_.locals.end())
    return local->second;
  if (kernel_.template_arguments.contains(name)) return nullptr;
  const DeclarationName key(&unit_.context.Idents.get(name));
  if (!unit_.cplusplus()) {
    for (const Decl* decl : unit_.context.getTranslationUnitDecl()->decls())
      if (const auto* named = dyn_cast<ValueDecl>(decl); named && named->getDeclName() == key)
        return named;
  }
  for (const DeclContext* context = kernel_.function->getDeclContext(); context;
       context = context->getParent())
    if (context->isLookupContext() && !context->isTransparentContext())
      if (const NamedDecl* found = find_in(context, key)) return found;
  return nullptr;
}

bool Scope::is_earlier(const Decl* decl) const {
  // A method sees the whole of its class.
  if (decl->getDeclContext()->isRecord() && decl->getDeclContext()->Encloses(kernel_.function))
    return true;
  const SourceLocation first = decl->getCanonicalDecl()->getLocation();
  return first.isInvalid() || unit_.sources.isBeforeInTranslationUnit(
                                  unit_.sources.getExpansionLoc(first), location_of(at_));
}

std::optional<std::string> Scope::spell(const NamedDecl* decl) const {
  std::string name = decl->getNameAsString();
  if (name.empty() || !is_earlier(decl)) return std::nullopt;
  const MacroInfo* macro = unit_.macro(name, at_);
  if (macro && macro->isObjectLike() &&
      (macro->getNumTokens() != 1 ||
       macro->getReplacementToken(0).getIdentifierInfo() != decl->getIdentifier()))
    return std::nullopt;

  const auto is_it = [&](const NamedDecl* found) {
    return found && found->getCanonicalDecl() == decl->getCanonicalDecl();
  };
  if (const auto local = surroundings_.locals.find(name); local != surroundings_.locals.end()) {
    if (is_it(local->second)) return name;
    if (!unit_.cplusplus()) return std::nullopt;
  }
  if (decl->getParentFunctionOrMethod()) return std::nullopt;
  if (!unit_.cplusplus()) return name;
  // The bases of a class template are not searched for a plain name.
  const bool inherited = decl->isCXXClassMember() && !kernel_.template_arguments.empty() &&
                         !decl->getDeclContext()->Encloses(kernel_.function);
  if (is_it(find(name)) && !inherited && !has_rival(decl, kernel_.function)) return name;

  PrintingPolicy policy = unit_.context.getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  policy.FullyQualifiedName = true;
  print_canonical_types(policy);
  std::string qualified;
  llvm::raw_string_ostream stream(qualified);
  decl->getNameForDiagnostic(stream, policy, true);
  for (const DeclContext* outer = decl->getDeclContext(); outer; outer = outer->getParent())
    if (const auto* tag = dyn_cast<TagDecl>(outer); tag && !can_access(tag)) return std::nullopt;
  if (!can_access(decl) || qualified.find('(') != std::string::npos) return std::nullopt;
  const std::string head = qualified.substr(0, qualified.find_first_of(":<"));
  const NamedDecl* found = find(head);
  const bool plain = head != name && (!found || found->getDeclContext()->isTranslationUnit());
  return plain ? qualified : "::" + qualified;
}

bool Scope::can_access(const NamedDecl* member) const {
  if (member->getAccess() == AS_public || member->getAccess() == AS_none) return true;
  const auto* owner = dyn_cast<CXXRecordDecl>(member->getDeclContext()->getRedeclContext());
  if (!owner) return false;
  return owner->Encloses(kernel_.function) ||
         std::ranges::any_of(owner->friends(), [&](const FriendDecl* entry) {
           if (const TypeSourceInfo* type = entry->getFriendType()) {
             const auto* record = type->getType()->getAsCXXRecordDecl();
             return record && record->Encloses(kernel_.function);
           }
           return entry->getFriendDecl()->getCanonicalDecl() ==
                  kernel_.function->getCanonicalDecl();
         });
}

// The outermost name for the type that is valid here.
std::string Scope::spell(QualType type) const {
  const PrintingPolicy& policy = unit_.context.getPrintingPolicy();
  for (const Type* step = type.getTypePtr(); !step->isCanonicalUnqualified();) {
    if (const auto* parameter = dyn_cast<SubstTemplateTypeParmType>(step)) {
      const auto found =
          kernel_.template_arguments.find(parameter->getReplacedParameter()->getNameAsString());
      if (found != kernel_.template_arguments.end() &&
          found->second.getKind() == TemplateArgument::Type &&
          unit_.context.hasSameType(found->second.getAsType(), type.getUnqualifiedType()))
        return found->first;
    }
    if (is_std_alias(step)) return QualType(step, 0).getAsString(policy);
    if (const auto* alias = dyn_cast<TypedefType>(step)) {
      const TypedefNameDecl* decl = alias->getDecl();
      const bool internal =
          decl->getName().starts_with("_") || (decl->isCXXClassMember() && unit_.is_system(decl));
      if (!internal && !decl->getUnderlyingType().getCanonicalType().hasQualifiers())
        if (const auto name = spell(decl); name && name->find('<') == std::string::npos)
          return *name;
    }
    const Type* next = step->getLocallyUnqualifiedSingleStepDesugaredType().getTypePtr();
    if (next == step) break;
    step = next;
  }
  if (const QualType part = std_argument(type, "complex"); !part.isNull())
    return "std::complex<" + spell(part) + ">";
  return type.getCanonicalType().getUnqualifiedType().getAsString(policy);
}

std::optional<ir::Type> Scope::type(QualType type) const {
  if (const auto* enumeration = type->getAs<EnumType>()) {
    type = enumeration->getDecl()->getIntegerType();
    if (type.isNull()) return std::nullopt;
  }
  const auto is_real = [](QualType part) {
    return !part.isNull() && (part->isSpecificBuiltinType(BuiltinType::Float) ||
                              part->isSpecificBuiltinType(BuiltinType::Double) ||
                              part->isSpecificBuiltinType(BuiltinType::LongDouble));
  };
  ir::Kind kind = ir::Kind::Floating;
  if (type->isBooleanType()) return ir::bool_type();
  if (type->isBuiltinType() && type->isIntegerType() && unit_.context.getTypeSize(type) <= 64) {
    kind = type->isSignedIntegerType() ? ir::Kind::Signed : ir::Kind::Unsigned;
  } else if (const QualType part = std_argument(type, "complex"); is_real(part)) {
    const auto bits = static_cast<int>(2 * unit_.context.getTypeSize(part));
    return ir::built_in({ir::Kind::Complex, bits, ""}, true);
  } else if (type->isComplexType() && is_real(type->castAs<ComplexType>()->getElementType())) {
    return ir::built_in({ir::Kind::Complex, static_cast<int>(unit_.context.getTypeSize(type)), ""},
                        false);
  } else if (!is_real(type) && !(type->isFloat16Type() && unit_.for_host)) {
    return std::nullopt;
  }
  return ir::Type{kind, static_cast<int>(unit_.context.getTypeSize(type)), spell(type)};
}

}  // namespace stencilcc::frontend
