// Finds how far from its position a sweep touches each field.
#pragma once

#include <functional>
#include <tuple>

#include "passes/cpu/skew_plan.h"

namespace stencilcc::passes {

// For each field that changes: the stable terms that all its subscripts share along the axis, less
// those of the first field. The accesses of fields that `are_one` count together.
std::map<ir::SymbolId, ir::Polynomial> origins_along(
    const ir::Model& model, const SweptAxis& axis, const std::set<ir::SymbolId>& changing,
    const std::vector<ir::Access>& all,
    const std::function<bool(ir::SymbolId, ir::SymbolId)>& are_one);

// How far from zero the offset can be, if that is a few points, as for a clamped neighbour.
std::optional<std::int64_t> small_reach(ir::Model& model, const ir::Scope& scope,
                                        const ir::Polynomial& offset);

// The offsets from its position at which a sweep touches one field, along one axis.
struct FieldReach {
  std::set<std::int64_t> read;
  std::set<std::int64_t> written;
  bool wraps = false;  // It is also read across the ends of the axis.
};
using Reaches = std::map<ir::SymbolId, FieldReach>;

// How far apart two positions that conflict can be. Nothing if none conflict.
std::optional<std::int64_t> distance(const FieldReach& a, const FieldReach& b);

// The reaches of one step's sweeps. Fields that do not change are taken in too, if they are laid
// out like one that does.
class ReachSurvey {
 public:
  ReachSurvey(ir::Model& model, const SweepRequest& request, const std::set<ir::SymbolId>& changing)
      : model_(&model), request_(&request), changing_(&changing) {}

  // Nothing if an access may lie anywhere. Reads that join the axis's ends widen its margin.
  std::optional<Reaches> reaches_of(const std::vector<Piece>& pieces, SweptAxis& axis);
  // These are also read at no fixed offset from a position.
  void note_irregular(std::set<ir::SymbolId> fields) { irregular_.merge(fields); }

  // Whether `field` is always read at fixed offsets, along the same axes and from the same origins
  // as `other` is.
  [[nodiscard]] bool follows(ir::SymbolId field, ir::SymbolId other) const;
  // The greatest offset in a field that changes.
  [[nodiscard]] std::int64_t radius() const { return radius_; }

 private:
  ir::Model* model_;
  const SweepRequest* request_;
  const std::set<ir::SymbolId>* changing_;
  std::map<ir::SymbolId, std::set<std::tuple<const SweptAxis*, std::size_t, ir::Polynomial>>>
      followed_;
  std::set<ir::SymbolId> irregular_;
  std::int64_t radius_ = 0;
};

}  // namespace stencilcc::passes
