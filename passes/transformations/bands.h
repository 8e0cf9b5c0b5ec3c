// A *band* is a loop and those that lie directly within one another inside it.
#pragma once

#include "passes/pipeline/transformation.h"

namespace stencilcc::passes {

// Whether the loop is parallel, even if it was chosen to stay in order or to have a plug-in's
// schedule.
ir::Verdict is_independent(Edit& edit, const Cursor& at);
// Its loops, outermost first.
std::vector<const ir::Loop*> band_of(const ir::Loop& outermost);
// The place of the loop that many levels down.
Place band_place(const Edit& edit, Place outermost, std::size_t level);
// Takes the loop at level `from` out to level `to`, by one exchange after another.
ir::Verdict move_outward(Edit& edit, const Place& outermost, std::size_t from, std::size_t to);
// The loops that have another in their band.
std::vector<Place> find_pairs(ir::Region& region);

}  // namespace stencilcc::passes
