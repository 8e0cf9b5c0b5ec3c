// How a region is split over the ranks of a communicator.
//
// The ranks form a grid. Along each of its *dimensions* a rank owns one range of indices, the same
// for every field with an axis along it. Loops and subscripts keep their global indices; the loops
// are clipped to the range, and a field's address and strides are those of the rank's part of it.
// Scalars, and fields with no such axis, are the same on every rank.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "ir/stmt.h"

namespace stencilcc::ir {

inline constexpr std::size_t most_split_axes = 6;  // Of a field that is split along any.

// The first and last ranks' ranges reach far beyond any index.
struct Dimension {
  std::string name;
  SymbolId first{};  // Externals that are set on entry.
  SymbolId end{};
};

// A field that is split. It is an External, whose strides are set on entry.
struct Part {
  enum class Memory : std::uint8_t {
    Given,  // The caller's: a block, or a whole array.
    Own,    // Obtained on entry, for what was a Local or is a copy.
  };
  Memory memory = Memory::Given;
  int layout = 0;  // Parts with the same number have the same strides.
  std::vector<std::optional<std::size_t>> dimensions;  // Of each axis.
  std::vector<Expr> strides;                           // The source's.
  // Of each axis: the field's index for the dimension's index 0, as where it has a halo of its own.
  std::vector<Expr> origins;
  // Of each axis: the field's indices for each of the dimension's, as on the finer of two grids.
  std::vector<std::int64_t> scales;
  std::vector<HaloSide> reach;  // Of each axis: what the rank must hold.
  std::vector<Box> touched;     // By all ranks together.
  std::vector<Box> stored;
};

// For one of the caller's arrays that no Preview describes: boxes around all that the region may
// use of it. Ranks whose whole arrays are the same there can share out the work all the same.
struct Envelope {
  Expr exists;  // The boxes are known to lie within the array.
  std::vector<PreviewedBox> boxes;
};

struct Distribution {
  bool is_made = false;
  std::vector<Dimension> dimensions;
  std::map<SymbolId, Part> parts;
  std::vector<Declare> values;  // More Externals that are set on entry, in order.
  // The caller's arrays of which the Previews tell all that matters, and the copies whose reads
  // have no mask. On whole arrays, a call that uses any other array needs its envelope.
  std::set<SymbolId> previewed;
  std::map<SymbolId, Envelope> envelopes;
  // Stands for MPI's state in the analyses. A Contribute reads it, and what communicates changes
  // it, so contributions are free among themselves and nothing else is.
  std::optional<SymbolId> traffic;
};

// Whether ranks wait for each other at the statement itself.
bool communicates(const Stmt& stmt);
// The same at any depth.
bool has_communication(std::span<const Stmt> block);
// Calls `action` on each of its expressions.
void for_each_expression(const Distribution& distribution,
                         const std::function<void(const Expr&)>& action);

}  // namespace stencilcc::ir
