// The definitions in a loop's body that are one formula at several offsets.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "ir/analysis/dependence.h"

namespace stencilcc::passes {

// A definition in the loop's body, as some formula at an offset from the current point.
struct Sample {
  ir::SymbolId name{};
  std::int64_t row = 0;
  std::int64_t column = 0;
};

// A value as one of a loop's formulas, at an offset from the current point.
struct Placed {
  std::size_t formula = 0;
  std::int64_t row = 0;
  std::int64_t column = 0;
};

// Sorts values by formula: two have the same one if a shift turns one into the other. A formula is
// numbered after those that it uses.
class Formulas {
 public:
  // Without a counter of rows, every value is in row 0.
  Formulas(const ir::Region& region, std::optional<ir::SymbolId> rows, const ir::Loop& inner);

  // The body's definitions, by formula.
  [[nodiscard]] const std::vector<std::vector<Sample>>& samples() const { return samples_; }
  // Nothing unless the value moves with both counters, and reads nothing that the loop stores.
  std::optional<Placed> place(const ir::Expr& value);

 private:
  // Along the rows and along the columns. A value that does not depend on one has no offset there.
  using Offsets = std::array<std::optional<std::int64_t>, 2>;

  std::optional<std::size_t> number_of(const ir::Expr& value);
  ir::Expr anchored(std::size_t along, std::int64_t offset);
  std::optional<ir::Expr> relative_index(const ir::Expr& index);
  std::optional<ir::Expr> relative(const ir::Expr& expr);

  const ir::Region* region_;
  std::array<std::optional<ir::SymbolId>, 2> counters_;
  std::set<ir::SymbolId> varying_;
  std::map<ir::Expr, std::size_t> numbers_;
  std::map<ir::SymbolId, std::pair<std::size_t, Offsets>> placed_;
  Offsets anchor_;
  std::vector<std::vector<Sample>> samples_;
};

// `inner` is all of the body of the loop with the counter `rows`. A formula comes after those that
// it uses.
std::vector<std::vector<Sample>> samples_by_formula(const ir::Region& region,
                                                    std::optional<ir::SymbolId> rows,
                                                    const ir::Loop& inner);

// The one whose name shows no offset, or else the least.
Sample plainest(const ir::Region& region, const std::vector<Sample>& samples);

// Those of the body's definitions that `stores` need, followed by them.
ir::Block with_definitions(const ir::Region& region, const ir::Block& body,
                           const ir::Block& stores);

// Whether the body stores to nothing that these definitions of it read.
ir::Verdict inputs_are_unchanged(ir::Dependences& dependences, const ir::Block& body,
                                 const std::vector<ir::SymbolId>& definitions);

}  // namespace stencilcc::passes
