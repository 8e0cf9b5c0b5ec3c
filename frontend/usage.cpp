#include "frontend/usage.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclOpenMP.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtOpenMP.h>

#include <algorithm>

namespace stencilcc::frontend {

using namespace clang;

namespace {

const FunctionDecl* owner_of(const VarDecl* variable) {
  for (const DeclContext* scope = variable->getDeclContext(); scope; scope = scope->getParent())
    if (const auto* function = dyn_cast<FunctionDecl>(scope)) return function;
  return nullptr;
}

bool is_change(const Use& use) { return use.kind >= Use::Kind::Write; }

class Walker {
 public:
  Walker(const Unit& unit, Usage& usage, const FunctionDecl* function, FunctionUsage& result)
      : unit_(unit), usage_(usage), result_(result), body_(unit.extent(function->getBody())) {
    if (const auto* constructor = dyn_cast<CXXConstructorDecl>(function)) {
      body_.begin = unit.position(function->getBeginLoc());
      for (const CXXCtorInitializer* member : constructor->inits()) walk_value(member->getInit());
    }
    walk(function->getBody());
  }

 private:
  // An expression whose result is kept, though no statement shows it.
  void walk_value(const Expr* expr) {
    path_.push_back(nullptr);
    walk(expr);
    path_.pop_back();
  }

  void walk(const Stmt* stmt) {
    if (stmt == nullptr) return;
    path_.push_back(stmt);
    note(stmt);
    if (const auto* lambda = dyn_cast<LambdaExpr>(stmt)) {
      walk_lambda(lambda);
    } else if (isa<CompoundStmt, ForStmt>(stmt)) {
      walk_sequence(stmt);
    } else {
      if (const auto* directive = dyn_cast<OMPExecutableDirective>(stmt)) walk_clauses(directive);
      for (const Stmt* part : parts_of(stmt)) walk(part);
    }
    path_.pop_back();
  }

  void note(const Stmt* stmt) {
    if (isa<LabelStmt, AsmStmt, BlockExpr>(stmt)) result_.irregular = true;
    if (isa<SwitchCase>(stmt)) {
      result_.has_switch = true;
      ++cases_;
    }
    if (is_loop(stmt)) {
      Extent repeated = unit_.extent(stmt);
      const auto* loop = dyn_cast<ForStmt>(stmt);
      if (loop && loop->getInit() && loop->getInit()->getEndLoc().isFileID())
        repeated.begin = unit_.position(loop->getInit()->getEndLoc()) + 1;
      result_.loops.push_back(repeated);
    }
    if (const auto* call = dyn_cast<CallExpr>(stmt))
      if (!call->getDirectCallee() || !unit_.is_system(call->getDirectCallee()))
        result_.calls.push_back(call);
    if (const auto* name = dyn_cast<DeclRefExpr>(stmt)) {
      if (const auto* hidden = dyn_cast<OMPCapturedExprDecl>(name->getDecl()))
        walk_value(hidden->getInit());
      classify(name->getDecl(), name);
      // A binding is a name for a part of its object.
      if (const auto* part = dyn_cast<BindingDecl>(name->getDecl()))
        classify(part->getDecomposedDecl(), name);
    }
    if (const auto* shared = dyn_cast<OpaqueValueExpr>(stmt)) walk_value(shared->getSourceExpr());
    if (isa<ExplicitCastExpr, CompoundLiteralExpr>(stmt)) walk_sizes(cast<Expr>(stmt)->getType());
    if (const auto* group = dyn_cast<DeclStmt>(stmt)) {
      for (const Decl* decl : group->decls()) {
        if (const auto* variable = dyn_cast<VarDecl>(decl)) walk_sizes(variable->getType());
        if (const auto* alias = dyn_cast<TypedefNameDecl>(decl))
          walk_sizes(alias->getUnderlyingType());
      }
    }
    if (const auto* member = dyn_cast<MemberExpr>(stmt))
      if (isa<FieldDecl>(member->getMemberDecl())) classify(member->getMemberDecl(), member);
  }

  // The `n` in `double (*rows)[n]`, which is no part of any statement.
  void walk_sizes(QualType type) {
    while (!type.isNull() && type->isVariablyModifiedType()) {
      const ArrayType* array = unit_.context.getAsArrayType(type);
      if (const auto* varying = dyn_cast_or_null<VariableArrayType>(array))
        walk_value(varying->getSizeExpr());
      type = array ? array->getElementType() : type->getPointeeType();
    }
  }

  void walk_sequence(const Stmt* stmt) {
    const auto outer = assigned_;
    const auto* loop = dyn_cast<ForStmt>(stmt);
    for (const Stmt* part : stmt->children()) {
      walk(part);
      if (part && (!loop || part == loop->getInit())) note_assignment(part, stmt);
    }
    assigned_ = outer;
  }

  void note_assignment(const Stmt* stmt, const Stmt* block) {
    const auto* binary = dyn_cast<BinaryOperator>(stmt);
    if (!binary || (binary->getOpcode() != BO_Assign && !binary->isCommaOp())) return;
    if (binary->isCommaOp()) note_assignment(binary->getLHS(), block);
    note_assignment(binary->getRHS()->IgnoreParenImpCasts(), block);
    if (const VarDecl* variable = variable_of(binary->getLHS()); variable && !binary->isCommaOp())
      assigned_[variable] = {{unit_.position(stmt->getBeginLoc()), unit_.extent(block).end},
                             cases_};
  }

  void walk_lambda(const LambdaExpr* lambda) {
    result_.lambdas.push_back(unit_.extent(lambda));
    for (const auto& [capture, value] : llvm::zip(lambda->captures(), lambda->capture_inits()))
      if (capture.getCaptureKind() == LCK_ByCopy || lambda->isInitCapture(&capture))
        walk_value(value);
    const auto outer = std::exchange(assigned_, {});
    lambdas_.push_back(unit_.extent(lambda));
    if (const FunctionTemplateDecl* generic = lambda->getDependentCallOperator()) {
      for (const FunctionDecl* instance : generic->specializations()) walk(instance->getBody());
    } else {
      walk(lambda->getBody());
    }
    lambdas_.pop_back();
    assigned_ = outer;
  }

  void walk_clauses(const OMPExecutableDirective* directive) {
    for (const OMPClause* clause : directive->clauses()) {
      if (clause->isImplicit()) continue;
      for (const Stmt* part : clause->children()) {
        const auto* name = dyn_cast_or_null<DeclRefExpr>(part);
        if (!name || isa<OMPCapturedExprDecl>(name->getDecl())) {
          walk_value(cast_or_null<Expr>(part));
        } else if (isa<OMPPrivateClause, OMPSharedClause>(clause)) {
          record(name->getDecl(), name, {.kind = Use::Kind::Mention});
        } else {
          const bool reads = isa<OMPFirstprivateClause>(clause);
          record(name->getDecl(), name, {.kind = reads ? Use::Kind::Read : Use::Kind::Update});
        }
      }
    }
  }

  void record(const ValueDecl* decl, const Expr* name, Use use) {
    use.at = unit_.position(name->getExprLoc());
    if (use.at != 0 && !body_.holds(use.at) && isa<VarDecl>(decl) &&
        unit_.sources.getFileID(location_of(use.at)) !=
            unit_.sources.getFileID(location_of(body_.begin)))
      result_.irregular = true;
    use.in_lambda =
        !lambdas_.empty() && !lambdas_.back().holds(unit_.position(decl->getLocation()));
    if (const auto found = assigned_.find(decl);
        found != assigned_.end() && found->second.second == cases_)
      use.assigned = found->second.first;
    result_.uses[cast<ValueDecl>(decl->getCanonicalDecl())].push_back(use);
  }

  // Follows an lvalue outwards until something consumes it.
  void classify(const ValueDecl* decl, const Expr* name) {
    if (!isa<VarDecl, FieldDecl, BindingDecl>(decl)) return;
    bool element = false;
    const auto add = [&](Use::Kind kind, bool copied = false) {
      record(decl, name, {.kind = kind, .element = element, .copied = copied});
    };
    for (std::size_t level = path_.size() - 1; level > 0; --level) {
      const Stmt* inner = path_[level];
      const Stmt* outer = path_[level - 1];
      if (outer == nullptr) break;
      if (isa<ParenExpr, FullExpr>(outer)) continue;
      if (isa<UnaryExprOrTypeTraitExpr>(outer)) return add(Use::Kind::Mention);
      if (const auto* cast = dyn_cast<CastExpr>(outer)) {
        if (cast->getCastKind() == CK_LValueToRValue)
          return add(Use::Kind::Read, cast->getType()->isPointerType() && is_copied(level - 1));
        if (cast->getCastKind() == CK_ToVoid) return add(Use::Kind::Mention);
        if (cast->getCastKind() == CK_NoOp && isa<ImplicitCastExpr>(cast)) continue;
        if (cast->getCastKind() != CK_ArrayToPointerDecay || level < 2 ||
            !isa_and_nonnull<ArraySubscriptExpr>(path_[level - 2]))
          break;
        element = true;
        --level;
      } else if (const auto* member = dyn_cast<MemberExpr>(outer)) {
        if (isa<FieldDecl>(member->getMemberDecl())) continue;
        const auto* method = dyn_cast<CXXMethodDecl>(member->getMemberDecl());
        if (!method || !method->getParent()->isInStdNamespace()) break;
        const std::string called = method->getNameAsString();
        if (called == "swap") return add(Use::Kind::Update);
        if (method->isConst() && llvm::is_contained({"size", "empty", "real", "imag"}, called))
          return add(Use::Kind::Read);
        break;
      } else if (const auto* binary = dyn_cast<BinaryOperator>(outer)) {
        if (binary->isCommaOp() && inner == binary->getRHS()) continue;
        if (binary->isCommaOp()) return add(Use::Kind::Mention);
        if (!binary->isAssignmentOp() || inner != binary->getLHS()) break;
        add(binary->getOpcode() == BO_Assign ? Use::Kind::Write : Use::Kind::Update);
        if (!binary->isGLValue()) return;
      } else if (const auto* unary = dyn_cast<UnaryOperator>(outer)) {
        if (!unary->isIncrementDecrementOp()) break;
        add(Use::Kind::Update, unary->getType()->isPointerType());
        if (!unary->isGLValue()) return;
      } else if (const auto* call = dyn_cast<CallExpr>(outer)) {
        const auto [kind, goes_on] = passed(call, inner, element);
        if (kind != Use::Kind::Mention) add(kind, decl->getType()->isPointerType());
        if (!goes_on) return;
      } else if (const auto* copy = dyn_cast<CXXConstructExpr>(outer)) {
        if (!copy->getConstructor()->isTrivial() &&
            std_argument(copy->getType(), "complex").isNull())
          break;
        return add(Use::Kind::Read, true);
      } else if (!isa<ConditionalOperator>(outer)) {
        if (isa<Expr, DeclStmt, ReturnStmt>(outer)) break;
        return add(Use::Kind::Mention);
      }
    }
    add(Use::Kind::Escape, true);
  }

  // What a call does to an argument that it takes by reference, and whether it returns it.
  std::pair<Use::Kind, bool> passed(const CallExpr* call, const Stmt* argument, bool& element) {
    const FunctionDecl* callee = call->getDirectCallee();
    const auto found = llvm::find(call->arguments(), argument);
    if (!callee || found == call->arg_end()) return {Use::Kind::Escape, false};
    auto index = static_cast<unsigned>(found - call->arg_begin());
    if (is_std(callee, "swap")) return {Use::Kind::Update, false};
    if (is_std(callee, "min") || is_std(callee, "max") || is_std(callee, "clamp"))
      return {Use::Kind::Read, true};
    const QualType type = (*found)->getType();
    const auto* method = dyn_cast<CXXMethodDecl>(callee);
    const bool is_operator = method && isa<CXXOperatorCallExpr>(call);
    if (is_operator && index == 0) {
      if (method->getParent()->isLambda()) return {Use::Kind::Read, false};
      if (!std_argument(type, "complex").isNull()) return {Use::Kind::Update, true};
      if (container_element(type).isNull() || callee->getOverloadedOperator() != OO_Subscript)
        return {Use::Kind::Escape, false};
      if (!std_argument(type, "span").isNull()) return {Use::Kind::Read, false};
      element = true;
      return {Use::Kind::Mention, true};
    }
    if (is_operator) --index;
    const FunctionDecl* definition = callee->getDefinition();
    if (!definition || !definition->getBody() || index >= definition->getNumParams() ||
        (method && method->isVirtual()) || usage_.of(definition).irregular)
      return {Use::Kind::Escape, false};
    Use::Kind worst = Use::Kind::Read;
    for (const Use& use : usage_.uses(definition->getParamDecl(index)))
      if (is_change(use) || use.in_lambda)  // A lambda may outlive the call.
        worst = std::max(worst,
                         use.in_lambda ? Use::Kind::Escape : std::max(use.kind, Use::Kind::Update));
    return {worst, false};
  }

  // Whether the pointer at `level` is used for anything but reaching or testing numbers.
  [[nodiscard]] bool is_copied(std::size_t level) const {
    bool reached = false;
    while (level-- > 0) {
      const Stmt* outer = path_[level];
      if (outer == nullptr) return true;
      if (isa<ParenExpr>(outer)) continue;
      const auto* unary = dyn_cast<UnaryOperator>(outer);
      const auto* cast = dyn_cast<ImplicitCastExpr>(outer);
      if (isa<ArraySubscriptExpr>(outer) || (unary && unary->getOpcode() == UO_Deref)) {
        reached = true;
      } else if (cast && cast->getCastKind() == CK_ArrayToPointerDecay) {
        reached = false;
      } else if (cast) {
        return cast->getCastKind() != CK_LValueToRValue &&
               cast->getCastKind() != CK_PointerToBoolean;
      } else {
        return !reached ||
               !(isa<BinaryOperator>(outer) || (unary && unary->isIncrementDecrementOp()));
      }
    }
    return true;
  }

  const Unit& unit_;
  Usage& usage_;
  FunctionUsage& result_;
  Extent body_;
  std::vector<const Stmt*> path_;
  std::vector<Extent> lambdas_;
  // A `case` label is a way past the assignments before it, so each has the count of labels met.
  std::map<const ValueDecl*, std::pair<Extent, int>> assigned_;
  int cases_ = 0;
};

// Whether `at` can be reached from the end of `extent`, without going back to `floor`.
bool follows(const FunctionUsage& usage, Position at, Extent extent, Position floor) {
  return at >= extent.end || std::ranges::any_of(usage.loops, [&](Extent loop) {
           return loop.begin >= floor && loop.holds(extent.begin) && loop.holds(at) &&
                  (loop.begin < extent.begin || loop.end > extent.end);
         });
}

}  // namespace

const FunctionUsage& Usage::of(const FunctionDecl* function) {
  const auto [entry, fresh] = functions_.try_emplace(function);
  if (fresh) {
    // A recursive function that asks about itself gets the cautious answer.
    entry->second.irregular = true;
    if (function->doesThisDeclarationHaveABody() && function->getBody()) {
      FunctionUsage result;
      const Walker walker(unit_, *this, function, result);
      entry->second = std::move(result);
    }
  }
  return entry->second;
}

const FunctionUsage* Usage::around(const VarDecl* variable) {
  const FunctionDecl* function = owner_of(variable);
  return function ? &of(function) : nullptr;
}

const std::vector<Use>& Usage::uses(const VarDecl* variable) {
  static const std::vector<Use> none;
  const FunctionUsage* usage = around(variable);
  if (!usage) return none;
  const auto found = usage->uses.find(variable->getCanonicalDecl());
  return found == usage->uses.end() ? none : found->second;
}

bool Usage::never_changes(const VarDecl* variable) {
  const QualType type = variable->getType();
  if (type->isReferenceType()) return false;
  const auto* record = type->getAsCXXRecordDecl();
  if (type.isConstQualified() && !(record && record->hasMutableFields())) return true;
  return variable->hasLocalStorage() && std::ranges::none_of(uses(variable), is_change);
}

bool Usage::escapes(const VarDecl* variable, Extent seen) {
  // A constructor may have given `this` away, and a destructor may read the members.
  const auto* record = variable->getType()->getAsCXXRecordDecl();
  return !variable->hasLocalStorage() || variable->getType()->isReferenceType() ||
         variable->hasAttr<CleanupAttr>() ||
         (record && !record->isInStdNamespace() &&
          (!record->isAggregate() || record->hasNonTrivialDestructor())) ||
         std::ranges::any_of(uses(variable), [&](const Use& use) {
           return use.kind == Use::Kind::Escape && !seen.holds(use.at);
         });
}

bool Usage::changes_in(const VarDecl* variable, Extent extent) {
  return std::ranges::any_of(
      uses(variable), [&](const Use& use) { return is_change(use) && extent.holds(use.at); });
}

bool Usage::changes_between(const VarDecl* variable, Position from, Extent to) {
  if (never_changes(variable)) return false;
  if (escapes(variable) || around(variable)->irregular) return true;
  return std::ranges::any_of(uses(variable), [&](const Use& use) {
    if (!is_change(use)) return false;
    if (use.in_lambda || Extent{from, to.begin}.holds(use.at)) return true;
    return std::ranges::any_of(around(variable)->loops, [&](Extent loop) {
      return loop.begin > from && loop.begin < to.begin && loop.holds(to.begin) &&
             loop.holds(use.at);
    });
  });
}

bool Usage::live_after(const VarDecl* variable, Extent extent) {
  if (escapes(variable, extent) || around(variable)->irregular) return true;
  const FunctionUsage& usage = *around(variable);
  const Position declared = unit_.position(variable->getLocation());
  const bool deferred = std::ranges::any_of(usage.lambdas, [&](Extent lambda) {
    return lambda.holds(extent) && !lambda.holds(declared);
  });
  return std::ranges::any_of(uses(variable), [&](const Use& use) {
    if (use.kind == Use::Kind::Mention || use.kind == Use::Kind::Write) return false;
    if (!use.assigned) return use.in_lambda || deferred || follows(usage, use.at, extent, declared);
    if (!use.assigned->meets(extent)) return deferred;
    if (use.assigned->begin >= extent.begin) return use.at >= extent.end;
    return follows(usage, use.at, extent, use.assigned->begin);
  });
}

bool Usage::repeats(const FunctionDecl* function, Extent extent) {
  return follows(of(function), extent.begin, extent, 0);
}

// Whether a call may name the global or member. A null callee is any function.
bool Usage::may_reach(const FunctionDecl* callee, const ValueDecl* decl,
                      std::set<const FunctionDecl*>& seen) {
  const FunctionDecl* definition = nullptr;
  const auto* method = dyn_cast_or_null<CXXMethodDecl>(callee);
  if (!callee || !callee->hasBody(definition) || (method && method->isVirtual())) {
    // Code that is not in sight can only get at a C file's own variable through the file's
    // functions.
    if (unit_.cplusplus() || !isa<VarDecl>(decl) || decl->isExternallyVisible()) return true;
    return llvm::any_of(unit_.context.getTranslationUnitDecl()->decls(), [&](const Decl* other) {
      const auto* function = dyn_cast<FunctionDecl>(other);
      return function && function->doesThisDeclarationHaveABody() && !function->isMain() &&
             !seen.contains(function) && !unit_.is_system(function) &&
             of(function).uses.contains(cast<ValueDecl>(decl->getCanonicalDecl()));
    });
  }
  if (!seen.insert(definition).second) return false;
  const FunctionUsage& usage = of(definition);
  return usage.irregular || !isa<VarDecl>(decl) ||
         usage.uses.contains(cast<ValueDecl>(decl->getCanonicalDecl())) ||
         std::ranges::any_of(usage.calls, [&](const CallExpr* call) {
           return may_reach(call->getDirectCallee(), decl, seen);
         });
}

bool Usage::touched_after(const FunctionDecl* function, const ValueDecl* decl, Extent extent) {
  const FunctionUsage& usage = of(function);
  const auto later = [&](Position at) {
    return !extent.holds(at) && follows(usage, at, extent, 0);
  };
  if (usage.irregular) return true;
  const auto* variable = dyn_cast<VarDecl>(decl);
  std::set<const FunctionDecl*> seen = {function};
  if ((!variable || !variable->hasLocalStorage()) &&
      std::ranges::any_of(usage.calls, [&](const CallExpr* call) {
        return later(unit_.position(call->getBeginLoc())) &&
               (call->getDirectCallee() == function ||
                may_reach(call->getDirectCallee(), decl, seen));
      }))
    return true;
  const auto found = usage.uses.find(cast<ValueDecl>(decl->getCanonicalDecl()));
  return found != usage.uses.end() && std::ranges::any_of(found->second, [&](const Use& use) {
           return !extent.holds(use.at) && (later(use.at) || use.copied || use.in_lambda);
         });
}

std::vector<const Stmt*> parts_of(const Stmt* stmt) {
  if (const auto* directive = dyn_cast<OMPExecutableDirective>(stmt)) {
    if (!directive->hasAssociatedStmt()) return {};
    return {directive->getRawStmt()};
  }
  std::vector<const Stmt*> parts;
  if (!isa<LambdaExpr>(stmt))
    for (const Stmt* part : stmt->children())
      if (part) parts.push_back(part);
  return parts;
}

bool contains(const Stmt* stmt, llvm::function_ref<bool(const Stmt*)> test) {
  return stmt && (test(stmt) || llvm::any_of(parts_of(stmt), [&](const Stmt* part) {
                    return contains(part, test);
                  }));
}

const Stmt* last_statement(const Stmt* stmt) {
  while (isa<ForStmt, CXXForRangeStmt, WhileStmt, IfStmt, SwitchStmt, SwitchCase, LabelStmt,
             AttributedStmt, OMPExecutableDirective>(stmt) &&
         !parts_of(stmt).empty())
    stmt = parts_of(stmt).back();
  return stmt;
}

bool is_loop(const Stmt* stmt) {
  if (const auto* loop = dyn_cast<DoStmt>(stmt)) {
    const Expr* condition = loop->getCond()->IgnoreParenImpCasts();
    if (const auto* flag = dyn_cast<CXXBoolLiteralExpr>(condition)) return flag->getValue();
    const auto* number = dyn_cast<IntegerLiteral>(condition);
    return !number || !number->getValue().isZero();
  }
  return isa<ForStmt, CXXForRangeStmt, WhileStmt>(stmt);
}

bool is_std(const NamedDecl* decl, StringRef name) {
  return decl && decl->getIdentifier() && decl->getName() == name && decl->isInStdNamespace();
}

QualType std_argument(QualType type, StringRef name) {
  const auto* instance =
      dyn_cast_or_null<ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
  if (!is_std(instance, name)) return {};
  // The argument as written keeps a name such as `Real`.
  const QualType exact = instance->getTemplateArgs()[0].getAsType();
  if (const auto* written = type->getAs<TemplateSpecializationType>()) {
    const auto arguments = written->template_arguments();
    if (!arguments.empty() && arguments[0].getKind() == TemplateArgument::Type &&
        arguments[0].getAsType().getCanonicalType() == exact)
      return arguments[0].getAsType();
  }
  return exact;
}

QualType container_element(QualType type) {
  for (const StringRef name : {"vector", "array", "span"})
    if (const QualType element = std_argument(type, name); !element.isNull())
      return name == "vector" && element->isBooleanType() ? QualType() : element;
  return {};
}

bool is_temporary(const Expr* expr) {
  while (isa<FullExpr, ParenExpr, ImplicitCastExpr>(expr)) expr = cast<Expr>(*expr->child_begin());
  if (const auto* given = dyn_cast<CXXDefaultArgExpr>(expr)) return is_temporary(given->getExpr());
  return isa<MaterializeTemporaryExpr>(expr);
}

const VarDecl* variable_of(const Expr* expr) {
  const auto* name = expr ? dyn_cast<DeclRefExpr>(expr->IgnoreParenImpCasts()) : nullptr;
  return name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
}

}  // namespace stencilcc::frontend
