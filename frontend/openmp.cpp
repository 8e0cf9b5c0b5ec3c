// The source's own OpenMP: its directives, its threads' variables, and what it promises.
#include <clang/AST/StmtOpenMP.h>
#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>

#include "frontend/builder.h"
#include "frontend/clang_versions.h"
#include "frontend/teams.h"
#include "ir/walk.h"

namespace stencilcc::frontend {

using clang::VarDecl;
using llvm::dyn_cast;
using llvm::isa;

namespace {

// Whether the clause leaves any two iterations free to run at once, with no array to be combined.
bool keeps_promise(const Unit& unit, const clang::OMPClause* clause) {
  using namespace clang;
  const auto constant = [&](const clang::Expr* expr) {
    const auto value = expr->getIntegerConstantExpr(unit.context);
    return value ? value->getExtValue() : 0;
  };
  if (const auto* reduction = dyn_cast<OMPReductionClause>(clause))
    return llvm::all_of(variables_of(reduction), [](const clang::Expr* item) {
      return variable_of(item) && item->getType()->isArithmeticType();
    });
  if (const auto* schedule = dyn_cast<OMPScheduleClause>(clause))
    return !schedule->getChunkSize() || constant(schedule->getChunkSize()) == 1;
  if (const auto* threads = dyn_cast<OMPNumThreadsClause>(clause))
    return constant(threads->getNumThreads()) > 1;
  return isa<OMPPrivateClause, OMPFirstprivateClause, OMPLastprivateClause, OMPSharedClause,
             OMPDefaultClause, OMPCopyinClause, OMPCollapseClause, OMPNowaitClause,
             OMPProcBindClause, OMPSimdlenClause, OMPAlignedClause, OMPLinearClause,
             OMPNontemporalClause, OMPOrderClause, OMPMapClause, OMPDefaultmapClause,
             OMPIsDevicePtrClause, OMPDeviceClause, OMPBindClause>(clause);
}

// Whether the place lies in a directive that gives the variable a new, unset copy.
bool has_own_copy(const Unit& unit, const clang::Stmt* stmt, const VarDecl* decl, Position at) {
  if (!unit.extent(stmt).holds(at)) return false;
  if (const auto* directive = dyn_cast<clang::OMPExecutableDirective>(stmt))
    for (const auto* clause : directive->getClausesOfKind<clang::OMPPrivateClause>())
      if (llvm::is_contained(llvm::map_range(variables_of(clause), variable_of), decl)) return true;
  return llvm::any_of(parts_of(stmt),
                      [&](const clang::Stmt* part) { return has_own_copy(unit, part, decl, at); });
}

}  // namespace

// A region works on the caller's copy. Those of the source's other threads may hold other values,
// unless the kernel calls the variable `scratch`.
void Builder::check_thread_local(const VarDecl* decl) {
  if (decl->getTLSKind() == VarDecl::TLS_None && !decl->hasAttr<clang::OMPThreadPrivateDeclAttr>())
    return;
  const std::string name = decl->getNameAsString();
  if (!unit_.for_host || (team_depth_ > 0 && !llvm::is_contained(kernel_.pragma->scratch, name)))
    refuse(Message::ThreadLocal, name);
  private_.insert(decl);
}

std::optional<Value> Builder::openmp_call(const clang::CallExpr* source) {
  const clang::FunctionDecl* callee = source->getDirectCallee();
  if (!unit_.for_host || team_depth_ > 0 || surroundings_.in_team || callee->hasBody() ||
      callee->getNameAsString() != "omp_set_num_threads" || source->getNumArgs() != 1 ||
      !callee->isExternC())
    return std::nullopt;
  const Expr count = with_values(number(source->getArg(0)));
  if (ir::any(count, [&](const Expr& node) {
        return node->op == ir::Op::Read &&
               (!origins_.contains(node->symbol) || !node->operands.empty());
      }))
    return std::nullopt;
  emit(ir::Call{ir::call(ir::Intrinsic::SetThreads, ir::int_type(), {count})});
  return Value{};
}

// The global itself keeps its value, which any function may read afterwards.
void Builder::copy_private_global(const VarDecl* decl, bool has_value) {
  const std::string name = decl->getNameAsString();
  const clang::QualType type = decl->getType();
  if (type.isConstQualified() || type->isPointerType() ||
      llvm::is_contained(kernel_.pragma->scratch, name))
    return;
  if (!scope_.type(type)) refuse(Message::PrivateGlobal, name);
  const Value start = has_value ? variable(decl) : Value{Number{ir::integer(0)}};
  bind(decl, copy(name, type, start, /*constant=*/false));
}

// The user's OpenMP is read as one thread would run it.
void Builder::directive(const clang::OMPExecutableDirective* source) {
  using namespace clang;
  const OpenMPDirectiveKind kind = source->getDirectiveKind();
  // Without a device the host runs these, and has no data to move.
  const bool offloads =
      unit_.for_host &&
      (isOpenMPTargetExecutionDirective(kind) || isOpenMPTargetDataManagementDirective(kind)) &&
      !source->hasClausesOfKind<OMPNowaitClause>() && !source->hasClausesOfKind<OMPDependClause>();
  if (offloads) premises_.rely_on_host();
  const llvm::SaveAndRestore targeted(
      in_target_, in_target_ || (offloads && isOpenMPTargetExecutionDirective(kind)));
  const bool starts_team =
      isa<OMPParallelDirective, OMPParallelForDirective, OMPParallelForSimdDirective,
          OMPParallelGenericLoopDirective>(source) ||
      (in_target_ && (isOpenMPTeamsDirective(kind) || isOpenMPParallelDirective(kind)));
  const bool is_simd =
      isa<OMPSimdDirective>(source) || (offloads && isa<OMPTargetSimdDirective>(source));
  const bool needs_team =
      isa<OMPForDirective, OMPForSimdDirective, OMPSingleDirective, OMPMasterDirective,
          OMPBarrierDirective, OMPCriticalDirective, OMPAtomicDirective, OMPDistributeDirective,
          OMPDistributeSimdDirective, OMPGenericLoopDirective>(source);
  if (isa<OMPForDirective, OMPForSimdDirective>(source) && team_depth_ == 0)
    refuse(Message::Orphaned);
  if (!starts_team && !is_simd && !offloads && !(needs_team && team_depth_ > 0))
    refuse(Message::OpenMp, llvm::omp::getOpenMPDirectiveName(source->getDirectiveKind()).str());
  // OpenMP would keep the old value of a private variable, and a sequential run would not.
  const Extent extent = unit_.extent(source);
  const auto read_later = [&](const VarDecl* decl, bool is_strict) {
    const auto has_own_copy_after = [&](Position at) {
      return has_own_copy(unit_, frames_.back().function->getBody(), decl, at);
    };
    return usage_.live_after(decl, extent) &&
           std::ranges::any_of(usage_.uses(decl), [&](const Use& use) {
             // A work array is usually filled again before it is read.
             const bool reads = is_strict
                                    ? use.kind != Use::Kind::Mention && use.kind != Use::Kind::Write
                                    : use.kind == Use::Kind::Read && !use.element;
             return reads && use.at >= extent.end && !use.assigned && !has_own_copy_after(use.at);
           });
  };
  const auto is_lastprivate = [&](const VarDecl* decl) {
    return llvm::any_of(source->getClausesOfKind<OMPLastprivateClause>(), [&](const auto* clause) {
      return llvm::any_of(variables_of(clause),
                          [&](const clang::Expr* item) { return variable_of(item) == decl; });
    });
  };
  std::map<const VarDecl*, char> reduced;
  std::vector<std::pair<const VarDecl*, bool>>
      private_globals;  // And whether each starts with the value.
  for (const OMPClause* clause : source->clauses()) {
    for (const clang::Stmt* part : clause->children()) {
      const auto* expr = llvm::dyn_cast_or_null<clang::Expr>(part);
      const VarDecl* decl = variable_of(expr);
      const bool is_strict = decl && decl->getType()->isArrayType() && !is_lastprivate(decl) &&
                             (kernel_.is_automatic || isa<OMPFirstprivateClause>(clause));
      if (decl && isa<OMPPrivateClause, OMPFirstprivateClause>(clause) && decl->hasLocalStorage() &&
          (is_strict || !usage_.escapes(decl, site_)) && usage_.changes_in(decl, extent) &&
          read_later(decl, is_strict))
        refuse(Message::PrivateReadLater, decl->getNameAsString());
      if (decl && isa<OMPPrivateClause, OMPFirstprivateClause>(clause) &&
          !decl->hasLocalStorage() && !bindings_.contains(decl) && !is_lastprivate(decl))
        private_globals.emplace_back(decl, isa<OMPFirstprivateClause>(clause));
      if (decl && !decl->getType()->isPointerType() &&
          isa<OMPPrivateClause, OMPFirstprivateClause, OMPLastprivateClause>(clause))
        private_.insert(decl);
      if (const auto* reduction = dyn_cast<OMPReductionClause>(clause); reduction && decl) {
        const auto sign = reduction->getNameInfo().getName().getCXXOverloadedOperator();
        if (sign == OO_Plus || sign == OO_Minus) reduced[decl] = '+';
        if (sign == OO_Star) reduced[decl] = '*';
      }
    }
  }
  // `omp simd` starts no team, so the original code is as cheap as ever for a small call.
  if (!is_simd || surroundings_.in_team) region_.has_own_threads = true;
  if (isa<OMPAtomicDirective, OMPCriticalDirective>(source)) ++exclusions_;
  const bool promises = llvm::all_of(
      source->clauses(), [&](const OMPClause* clause) { return keeps_promise(unit_, clause); });
  const llvm::SaveAndRestore serial(may_be_alone_, may_be_alone_ || !promises);
  if (isa<OMPLoopDirective>(source) && unit_.for_host && !may_be_alone_)
    for (const ForStmt* loop : shared_loops(source))
      directed_[loop] = is_simd ? ir::Directive::Simd : ir::Directive::For;
  const int exclusions = exclusions_;
  const llvm::SaveAndRestore team(team_depth_, team_depth_ + (starts_team ? 1 : 0));
  const std::size_t first = block_->size();
  scoped([&] {
    for (const auto& [decl, has_value] : private_globals) copy_private_global(decl, has_value);
    for (const clang::Stmt* part : parts_of(source)) statement(part);
  });
  if (isa<OMPLoopDirective>(source) && !is_simd) threaded_[location_] = exclusions_ == exclusions;
  // Other threads, or other callers, may update the same memory meanwhile.
  if (isa<OMPAtomicDirective, OMPCriticalDirective>(source) && !unit_.for_device) {
    const ir::Block guarded(block_->begin() + std::ptrdiff_t(first), block_->end());
    const ir::Uses used = ir::uses(guarded);
    for (const auto* ids : {&used.written, &used.read})
      for (const SymbolId id : *ids) {
        const ir::Symbol& symbol = region_[id];
        const VarDecl* owner = origins_.contains(id) ? origins_.at(id).variable : nullptr;
        const bool is_read_atomically =
            isa<OMPAtomicDirective>(source) && source->hasClausesOfKind<OMPReadClause>();
        if (symbol.sharing != ir::Sharing::None && (ids == &used.written || is_read_atomically) &&
            !(symbol.sharing == ir::Sharing::Object && owner && owner->hasLocalStorage()))
          refuse(Message::Atomic, symbol.name);
      }
  }
  for (const auto& [decl, operation] : reduced)
    for (const ir::Stmt& stmt : llvm::drop_begin(*block_, first))
      permit_regrouping(decl, operation, stmt);
}

}  // namespace stencilcc::frontend
