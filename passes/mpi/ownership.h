// Works out, for some cuts, which loops are shared among the ranks and how far each access reaches.
//
// A rank runs every iteration that stores to an element that it owns. Outside such a loop, a store
// is made by its element's owner, and anything else by every rank.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "ir/analysis/dependence.h"
#include "passes/mpi/cuts.h"

namespace stencilcc::passes::mpi {

inline constexpr std::int64_t widest_halo = 16;

// Its iteration stores at the counter's place plus `base`, plus from `least` to `most`.
struct SharedLoop {
  std::size_t cut = 0;
  ir::Polynomial base;
  std::int64_t least = 0;
  std::int64_t most = 0;
};

// An access to a field that is split, or one case of it.
struct HaloAccess {
  const ir::Stmt* stmt = nullptr;
  ir::Expr element;  // As the statement has it.
  ir::Access access;
  std::vector<ir::HaloSide> reach;     // For each axis. Shifted or All.
  std::vector<const ir::Stmt*> loops;  // For each cut, the shared loop around it, if any.
  bool is_far = false;                 // It is read from a copy.

  [[nodiscard]] bool leaves_own(std::size_t axis) const;
  [[nodiscard]] bool leaves_own() const;  // Along any axis.
  [[nodiscard]] bool needs_others() const;
};

struct Ownership {
  std::vector<GridAxis> cuts;
  std::map<const ir::Stmt*, SharedLoop> shared;
  std::map<const ir::Stmt*, ir::Scope> scopes;
  std::vector<HaloAccess> touches;  // In the order in which they are made.
  std::map<const ir::Stmt*, std::pair<std::size_t, std::size_t>> spans;  // Of touches.
  std::set<ir::SymbolId> fields;
  std::set<ir::SymbolId> residents;  // Declared in a shared loop, so that they stay as they are.

  [[nodiscard]] std::span<HaloAccess> within(const ir::Stmt& stmt);
  [[nodiscard]] std::optional<std::size_t> cut_of(ir::SymbolId field, std::size_t axis) const;
  // Whether the loop runs along an axis of a field, as no time loop does.
  [[nodiscard]] bool is_spatial(const ir::Stmt& stmt);
};

ir::HaloSide shifted(std::int64_t least, std::int64_t most);

// Adds to the region's assumptions. Throws Refusal.
Ownership survey(ir::Region& region, ir::Dependences& dependences, std::vector<GridAxis> cuts);

}  // namespace stencilcc::passes::mpi
