// Walks over the tree, and the rewrites that need no analysis.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "ir/region.h"

namespace stencilcc::ir {

// The blocks directly inside a statement.
std::vector<Block*> blocks(Stmt& stmt);
std::vector<const Block*> blocks(const Stmt& stmt);
// The statement's own expressions, an Assign's target included, but not those of its blocks.
std::vector<Expr*> expressions(Stmt& stmt);
std::vector<const Expr*> expressions(const Stmt& stmt);
// Those of a schedule, a team, a launch or a computation, which stand outside it and change no
// result.
std::vector<Expr*> schedule_expressions(Stmt& stmt);
std::vector<const Expr*> schedule_expressions(const Stmt& stmt);
// The symbols that the statement itself reads and changes as a whole, as a Swap does.
std::vector<SymbolId> changed_whole(const Stmt& stmt);
// Those that it only reads so.
std::vector<SymbolId> read_whole(const Stmt& stmt);

// Each visits a node before those inside it.
void visit(const Expr& expr, const std::function<void(const Expr&)>& action);
void visit(const Stmt& stmt, const std::function<void(const Stmt&)>& action);
void visit(std::span<const Stmt> block, const std::function<void(const Stmt&)>& action);
void modify(Block& block, const std::function<void(Stmt&)>& action);

bool any(const Expr& expr, const std::function<bool(const Expr&)>& test);
bool mentions(const Expr& expr, SymbolId symbol);
// Whether a statement reads, stores to or swaps the symbol. Much cheaper than uses().
bool touches(const Stmt& stmt, SymbolId symbol);
// Whether one of the block's own statements declares the symbol.
bool declares(const Block& block, SymbolId symbol);
std::int64_t statement_count(std::span<const Stmt> block);
std::size_t node_count(const Expr& expr);
// Whether the block holds a Loop or a While at any depth.
bool has_loop(std::span<const Stmt> block);
// The most loops that lie within one another.
int loop_depth(std::span<const Stmt> block);
// Whether it holds a Call at any depth.
bool has_call(std::span<const Stmt> block);

// Replaces each node, after its operands.
using Rewriter = std::function<Expr(const Expr&)>;
Expr rewrite(const Expr& expr, const Rewriter& rewriter);
void rewrite(Block& block, const Rewriter& rewriter);

// Puts each value in the place of its key, which is a Read. It works from the outside in, since a
// key has the old forms of the elements in its subscripts.
using Replacements = std::map<Expr, Expr>;
Expr replace_elements(const Expr& expr, const Replacements& replacements);
void replace_elements(Block& block, const Replacements& replacements);

// Replaces scalars by values, which are converted to their types.
using Substitution = std::map<SymbolId, Expr>;
Expr substitute(const Expr& expr, const Substitution& values);
void substitute(Block& block, const Substitution& values);

// The same for counters, whose new values must fit their types. Subscripts are tidied.
void substitute_counters(Block& block, const Substitution& values);
// Puts `stmts` in the place of block[position].
void replace(Block& block, std::size_t position, Block stmts);

// Makes every use and declaration of each key one of its value.
void rename(Block& block, const std::map<SymbolId, SymbolId>& names);
// A copy with new symbols for all that the block declares, counters included.
Block clone(Region& region, Block block);

// The symbols that statements read and write. A Declare, a Loop and a Swap write theirs.
struct Uses {
  std::set<SymbolId> read;
  std::set<SymbolId> written;
  [[nodiscard]] bool contains(SymbolId id) const {
    return read.contains(id) || written.contains(id);
  }
};
Uses uses(const Stmt& stmt);
Uses uses(const Block& block);
// The symbols that are the target of an Assign, or are changed whole.
std::set<SymbolId> assigned(std::span<const Stmt> block);
std::set<SymbolId> swapped(std::span<const Stmt> block);
// The Locals and Counters that come into being, at any depth.
std::set<SymbolId> declared(std::span<const Stmt> block);
// Whether the statement itself does more than store, as an assertion or a message does. It must be
// neither dropped nor repeated.
bool has_effect(const Stmt& stmt);
bool has_effects(std::span<const Stmt> block);
// The different ways in which the statements may end the program, other than by `assert`.
std::set<Exit> exits(std::span<const Stmt> block);

}  // namespace stencilcc::ir
