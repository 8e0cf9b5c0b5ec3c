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

// What would be one dimension of the ranks' grid.
struct GridAxis {
  std::string name;
  std::map<ir::SymbolId, std::size_t> axes;  // Of each field.
  std::set<ir::SymbolId> counters;           // Of the loops that go along it.
  std::set<ir::SymbolId> sizes;              // The scalars that its length grows with.
  // What all of a field's subscripts add to the counters, such as the width of its own halo.
  std::map<ir::SymbolId, ir::Polynomial> origins;

  [[nodiscard]] ir::Polynomial origin(ir::SymbolId field) const;
  // The index along the dimension of a field's element.
  [[nodiscard]] ir::Polynomial place(ir::SymbolId field, const std::vector<ir::Expr>& index) const;
};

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
