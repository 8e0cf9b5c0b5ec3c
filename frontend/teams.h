// The user's OpenMP directives that stay as they are, with sites inside them.
#pragma once

#include <clang/AST/StmtOpenMP.h>

#include <vector>

#include "frontend/scope.h"

namespace stencilcc::frontend {

// An `omp for`, which shares out its loop among a team that is running already.
bool is_team_loop(const clang::Stmt* stmt);
// Whether it holds such a loop outside any `omp parallel`, so that a whole team must run it.
bool has_orphaned_loop(const clang::Stmt* stmt);
// The loops whose headers belong to the directive, as far as they are plain and perfectly nested.
std::vector<const clang::ForStmt*> shared_loops(const clang::OMPExecutableDirective* directive);
// The statement inside the directive and those loops, with `around` changed to describe it.
// Null if no site may stand there.
const clang::Stmt* enter_directive(const Unit& unit, const clang::OMPExecutableDirective* directive,
                                   Surroundings& around);

}  // namespace stencilcc::frontend
