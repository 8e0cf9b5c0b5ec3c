// Sees the body of a sequential loop as a row of *sweeps* along an axis, and finds how far each
// must lag behind the one before for all of them to advance along that axis together.
//
//   for (t ...) {
//     for (j ...) b[j] = a[j - 1] + a[j + 1];      lag 0
//     for (j ...) a[j] = b[j - 1] + b[j + 1];      lag 1, and 2 more with each step
//   }
//
// Each iteration of a sweep has a *position*: the index that it stores to. If two iterations
// conflict, their positions differ by no more than their lags do, or both lie in the margins of a
// periodic axis.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ir/analysis/dependence.h"

namespace stencilcc::passes {

struct SweptAxis {
  std::string name;                              // That of the main sweep's counter.
  std::map<ir::SymbolId, std::size_t> of_field;  // Which axis it is, in each field that changes.
  // What is added to all of a field's subscripts there, as the width of its own halo may be.
  std::map<ir::SymbolId, ir::Polynomial> origins;
  // The main sweep runs towards lower indices. Positions are then the indices' negatives.
  bool backward = false;
  // Stable limits for all positions.
  ir::Expr first;
  ir::Expr bound;
  // If sweeps reach from one end of the axis to the other: the positions at each that this
  // concerns.
  std::int64_t margin = 0;

  [[nodiscard]] ir::Expr length() const;
  // Where these subscripts lie, in that field or in one that is laid out like it.
  [[nodiscard]] ir::Polynomial place(ir::SymbolId field, const std::vector<ir::Expr>& index) const;
};

enum class Within : std::uint8_t {
  Independent,  // No iteration of a sweep depends on another.
  InOrder,      // Iterations may depend on those at earlier positions.
};

struct SweepRequest {
  std::size_t most_axes = 1;  // The main sweep's outermost, or as many of them as can be planned.
  Within within = Within::Independent;
  bool may_wrap = false;  // Whether an axis may be periodic.
  // Arrays of which each iteration that stores has an element to itself, and no sweep reads any.
  std::set<ir::SymbolId> partials;
  // Statements that touch one of these can wait until the sweeps of several steps are over.
  std::set<ir::SymbolId> deferred;

  [[nodiscard]] bool defers(const ir::Stmt& stmt) const;
  // Those that a plan must answer for.
  [[nodiscard]] std::vector<ir::Access> shared_accesses(const ir::Region& region,
                                                        std::span<const ir::Stmt> stmts,
                                                        const ir::Scope& scope) const;
};

// Part of a sweep: a loop whose iterations have the positions `counter + shift`, or any other
// statement with the one position `shift`.
struct Piece {
  ir::Stmt* stmt = nullptr;
  ir::Scope scope;
  bool is_loop = false;
  ir::Polynomial shift;

  // The index that gives its position.
  [[nodiscard]] ir::Polynomial index(const ir::Region& region) const;
};

// Nothing if the statement cannot be cut up along the axis. If it may wrap, reads may lie anywhere.
std::optional<std::vector<Piece>> pieces_of(ir::Model& model, ir::Stmt& sweep,
                                            const ir::Scope& scope, const SweptAxis& axis,
                                            const SweepRequest& request);

struct SweepPlan {
  SweepRequest request;
  ir::Verdict verdict;
  std::optional<ir::Location> obstacle;  // The statement at fault, if one is.
  // One step. Loops that sweep several places are distributed, and short ones unrolled.
  ir::Block step;
  // For each of its statements. Those with no lag touch no field that changes.
  std::vector<std::optional<std::int64_t>> lags;
  std::int64_t slope = 0;   // What the lags grow by with each step. No lag is greater.
  std::int64_t radius = 0;  // How far from its position a sweep touches a field that changes.
  std::vector<SweptAxis> axes;
  ir::Block work_arrays;               // Declarations, taken out of the step.
  std::set<ir::SymbolId> carried;      // Scalars that the step updates, and fields that it swaps.
  ir::Expr holds = ir::boolean(true);  // The plan is right only then.

  // For one position on all of `axes`: its points, and its bytes in all the fields.
  ir::Expr points;
  ir::Expr bytes;
  std::int64_t point_bytes = 0;
};

// The plan keeps the symbols that `step` declares, so that should be a clone.
SweepPlan plan_sweeps(ir::Region& region, ir::Dependences& dependences, const ir::Block& step,
                      const ir::Scope& scope, SweepRequest request);

}  // namespace stencilcc::passes
