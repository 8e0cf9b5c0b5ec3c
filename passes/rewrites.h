// Small rewrites and questions that several passes share.
#pragma once

#include <string>

#include "ir/analysis/dependence.h"

namespace stencilcc::passes {

// Removes local scalars that nothing reads, unused declarations, and what that leaves empty.
// Only symbols declared in the block are considered. Returns whether it removed anything.
bool remove_unused(const ir::Region& region, ir::Block& block);

// Moves each scalar's declaration down to its first use, and into it if that sets it.
void join_declarations(const ir::Region& region, ir::Block& block);
void remove_stores(const ir::Region& region, ir::Block& block, ir::SymbolId field);

// The loop that is all of this loop's body.
ir::Loop* only_inner_loop(ir::Loop& loop);
const ir::Loop* only_inner_loop(const ir::Loop& loop);

// Whether the bounds are the same wherever the outer counters are, and the step is a constant.
bool has_plain_header(const ir::Model& model, const ir::Loop& loop);
// Whether the loop's bounds read the counter.
bool header_mentions(const ir::Loop& loop, ir::SymbolId counter);

// The condition that `counter` lies within the bounds of `loop`.
ir::Expr within(const ir::Expr& counter, const ir::Header& loop);

// Whether the loop has a few iterations that are known now, as over a vector's components.
bool is_short(const ir::Loop& loop);
// Whether the loop runs over rows, and its body along one, both forward.
bool suits_line_buffers(const ir::Model& model, const ir::Loop& rows);

// The last axis whose subscript reads the counter.
std::optional<std::size_t> last_axis_with(const ir::Access& access, ir::SymbolId counter);
// Whether the counter moves the access along the last axis and no other.
bool is_contiguous(const ir::Access& access, ir::SymbolId counter);

// Cuts a parallel loop with step 1 into tiles. Returns the loop over them, whose body is the old
// loop, and whose step is a Setting that the caller must define.
ir::Stmt strip_mine(ir::Region& region, ir::Stmt loop, const std::string& role);
// A size for those tiles, worked out on entry: at most `most`, and down to `least` if the threads
// would otherwise lack work, given the parallel loops of `team`.
ir::Expr tile_size(ir::Model& model, const ir::Header& loop, const ir::Scope& scope,
                   const std::vector<ir::Header>& team, std::int64_t least,
                   const std::optional<ir::Expr>& most);
// How many times that many elements fit the cache.
ir::Expr cache_holds(const ir::Polynomial& elements);

// Calls `action` on each loop, outermost first, with the parallel loops around it. The loops
// inside are left out if it returns true.
using LoopAction = std::function<bool(ir::Stmt&, const ir::Scope&, const std::vector<ir::Header>&)>;
void for_each_loop(ir::Dependences& dependences, ir::Block& block, const ir::Scope& scope,
                   const std::vector<ir::Header>& team, const LoopAction& action);

// The largest value that a wide expression takes in the scope, in stable terms.
std::optional<ir::Expr> upper_bound(ir::Model& model, const ir::Scope& scope,
                                    const ir::Expr& value);

// The index at which a buffer starts, given the least one: zero if that is near, for plain
// subscripts.
ir::Expr buffer_origin(const ir::Expr& least);
// A local field with the given lengths, laid out in that order.
ir::SymbolId add_buffer(ir::Region& region, const std::string& name, const ir::Type& type,
                        const std::vector<ir::Expr>& lengths);

void add_note(ir::Loop& loop, const std::string& note);

}  // namespace stencilcc::passes
