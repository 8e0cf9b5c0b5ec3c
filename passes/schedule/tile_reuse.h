// The cost model between recomputing a value and keeping a tile of it in a GPU's shared memory.
#pragma once

#include "ir/walk.h"
#include "passes/schedule/samples.h"

namespace stencilcc::passes {

inline constexpr std::int64_t tile_columns = 32;
inline constexpr std::int64_t default_tile_rows = 8;
inline constexpr std::int64_t default_tile_saving = 48;

// Offsets along the rows and the columns, both ends included.
struct Reach {
  std::int64_t top, bottom, left, right;
};

// A formula's samples, with offsets from the plainest of them.
struct Formula {
  Formula(const ir::Region& region, std::vector<Sample> all);

  [[nodiscard]] std::int64_t rows(std::int64_t tile_rows) const {
    return tile_rows + reach.bottom - reach.top;
  }
  [[nodiscard]] std::int64_t columns() const { return tile_columns + reach.right - reach.left; }
  // The offsets, as a few rectangles.
  [[nodiscard]] std::vector<Reach> rectangles() const;

  ir::SymbolId centre{};
  std::vector<Sample> samples;
  Reach reach{};
};

struct TilePlan {
  std::vector<Formula> chosen;  // Each before those that it uses.
  std::int64_t cost = 0;        // Of a point, once the plan is carried out.
};

// The body of `rows` is a loop along them. A formula gets a tile if that takes at least
// `least_saving` off the cost.
TilePlan plan_tile_reuse(const ir::Region& region, const ir::Loop& rows, std::int64_t tile_rows,
                         std::int64_t least_saving);

// The body with other values for these definitions.
ir::Block with_values(const ir::Region& region, ir::Block body, const ir::Substitution& values);

}  // namespace stencilcc::passes
