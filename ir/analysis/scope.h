// Where a statement stands: the loops and conditions around it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "ir/analysis/sets.h"
#include "ir/stmt.h"

namespace stencilcc::ir {

// A loop without its body.
struct Header {
  SymbolId counter{};
  Expr first;
  Expr bound;
  Expr step;
};
Header header(const Loop& loop);
bool runs_backward(const Expr& step);

struct Enclosing;
// The innermost level. Null is the top of the region.
using Scope = std::shared_ptr<const Enclosing>;

// One loop or condition. A While is a level that repeats and has no header.
struct Enclosing {
  Scope outer;
  bool repeats = false;
  std::optional<Header> loop;
  std::optional<Expr> condition;
  mutable std::optional<Set> domain;  // Model's memo.
};

Scope under(const Scope& scope, const Expr& condition);
Scope inside(const Scope& scope, const Header& loop);
// The scope of blocks(stmt)[block].
Scope inside(const Scope& scope, const Stmt& stmt, std::size_t block = 0);
// The scope in which an operand is evaluated: ?:, && and || guard their later ones.
Scope operand_scope(const Scope& scope, const Expr& expr, std::size_t operand);

// The same levels, which no model has seen.
Scope unseen_copy(const Scope& scope);

// The levels of `scope` that are inside `outer`, outermost first.
std::vector<const Enclosing*> levels(const Scope& scope, const Scope& outer = nullptr);
// The counted loops among them.
std::vector<Header> loops(const Scope& scope, const Scope& outer = nullptr);

// Replaces each node after its operands, and tells the rewriter where it is evaluated.
using ScopedRewriter = std::function<Expr(const Expr&, const Scope&)>;
Expr rewrite(const Expr& expr, const Scope& scope, const ScopedRewriter& rewriter);

// Each calls `action` on every block, which it may change.
using BlockAction = std::function<void(Block&, const Scope&)>;
void outermost_first(Block& block, const Scope& scope, const BlockAction& action);
void innermost_first(Block& block, const Scope& scope, const BlockAction& action);

}  // namespace stencilcc::ir
