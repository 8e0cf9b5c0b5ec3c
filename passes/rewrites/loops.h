// Questions about the shape of loops, and a walk over them.
#pragma once

#include <string>

#include "ir/analysis/dependence.h"

namespace stencilcc::passes {

// The rows of an in-place sweep that run at once.
inline constexpr std::int64_t staggered_rows = 8;

// The loop that is all of this loop's body.
ir::Loop* only_inner_loop(ir::Loop& loop);
const ir::Loop* only_inner_loop(const ir::Loop& loop);

// Whether the bounds are the same wherever the outer counters are, and the step is a constant.
bool has_plain_header(const ir::Model& model, const ir::Loop& loop);
// The same with any step, and with the reason if not.
ir::Verdict has_free_header(const ir::Model& model, const ir::Loop& loop);
// Whether the counter and the bounds can be mixed with wide, negative numbers.
bool has_signed_header(const ir::Region& region, const ir::Loop& loop);

// Whether a loop in the statements is shared among threads.
bool has_threads(std::span<const ir::Stmt> stmts);
bool has_launch(std::span<const ir::Stmt> stmts);
// Whether the loop's bounds read the counter.
bool header_mentions(const ir::Loop& loop, ir::SymbolId counter);

bool reads_setting(const ir::Region& region, const ir::Expr& expr);

// The condition that `counter` lies within the bounds of `loop`.
ir::Expr within(const ir::Expr& counter, const ir::Header& loop);

// Whether the condition only keeps counters a few points from the ends of their axes, as
// `j >= 1 && j < nj - 1` does. That is a guess from its form.
bool fails_only_at_edges(const ir::Region& region, const ir::Expr& condition);

// Whether the loop has a few iterations that are known now, as over a vector's components.
bool is_short(const ir::Loop& loop);
// Whether the loop is long and innermost, and its body neither declares an array nor makes a call.
bool suits_vectors(const ir::Region& region, const ir::Loop& loop);
// Whether one iteration may touch what another does under the same name. If not, a compiler can
// test for overlaps where we cannot, and may vectorise the loop.
bool meets_itself(ir::Dependences& dependences, const ir::Loop& loop, const ir::Scope& scope);

// Whether an innermost loop is long, and each of its floating results may wait for the last.
bool is_recurrence(ir::Dependences& dependences, const ir::Loop& loop, const ir::Scope& scope);
// Whether the loop runs over rows, and its body along one, both forward.
bool suits_line_buffers(const ir::Model& model, const ir::Loop& rows);

// The last axis whose subscript reads the counter.
std::optional<std::size_t> last_axis_with(const ir::Access& access, ir::SymbolId counter);
// Whether the counter moves the access along the last axis and no other.
bool is_contiguous(const ir::Access& access, ir::SymbolId counter);
// Whether it moves the access along any other.
bool crosses_rows(const ir::Access& access, ir::SymbolId counter);
// Whether the counter takes the access along a row of plain numbers, element by element.
bool is_along_row(const ir::Region& region, const ir::Access& access, ir::SymbolId counter);
// The element that is meant when the counter has that value.
ir::Expr element_at(const ir::Expr& element, ir::SymbolId counter, const ir::Expr& value);

// Calls `action` on each loop, outermost first, with the parallel loops around it. The loops
// inside are left out if it returns true.
using LoopAction = std::function<bool(ir::Stmt&, const ir::Scope&, const std::vector<ir::Header>&)>;
void for_each_loop(ir::Dependences& dependences, ir::Block& block, const ir::Scope& scope,
                   const std::vector<ir::Header>& team, const LoopAction& action);

// The counters of the loops that run in lanes, and of all loops within them.
std::set<ir::SymbolId> counters_in_lanes(const ir::Block& block);

// A loop's bound as it was before it was clipped to a rim, if it is.
ir::Expr without_rim(const ir::Expr& bound);
// At least the value, whichever rim runs.
ir::Polynomial for_all_rims(const ir::Polynomial& value);

// The largest value that a wide expression takes in the scope, in stable terms.
std::optional<ir::Expr> upper_bound(ir::Model& model, const ir::Scope& scope,
                                    const ir::Expr& value);

// Puts `choice` in the place of the statement, which goes on as its branch `choice.*rest`.
void offer(ir::Stmt& stmt, ir::If choice, ir::Block ir::If::* rest = &ir::If::else_body);

void add_note(ir::Loop& loop, const std::string& note);

}  // namespace stencilcc::passes
