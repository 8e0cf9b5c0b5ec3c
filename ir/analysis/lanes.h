// How the values in a loop's body differ between neighbouring iterations, which run in the lanes of
// a vector. Each is *uniform*, *linear* in the counter, or held for each lane.
//
// A statement runs for the lanes of its *mask*. A branch or a loop whose condition is not uniform
// narrows the mask, so what it assigns to a variable from outside differs from lane to lane.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "ir/analysis/dependence.h"
#include "ir/polynomial.h"

namespace stencilcc::ir {

class Lanes {
 public:
  Lanes(const Region& region, const Loop& loop);

  // Whether the body can run so. That its iterations are independent is for the caller to ask.
  [[nodiscard]] const Verdict& verdict() const { return verdict_; }

  // The scalars and arrays that the body declares, and that need a vector for each value.
  [[nodiscard]] const std::set<SymbolId>& vectors() const { return vectors_; }
  [[nodiscard]] bool is_vector(SymbolId id) const { return vectors_.contains(region_->owner(id)); }

  [[nodiscard]] bool varies(const Expr& expr) const;

  // Whether the lanes start an inner loop at different places, and end it at one. They then share
  // its counter, and each joins in when that comes to its start.
  [[nodiscard]] bool join_in(const Loop& inner) const;

  // What an integer grows by from lane to lane, if that is uniform.
  [[nodiscard]] std::optional<Polynomial> slope(const Expr& integer) const;

  // The same for the place of an element that is no vector, in elements.
  [[nodiscard]] std::optional<Polynomial> stride(const Expr& element) const;

  // Whether vectors can do what the node itself does. Otherwise it is done for one lane at a time.
  [[nodiscard]] bool is_vector_operation(const Expr& node) const;

 private:
  void scan(const Block& block, int masks);
  void scan(const Declare& declare, int masks);
  void check(const Stmt& stmt);

  const Region* region_;
  Verdict verdict_;
  std::set<SymbolId> assigned_;
  std::set<SymbolId> vectors_;
  std::map<SymbolId, Polynomial>
      slopes_;                     // Of the linear scalars, which hold the first lane's value.
  std::map<SymbolId, int> masks_;  // How many masks each declaration stands under.
};

// Whether there are vectors of the type.
bool has_vectors(const Type& type);

// Whether the node is a call to `exp`, `log` or `pow`, which have vector versions with the same
// bits.
bool has_exact_vector_version(const Expr& node);

// Of all the region's loops that run in lanes.
std::set<SymbolId> vectors_in(const Region& region);

}  // namespace stencilcc::ir
