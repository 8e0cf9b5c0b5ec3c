#include "frontend/mentions.h"

#include <clang/AST/DeclFriend.h>
#include <clang/AST/StmtOpenMP.h>
#include <clang/Lex/Lexer.h>
#include <fmt/format.h>

#include "frontend/instances.h"
#include "frontend/requests.h"

namespace stencilcc::frontend {
namespace {

using namespace clang;

Position first_place(const Decl* decl) {
  if (const auto* function = dyn_cast<FunctionDecl>(decl)) decl = written(function);
  return decl->getCanonicalDecl()->getLocation().getRawEncoding();
}

bool calls_one_of(const Stmt* stmt, std::initializer_list<StringRef> names) {
  const auto* call = dyn_cast<CallExpr>(stmt);
  const FunctionDecl* callee = call ? call->getDirectCallee() : nullptr;
  return callee && callee->getIdentifier() && llvm::is_contained(names, callee->getName()) &&
         callee->isExternC() && !callee->hasBody();
}

// Whether a pointer with this value is null, or the only way to its memory.
bool is_new_memory(const Expr* value) {
  value = value->IgnoreParenCasts();
  const auto* made = dyn_cast<CXXNewExpr>(value);
  const auto* number = dyn_cast<IntegerLiteral>(value);
  return (made && made->getNumPlacementArgs() == 0) || (number && number->getValue().isZero()) ||
         isa<CXXNullPtrLiteralExpr, GNUNullExpr, ImplicitValueInitExpr>(value) ||
         calls_one_of(value, {"malloc", "calloc", "aligned_alloc", "memalign"});
}

bool has_no_effect(const FunctionDecl* function) {
  const auto* body = dyn_cast_or_null<CompoundStmt>(function->getBody());
  return function->isDefaulted() || (body && body->body_empty());
}

// Whether it computes with an address of the object that is being made, or calls something that
// may.
bool may_leak_self(const Stmt* stmt) {
  const auto* load = dyn_cast<ImplicitCastExpr>(stmt);
  if (load && load->getCastKind() == CK_LValueToRValue && load->getType()->isArithmeticType() &&
      isa<MemberExpr>(load->getSubExpr()->IgnoreParens()))
    return false;
  if (const auto* given = dyn_cast<CXXDefaultInitExpr>(stmt))
    return may_leak_self(given->getExpr());
  return isa<CXXThisExpr, LambdaExpr>(stmt) || llvm::any_of(parts_of(stmt), may_leak_self);
}

// Whether an object that starts with this value is the only way to the memory that it holds.
bool starts_alone(QualType type, const Expr* value) {
  if (const auto* given = dyn_cast_or_null<CXXDefaultInitExpr>(value)) value = given->getExpr();
  if (type->isReferenceType()) return false;
  if (type->isPointerType()) return !value || is_new_memory(value);
  const CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!record || !value || !std_argument(type, "array").isNull())
    return !type->isRecordType() || record;
  const auto* made = dyn_cast<CXXConstructExpr>(value->IgnoreImplicit());
  if (!made) return false;
  if (!std_argument(type, "vector").isNull())
    return !made->getConstructor()->isMoveConstructor() &&
           !std_argument(
                cast<ClassTemplateSpecializationDecl>(record)->getTemplateArgs()[1].getAsType(),
                "allocator")
                .isNull();
  const auto* constructor =
      cast_or_null<CXXConstructorDecl>(made->getConstructor()->getDefinition());
  if (!constructor || record->isInStdNamespace() || constructor->isMoveConstructor() ||
      llvm::any_of(record->ctors(),
                   [](const CXXConstructorDecl* other) {
                     return other->isCopyOrMoveConstructor() && other->isUserProvided();
                   }) ||
      !has_no_effect(constructor) ||
      (!record->hasTrivialDestructor() &&
       !(record->getDestructor() && has_no_effect(record->getDestructor()))))
    return false;
  return llvm::all_of(constructor->inits(), [](const CXXCtorInitializer* entry) {
    const QualType part = entry->getInit()->getType();
    const bool holds_nothing =
        entry->getMember() &&
        (entry->getMember()->getType()->isReferenceType() || part->isScalarType() ||
         !std_argument(part, "basic_string").isNull());
    return !may_leak_self(entry->getInit()) &&
           (holds_nothing || starts_alone(part, entry->getInit()));
  });
}

// Whether each constructor that could give the member's memory another name is in the tree.
bool has_visible_start(const FieldDecl* field) {
  const auto* owner = dyn_cast<CXXRecordDecl>(field->getParent());
  const bool is_plain =
      field->getType()->isPointerType() || !container_element(field->getType()).isNull();
  const bool has_plain_default =
      is_plain && (!field->hasInClassInitializer() || field->getInClassInitializer());
  return owner && (has_plain_default || !owner->needsImplicitDefaultConstructor()) &&
         llvm::none_of(owner->decls(),
                       [](const Decl* member) {
                         return isa<FunctionTemplateDecl>(member) &&
                                isa<CXXConstructorDecl>(member->getAsFunction());
                       }) &&
         llvm::all_of(owner->ctors(), [&](const CXXConstructorDecl* made) {
           return made->hasBody() || made->isDeleted() ||
                  (made->isDefaulted() && (has_plain_default || made->isCopyOrMoveConstructor()));
         });
}

// Whether all the code that may name the class's private members is in this file.
bool has_all_methods(const CXXRecordDecl* record) {
  if (const CXXRecordDecl* pattern = record->getTemplateInstantiationPattern()) {
    const auto is_elsewhere = [](const CXXMethodDecl* method) {
      return method->getTemplateSpecializationKind() == TSK_ExplicitSpecialization &&
             !method->hasBody();
    };
    return llvm::none_of(record->methods(), is_elsewhere) && has_all_methods(pattern);
  }
  return record->hasDefinition() &&
         llvm::all_of(record->getDefinition()->decls(), [](const Decl* member) {
           if (member->isImplicit()) return true;
           if (const FunctionDecl* method = member->getAsFunction())
             // One that the compiler writes, such as `==`, reads all the members.
             return (method->isDefined() || method->isPureVirtual()) &&
                    (!method->isDefaulted() || isa<CXXConstructorDecl, CXXDestructorDecl>(method) ||
                     method->getOverloadedOperator() == OO_Equal);
           if (const auto* inner = dyn_cast<CXXRecordDecl>(member)) return has_all_methods(inner);
           const auto* variable = dyn_cast<VarDecl>(member);
           return !isa<FriendDecl, TemplateDecl>(member) &&
                  (!variable || variable->getAnyInitializer());
         });
}

}  // namespace

std::string function_id(const FunctionDecl* function) {
  function = written(function);
  std::string id = qualified_name(function);
  if (!function->isExternallyVisible())
    id += "@" + function->getASTContext()
                    .getSourceManager()
                    .getFilename(function->getCanonicalDecl()->getLocation())
                    .str();
  return function->isExternC() || function->isMain()
             ? id
             : fmt::format("{}/{}", id, function->getNumParams());
}

std::string object_id(const ValueDecl* decl) {
  const auto* function = dyn_cast_or_null<FunctionDecl>(decl->getParentFunctionOrMethod());
  if (!function) return decl->getQualifiedNameAsString();
  const auto* parameter = dyn_cast<ParmVarDecl>(decl);
  return parameter ? fmt::format("{}#{}", function_id(function), parameter->getFunctionScopeIndex())
                   : fmt::format("{}:{}", function_id(function), decl->getNameAsString());
}

class Mentions::Finder {
 public:
  Finder(Mentions& mentions, const FunctionDecl* function) : all_(&mentions), function_(function) {}

  void declaration(const Decl* decl) {
    see(decl->getLocation());
    if (const auto* variable = dyn_cast<VarDecl>(decl)) {
      if (!isa<ParmVarDecl>(variable))
        start(variable, variable->getInit(), variable->getLocation());
    } else if (const auto* field = dyn_cast<FieldDecl>(decl)) {
      if (field->getInClassInitializer())
        start(field, field->getInClassInitializer(), field->getLocation());
    } else if (const auto* function = dyn_cast<FunctionDecl>(decl)) {
      for (const ParmVarDecl* parameter : function->parameters()) {
        see(parameter->getLocation());
        if (parameter->hasDefaultArg() && !parameter->hasUninstantiatedDefaultArg() &&
            !parameter->hasUnparsedDefaultArg())
          Finder(*all_, nullptr).walk(parameter->getDefaultArg());
      }
      const auto* constructor = dyn_cast<CXXConstructorDecl>(function);
      // Only the same code reads a copy that the compiler makes of a whole object.
      if (constructor && !(constructor->isCopyOrMoveConstructor() && constructor->isDefaulted()))
        for (const CXXCtorInitializer* entry : constructor->inits()) {
          see(entry->getMemberLocation());
          if (entry->getMember())
            start(entry->getMember(), entry->getInit(), entry->getMemberLocation());
          else
            walk(entry->getInit());
        }
      if (as_definition(function)) walk(function->getBody());
    } else if (const auto* record = dyn_cast<RecordDecl>(decl);
               record && record->getParentFunctionOrMethod()) {
      for (const Decl* member : record->decls()) Finder(*all_, nullptr).declaration(member);
    }
  }

 private:
  void see(SourceLocation name) {
    all_->seen_.insert(all_->unit_->sources.getSpellingLoc(name).getRawEncoding());
  }

  void use(const ValueDecl* decl, SourceLocation at, const std::string& user) {
    all_->uses_.emplace(first_place(decl), Use{all_->unit_->position(at), function_});
    if (!isa<FunctionDecl>(decl) && !is_in_template()) all_->flows_.insert({object_id(decl), user});
  }

  [[nodiscard]] bool is_in_template() const { return function_ && function_->isTemplated(); }
  [[nodiscard]] std::string here() const { return function_ ? function_id(function_) : ""; }

  void start(const ValueDecl* decl, const Expr* value, SourceLocation at) {
    walk(value);
    // An instantiation shows how the objects of its own class start.
    const bool is_pattern = function_ ? function_->isTemplated() : decl->isTemplated();
    if (!is_pattern && !starts_alone(decl->getType(), value)) use(decl, at, "");
  }

  void walk(const Stmt* stmt) {
    if (!stmt) return;
    path_.push_back(stmt);
    if (const auto* name = dyn_cast<DeclRefExpr>(stmt)) {
      mention(name->getDecl(), name->getLocation());
    } else if (const auto* member = dyn_cast<MemberExpr>(stmt)) {
      mention(member->getMemberDecl(), member->getMemberLoc());
    } else if (const auto* unknown = dyn_cast<CXXDependentScopeMemberExpr>(stmt)) {
      unresolved(unknown->getMemberNameInfo());
    } else if (const auto* overloads = dyn_cast<OverloadExpr>(stmt)) {
      unresolved(overloads->getNameInfo());
    } else if (const auto* call = dyn_cast<CallExpr>(stmt)) {
      note_other_arguments(call);
    } else if (const auto* directive = dyn_cast<OMPExecutableDirective>(stmt)) {
      for (const OMPClause* clause : directive->clauses())
        if (isa<OMPSharedClause, OMPFirstprivateClause>(clause))
          for (const Stmt* item : clause->children()) see(item->getBeginLoc());
    }
    if (const auto* group = dyn_cast<DeclStmt>(stmt)) {
      for (const Decl* decl : group->decls()) declaration(decl);
    } else {
      for (const Stmt* part : isa<LambdaExpr>(stmt)
                                  ? std::vector<const Stmt*>(stmt->child_begin(), stmt->child_end())
                                  : parts_of(stmt))
        walk(part);
    }
    path_.pop_back();
  }

  void unresolved(const DeclarationNameInfo& name) {
    see(name.getLoc());
    all_->unresolved_.emplace(name.getAsString(),
                              Use{all_->unit_->position(name.getLoc()), function_});
  }

  // The parameter that a plain call gives this argument to.
  static const ParmVarDecl* parameter_for(const Stmt* stmt, const Stmt* argument) {
    const auto* call = dyn_cast<CallExpr>(stmt);
    const FunctionDecl* callee = call ? call->getDirectCallee() : nullptr;
    if (!callee || isa<CXXOperatorCallExpr>(call)) return nullptr;
    const auto place =
        static_cast<unsigned>(llvm::find(call->arguments(), argument) - call->arg_begin());
    return place < std::min(call->getNumArgs(), callee->getNumParams())
               ? callee->getParamDecl(place)
               : nullptr;
  }

  void note_other_arguments(const CallExpr* call) {
    for (const Expr* argument : call->arguments())
      if (const ParmVarDecl* parameter = parameter_for(call, argument);
          parameter && !is_in_template() && !argument->getType()->isArithmeticType() &&
          !all_->unit_->is_system(parameter) &&
          !isa<DeclRefExpr, MemberExpr>(argument->IgnoreParenImpCasts()))
        all_->flows_.insert({"", object_id(parameter)});
  }

  // The level of the first statement around this one that is more than a conversion.
  [[nodiscard]] std::size_t consumer(std::size_t level) const {
    while (level > 0 && isa<ParenExpr, ImplicitCastExpr, CStyleCastExpr>(path_[level - 1])) --level;
    return level;
  }

  [[nodiscard]] bool is_discarded(std::size_t level) const {
    return level > 0 && isa<CompoundStmt, ForStmt, IfStmt>(path_[level - 1]) &&
           (level < 2 || !isa<StmtExpr>(path_[level - 2]));
  }

  // Whether the expression is only allocated, released, measured, tested or stored into.
  [[nodiscard]] bool is_harmless(std::size_t level, bool is_element = false) const {
    level = consumer(level);
    if (level == 0) return false;
    const Stmt* inner = path_[level];
    const Stmt* outer = path_[level - 1];
    const auto* subscript = dyn_cast<ArraySubscriptExpr>(outer);
    const auto* binary = dyn_cast<BinaryOperator>(outer);
    if (subscript) return subscript->getLHS() == inner && is_harmless(level - 1, true);
    if (binary && binary->getOpcode() == BO_Assign)
      return binary->getLHS() == inner && is_discarded(level - 1) &&
             (is_element ? binary->getType()->isArithmeticType()
                         : binary->getType()->isPointerType() && is_new_memory(binary->getRHS()));
    if (is_element) return false;
    const auto* unary = dyn_cast<UnaryOperator>(outer);
    const auto* member = dyn_cast<MemberExpr>(outer);
    if (member && isa<CXXMethodDecl>(member->getMemberDecl()) &&
        !std_argument(member->getBase()->getType(), "vector").isNull())
      return llvm::is_contained({"resize", "assign", "reserve", "clear", "size", "empty"},
                                member->getMemberDecl()->getNameAsString());
    return isa<CXXDeleteExpr, UnaryExprOrTypeTraitExpr, IfStmt>(outer) ||
           calls_one_of(outer, {"free"}) ||
           (calls_one_of(outer, {"memset"}) && is_discarded(level - 1)) ||
           (binary && binary->isEqualityOp()) || (unary && unary->getOpcode() == UO_LNot);
  }

  void mention(const ValueDecl* decl, SourceLocation at) {
    see(at);
    if (decl->getType()->isArithmeticType() || all_->unit_->is_system(decl)) return;
    const std::size_t level = consumer(path_.size() - 1);
    if (isa<FunctionDecl>(decl)) {
      // Once its address is taken, anything may call it.
      const auto* call = level > 0 ? dyn_cast<CallExpr>(path_[level - 1]) : nullptr;
      if (call && call->getCallee() == path_[level]) return use(decl, at, "");
      all_->uses_.emplace(first_place(decl), Use{});
    } else if (!is_harmless(level)) {
      const ParmVarDecl* parameter =
          level > 0 ? parameter_for(path_[level - 1], path_[level]) : nullptr;
      use(decl, at, parameter ? object_id(parameter) : here());
    }
  }

  Mentions* all_;
  const FunctionDecl* function_;
  std::vector<const Stmt*> path_;
};

Mentions::Mentions(const Unit& unit, llvm::ArrayRef<const Decl*> declarations) : unit_(&unit) {
  for (const Decl* decl : declarations)
    Finder(*this, dyn_cast<FunctionDecl>(decl)).declaration(decl);
}

// Whether no other file can name it.
bool Mentions::is_private(const ValueDecl* decl) const {
  if (decl->hasAttr<UsedAttr>() || decl->hasAttr<SectionAttr>() || decl->hasAttr<CleanupAttr>() ||
      decl->hasAttr<ConstructorAttr>() || decl->hasAttr<DestructorAttr>() ||
      isa<ParmVarDecl, CXXConstructorDecl, CXXDestructorDecl, CXXConversionDecl>(decl))
    return false;
  if (const auto* method = dyn_cast<CXXMethodDecl>(decl);
      method && (method->isVirtual() || !method->getIdentifier()))
    return false;
  if (const auto* owner = dyn_cast<CXXRecordDecl>(decl->getDeclContext()))
    return decl->getAccess() == AS_private && !owner->isUnion() && has_all_methods(owner);
  // A library's template may find a function by the class of an argument.
  if (const auto* function = dyn_cast<FunctionDecl>(decl);
      function && unit_->cplusplus() &&
      llvm::any_of(function->parameters(), [](const ParmVarDecl* parameter) {
        const Type* type =
            parameter->getType().getNonReferenceType()->getPointeeOrArrayElementType();
        return type->getAsTagDecl() != nullptr;
      }))
    return false;
  return isa<VarDecl, FunctionDecl>(decl) && decl->getIdentifier() && !decl->isExternallyVisible();
}

// Whether the tree accounts for each time that the name is written. It has no branch that was not
// taken, and a name may stand where nothing above looks.
bool Mentions::is_fully_seen(const ValueDecl* decl) const {
  const SourceManager& sources = unit_->sources;
  for (unsigned n = 0, count = words_.empty() ? sources.local_sloc_entry_size() : 0; n < count;
       ++n) {
    const SrcMgr::SLocEntry& entry = sources.getLocalSLocEntry(n);
    if (!entry.isFile() || SrcMgr::isSystem(entry.getFile().getFileCharacteristic()) ||
        !entry.getFile().getContentCache().OrigEntry)
      continue;
    const FileID file = sources.getFileID(location_of(entry.getOffset()));
    Lexer lexer(file, sources.getBufferOrFake(file), sources, unit_->context.getLangOpts());
    for (Token token; !lexer.LexFromRawLexer(token);)
      if (token.is(tok::raw_identifier))
        words_[token.getRawIdentifier().str()].push_back(token.getLocation().getRawEncoding());
  }
  const auto* function = dyn_cast_or_null<FunctionDecl>(decl->getParentFunctionOrMethod());
  const auto found = words_.find(decl->getName());
  return found != words_.end() && llvm::all_of(found->second, [&](Position at) {
           return seen_.contains(at) || (function && !unit_->extent(function->getBody()).holds(at));
         });
}

bool Mentions::is_used_within(const ValueDecl* decl, Extent site, int depth) const {
  constexpr int deepest_call = 8;
  if (depth > deepest_call || !is_private(decl) || !is_fully_seen(decl)) return false;
  const auto is_within = [&](const auto& entry) {
    const Use& use = entry.second;

    return site.holds(use.at) ||
           (use.function && !unit_->extent(use.function->getSourceRange()).holds(site) &&
            is_used_within(use.function, site, depth + 1));
  };
  return llvm::all_of(llvm::make_range(uses_.equal_range(first_place(decl))), is_within) &&
         (decl->getParentFunctionOrMethod() ||
          llvm::all_of(llvm::make_range(unresolved_.equal_range(decl->getNameAsString())),
                       is_within));
}

const ValueDecl* Mentions::confined_owner(llvm::ArrayRef<const ValueDecl*> path,
                                          const FunctionDecl* kernel, Extent site) const {
  // From the array outwards, for as long as each object owns the one before it.
  for (const ValueDecl* decl : llvm::reverse(path)) {
    if (!decl || decl->getType()->isReferenceType()) break;
    const QualType type = decl->getType();
    const bool is_pointer = type->isPointerType();
    const bool owns = decl == path.back()
                          ? !std_argument(type, "vector").isNull() ||
                                (isa<VarDecl>(decl) &&
                                 (type->isArrayType() || !std_argument(type, "array").isNull()))
                          : type->isRecordType() && !type->getAsRecordDecl()->isInStdNamespace();
    if (!owns && !(is_pointer && decl == path.back())) break;
    // Another instantiation has the same text, and may read what this one leaves.
    const auto* field = dyn_cast<FieldDecl>(decl);
    const bool is_own =
        field ? !kernel->getPrimaryTemplate() && has_visible_start(field)
              : decl->getParentFunctionOrMethod() || !kernel->isTemplateInstantiation();
    if (is_own && is_used_within(decl, site)) return decl;
    if (is_pointer) break;
  }
  return nullptr;
}

}  // namespace stencilcc::frontend
