// Opens IR text of format 1.
#pragma once

#include <string>
#include <string_view>

#include "ir/region.h"

namespace stencilcc::ir::text {

// The version that a region's text states, or zero.
int version_of(std::string_view text);
// Its spans, overlaps and watches are now derived from the extents and assumptions, which it has
// too. Each line keeps its number.
std::string without_old_lines(std::string_view text);
// It wrote a call as an `if` around the callee's statements.
void migrate_calls(Region& region);
// It asked the run-time header for the steps of a tile in time, and not for the whole tiling.
void migrate_time_blocks(Region& region);

}  // namespace stencilcc::ir::text
