#include "frontend/edges.h"

#include <clang/AST/StmtOpenMP.h>
#include <clang/Lex/Lexer.h>

#include <algorithm>

namespace stencilcc::frontend {

using namespace clang;

const Stmt* unwrapped(const Stmt* stmt) {
  while (isa<AttributedStmt, OMPExecutableDirective>(stmt) && !parts_of(stmt).empty())
    stmt = parts_of(stmt).back();
  return stmt;
}

Extent Edges::with_whole_conditionals(Extent extent) const {
  for (Extent before; before != extent;) {
    before = extent;
    for (const Conditional& group : unit_.directives.conditionals) {
      const Extent own = group.extent;
      if (!own.meets(extent) ||
          (own.holds(extent) &&
           llvm::none_of(group.branches, [&](Position at) { return extent.holds(at); })))
        continue;
      if (own.begin < extent.begin && unit_.next_code(own.begin) == unit_.next_code(extent.begin))
        extent.begin = own.begin;
      if (own.end > extent.end && unit_.next_code(extent.end) >= own.end) extent.end = own.end;
    }
  }
  return extent;
}

void Edges::check_directives(Extent extent, bool whole) const {
  const auto barrier = unit_.directives.barriers.lower_bound(extent.begin);
  if (barrier != unit_.directives.barriers.end() && barrier->first < extent.end)
    throw Refusal{Message::Directive, location_of(barrier->first), barrier->second};
  for (const Conditional& group : unit_.directives.conditionals) {
    if (!whole || !group.extent.meets(extent) || extent.holds(group.extent)) continue;
    const auto inside = [&](Position at) { return extent.holds(at); };
    if (!group.extent.holds(extent) || std::ranges::any_of(group.branches, inside))
      throw Refusal{Message::Directive, location_of(std::max(group.extent.begin, extent.begin)),
                    "one end of an #if"};
  }
}

Position Edges::begin_of(const Stmt* stmt) const {
  const SourceLocation first =
      (isa<OMPExecutableDirective>(stmt) ? stmt : unwrapped(stmt))->getBeginLoc();
  if (!unit_.is_in_file(first) ||
      (first.isMacroID() && !isa<OMPExecutableDirective>(stmt) &&
       !Lexer::isAtStartOfMacroExpansion(first, unit_.sources, unit_.context.getLangOpts())))
    throw Refusal{Message::MacroEdge, first};
  Position begin = unit_.position(first);
  if (isa<AttributedStmt>(stmt) && unit_.text(unit_.extent(stmt)).starts_with("[["))
    begin = unit_.position(stmt->getBeginLoc());
  const auto extend = [&](Extent before, bool encloses) {
    if (before.begin >= begin || (scop_ && before.begin < scop_->begin)) return false;
    if (before.end > begin ? !encloses : !is_blank({before.end, begin})) return false;
    begin = before.begin;
    return true;
  };
  for (bool moved = true; moved;) {
    moved = false;
    for (const Extent hint : unit_.directives.loop_hints) moved = extend(hint, false) || moved;
    for (const Conditional& group : unit_.directives.conditionals)
      if (group.extent.begin < begin && holds_only_hints(group, begin))
        moved = extend(group.extent, true) || moved;
  }
  return begin;
}

bool Edges::holds_only_hints(const Conditional& group, Position before) const {
  const Extent part{group.extent.begin, std::min(group.extent.end, before)};
  const auto barrier = unit_.directives.barriers.lower_bound(part.begin);
  const auto statement = unit_.directives.openmp.lower_bound(part.begin);
  const StringRef text = unit_.text(group.extent);
  return group.only_directives && text.contains("pragma") && !text.contains("scop") &&
         (barrier == unit_.directives.barriers.end() || !part.holds(barrier->first)) &&
         (statement == unit_.directives.openmp.end() || !part.holds(*statement));
}

bool Edges::is_blank(Extent extent) const {
  if (!unit_.is_in_file(location_of(extent.begin))) return false;
  for (Position at = extent.begin; at < extent.end; ++at) {
    const auto comment = unit_.directives.comments.find(at);
    if (comment != unit_.directives.comments.end()) {
      at = comment->second - 1;
    } else if (!unit_.text({at, at + 1}).trim().empty()) {
      return false;
    }
  }
  return true;
}

Position Edges::end_of(const Stmt* stmt) const {
  const Stmt* last = last_statement(stmt);
  const SourceLocation token = last->getEndLoc();
  if (token.isMacroID() &&
      !Lexer::isAtEndOfMacroExpansion(token, unit_.sources, unit_.context.getLangOpts()))
    throw Refusal{Message::MacroEdge, token};
  const Position end = unit_.extent(stmt).end;
  if (isa<CompoundStmt, NullStmt, DeclStmt>(last)) return end;
  const Position semicolon = unit_.next_code(end);
  if (unit_.text({semicolon, semicolon + 1}) != ";") throw Refusal{Message::MacroEdge, token};
  return semicolon + 1;
}

}  // namespace stencilcc::frontend
