// The integer model of a region: its expressions as affine values and sets, and back.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "ir/analysis/scope.h"
#include "ir/analysis/sets.h"
#include "ir/region.h"

namespace stencilcc::ir {

// The variables are the counters and whatever is *stable*: fixed throughout the region, and safe
// to evaluate on entry. A stable product or call is a variable of its own. The rest is unknown.
// A model stays valid while passes change the region.
class Model {
 public:
  // The `given` reads have one value at all the points in question, and become variables as the
  // counters of outer loops are. A scope that such a model sees may be shown to no other.
  explicit Model(const Region& region, std::vector<Expr> given = {});
  [[nodiscard]] const Region& region() const { return *region_; }

  [[nodiscard]] bool is_stable(const Expr& expr) const;
  // Made of counters and stable parts, and so the same wherever those counters are.
  [[nodiscard]] bool is_positional(const Expr& expr) const;

  std::optional<Value> value(const Expr& expr);
  std::optional<Value> value(const Polynomial& polynomial);
  // The points at which a condition may be true.
  Set may_hold(const Expr& condition);
  // What is known on entry.
  const Set& facts() const { return facts_; }
  // The points at which a scope may run, within the facts.
  Set domain(const Scope& scope);
  // Whether the levels inside `outer` run at every point of their domain.
  bool is_exact(const Scope& scope, const Scope& outer = nullptr);
  bool proves(const Scope& scope, const Expr& condition);
  bool proves_nonnegative(const Set& where, const Polynomial& polynomial);

  static Variable counter(SymbolId id);
  static bool is_counter(const Variable& variable) { return variable[0] == 'c'; }
  // Variables for the index of an element, and the second copy of any variable.
  static Variable element(std::size_t axis);
  static bool is_element(const Variable& variable) { return variable[0] == 'e'; }
  static Variable primed(const Variable& variable) { return variable + "'"; }
  static bool is_primed(const Variable& variable) { return variable.back() == '\''; }

  // The set's variables must all be stable ones.
  [[nodiscard]] std::optional<Expr> expr(const Set& set) const;
  // The stable condition under which a scope may run at all.
  std::optional<Expr> entry_condition(const Scope& scope);
  // The extremes of an affine value over a scope, in stable terms. Right if the scope runs at all.
  std::optional<Range> range(const Scope& scope, const Polynomial& polynomial);

 private:
  [[nodiscard]] bool is_built_of(const Expr& expr, bool counters) const;
  [[nodiscard]] Meaning meaning() const;
  Value variable_for(const Polynomial::Monomial& product);
  std::optional<Value> atom_value(const Expr& expr);
  std::optional<Value> computed_value(const Expr& expr);
  std::optional<Value> converted_value(const Expr& expr);
  // Nothing if the condition is neither stable nor a comparison of known values.
  std::optional<Set> simple_condition(const Expr& condition);
  bool is_exact(const Expr& condition);
  Set iterations(const Header& loop);

  const Region* region_;
  std::vector<Expr> given_;
  std::set<SymbolId> changed_;
  std::map<Polynomial::Monomial, Variable> variables_;
  std::map<Variable, Polynomial::Monomial> products_;
  std::map<Expr, std::optional<Value>> values_;
  std::map<Expr, std::optional<Set>> conditions_;
  std::map<Scope, std::optional<Expr>> entry_conditions_;
  std::map<Scope, std::map<Polynomial, std::optional<Range>>> ranges_;
  Set facts_ = Set::everything();
};

// Whether `expr` converts a 64-bit unsigned scalar to the wide type. If that is stable, the model
// takes the two to be equal, and an entry check sees to it.
bool is_size_as_index(const Expr& expr);

}  // namespace stencilcc::ir
