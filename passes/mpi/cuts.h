// The ways in which a region might be split: which axes of which fields go together.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ir/polynomial.h"
#include "ir/region.h"

namespace stencilcc::passes::mpi {

inline constexpr std::int64_t greatest_pitch = 16;

// What would be one dimension of the ranks' grid.
struct GridAxis {
  std::string name;
  std::map<ir::SymbolId, std::size_t> axes;  // Of each field.
  std::set<ir::SymbolId> counters;           // Of the loops that go along it.
  std::set<ir::SymbolId> sizes;              // The scalars that its length grows with.
  // What all of a field's subscripts add to the counters, such as the width of its own halo.
  std::map<ir::SymbolId, ir::Polynomial> origins;

  // Where grids differ in resolution: the points of the finest from one index of a field, or one
  // value of a counter, to the next. It is 1 for all that are not listed.
  std::map<ir::SymbolId, std::int64_t> pitches;
  // For each loop over ghost cells whose number is not a constant: a size, and that number.
  std::set<std::pair<ir::SymbolId, ir::Polynomial>> ghost_widths;

  [[nodiscard]] ir::Polynomial origin(ir::SymbolId field) const;
  [[nodiscard]] std::int64_t pitch(ir::SymbolId id) const;
  // The points for each index of the dimension. Ranks own whole cells, and so whole elements.
  [[nodiscard]] std::int64_t cell() const;
  // The point at which a field's element lies, and that of a counter's iteration.
  [[nodiscard]] ir::Polynomial place(ir::SymbolId field, const std::vector<ir::Expr>& index) const;
  [[nodiscard]] ir::Polynomial place(const ir::Region& region, ir::SymbolId counter) const;
};

// Quotients by a positive number.
ir::Polynomial rounded_down(const ir::Polynomial& value, std::int64_t divisor);
ir::Polynomial rounded_up(const ir::Polynomial& value, std::int64_t divisor);

// The outermost axes of the largest fields come first. Short ones, as of components, are left out.
std::vector<GridAxis> find_cuts(const ir::Region& region);

// Why a region cannot be split so. It is thrown.
struct Refusal {
  ir::Location location;
  std::string text;
  // It might go if this field were whole along that cut; or if the domain were known not to be
  // tiny.
  std::optional<ir::SymbolId> field;
  std::size_t cut = 0;
  bool is_flow = false;
};

}  // namespace stencilcc::passes::mpi
