// MapTiling, for the transformations that go on from it.
#pragma once

#include "passes/pipeline/transformation.h"

namespace stencilcc::passes {

// Takes the argument `tile_sizes`. The band's first `tiled` loops then go over the tiles.
ir::Verdict tile_band(Edit& edit, const Place& place, std::size_t& tiled);

}  // namespace stencilcc::passes
