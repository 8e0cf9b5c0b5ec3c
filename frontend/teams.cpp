#include "frontend/teams.h"

#include <algorithm>

namespace stencilcc::frontend {

using namespace clang;

bool is_team_loop(const Stmt* stmt) { return isa<OMPForDirective, OMPForSimdDirective>(stmt); }

bool has_orphaned_loop(const Stmt* stmt) {
  return is_team_loop(stmt) || (!isa<OMPParallelDirective>(stmt) &&
                                std::ranges::any_of(parts_of(stmt), has_orphaned_loop));
}

std::vector<const ForStmt*> shared_loops(const OMPExecutableDirective* directive) {
  std::vector<const ForStmt*> loops;
  const auto* shared = dyn_cast<OMPLoopDirective>(directive);
  for (const Stmt* next = directive->getRawStmt();
       shared && loops.size() < shared->getLoopsNumber(); next = loops.back()->getBody()) {
    const auto* loop = dyn_cast<ForStmt>(next->IgnoreContainers());
    if (!loop) break;
    loops.push_back(loop);
  }
  return loops;
}

const Stmt* enter_directive(const Unit& unit, const OMPExecutableDirective* directive,
                            Surroundings& around) {
  const bool starts_team = isa<OMPParallelDirective, OMPParallelForDirective>(directive);
  if (!starts_team && !isa<OMPForDirective, OMPSingleDirective, OMPMasterDirective,
                           OMPMaskedDirective, OMPCriticalDirective>(directive))
    return nullptr;
  // Under `default(none)` the entry checks could name a variable that no clause lists.
  if (directive->hasClausesOfKind<OMPDefaultClause>() &&
      directive->getSingleClause<OMPDefaultClause>()->getDefaultKind() !=
          llvm::omp::OMP_DEFAULT_shared)
    return nullptr;
  if (directive->hasClausesOfKind<OMPOrderedClause>()) return nullptr;
  const std::vector<const ForStmt*> loops = shared_loops(directive);
  const auto* shared = dyn_cast<OMPLoopDirective>(directive);
  if (shared && loops.size() < shared->getLoopsNumber()) return nullptr;

  around.in_team = true;
  if (starts_team) {
    around.team_begin = unit.position(directive->getBeginLoc());
    around.privates.clear();
  }
  for (const OMPClause* clause : directive->clauses())
    if (isa<OMPPrivateClause, OMPFirstprivateClause>(clause))
      for (const Stmt* name : clause->children())
        around.privates.insert(variable_of(dyn_cast_or_null<Expr>(name)));
  return loops.empty() ? directive->getRawStmt() : loops.back()->getBody();
}

}  // namespace stencilcc::frontend
