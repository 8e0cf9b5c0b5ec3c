// A Computation in GridTools' terms. Its body declares temporaries, and then has sweeps of stages:
//
//   for j {  for i {        over the domain and, by the stage's *extent*, beyond it
//     for k { ... }         one loop for each *interval* of levels, in the sweep's order
//     for k { ... } } }
//
// A temporary has the axes (k, j, i), and is indexed by the position itself.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "ir/polynomial.h"
#include "ir/region.h"

namespace stencilcc::ir {

inline constexpr std::size_t dim_i = 0;
inline constexpr std::size_t dim_j = 1;
inline constexpr std::size_t dim_k = 2;

// Along i, j and k.
using Offset = std::array<std::int64_t, 3>;
using Position = std::array<SymbolId, 3>;

// A box of offsets, which holds zero.
struct HaloExtent {
  Offset minus{};
  Offset plus{};

  // Grows to hold `other`, moved by `offset`.
  void add(const Offset& offset, const HaloExtent& other);
  void add(const Offset& offset) { add(offset, HaloExtent{}); }
  [[nodiscard]] HaloExtent horizontal() const;
  [[nodiscard]] bool is_horizontal() const { return horizontal() != HaloExtent{}; }
  [[nodiscard]] bool is_vertical() const { return minus[dim_k] != 0 || plus[dim_k] != 0; }
  bool operator==(const HaloExtent&) const = default;
};

// A subscript, as rest + the sum of slope * (position + offset).
struct Subscript {
  std::array<Polynomial, 3> slopes;
  Polynomial rest;

  bool operator==(const Subscript&) const = default;
  std::weak_ordering operator<=>(const Subscript&) const = default;
};

// How a field lies over the domain. Accesses with one place differ only in their offsets.
struct AccessPattern {
  SymbolId field{};
  std::vector<Subscript> subscripts;

  // The same accesses, with `offset` taken out of their offsets.
  [[nodiscard]] AccessPattern moved(const Offset& offset) const;
  bool operator==(const AccessPattern&) const = default;
  std::weak_ordering operator<=>(const AccessPattern&) const = default;
};

// An access to a field that is declared outside the stage.
struct FieldUse {
  Expr element;
  std::optional<AccessPattern> place;  // None if a subscript is not linear in the position.
  Offset offset{};
  bool write = false;
  bool is_certain = false;  // It is made at every point of its interval.
};

struct Interval {
  const Loop* loop = nullptr;
  Position counters{};
  Range levels;
  std::vector<FieldUse> uses;  // In the order in which they are made.
};

struct StageView {
  const Stmt* stmt = nullptr;
  std::size_t sweep = 0;  // Its position in the computation's body.
  Execution execution = Execution::Parallel;
  HaloExtent extent;
  std::vector<Interval> intervals;

  [[nodiscard]] std::vector<FieldUse> uses() const;
  // Whether its intervals leave out no level.
  [[nodiscard]] bool covers(const Range& column) const;
};

// Throws std::logic_error if the computation does not have the shape above.
std::vector<StageView> stages_of(const Region& region, const Computation& computation);
std::set<SymbolId> temporaries_of(const Computation& computation);
// The fields from outside them that the region's computations use, as the owners of their memory.
std::set<SymbolId> fields_of_stages(const Region& region);

// An end of an interval: so many levels above the column's first, or below its last.
struct LevelMark {
  bool from_top = false;
  std::int64_t distance = 0;
};
std::pair<LevelMark, LevelMark> marks_of(const Range& levels, const Range& column);
// How many levels at the column's bottom, and at its top, lie outside some stage's middle interval.
std::pair<std::int64_t, std::int64_t> end_levels(const Computation& computation,
                                                 const std::vector<StageView>& stages);

// The values of the counter of a loop with step 1 or -1, from the least up.
Range range_of(const Loop& loop);
// Whether the host can safely work this out before code that sets the `varying` symbols.
bool is_invariant(const Expr& expr, const std::set<SymbolId>& varying);

}  // namespace stencilcc::ir
