// The one dependence analysis. It answers yes, no and why, or yes under these assumptions.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ir/analysis/access.h"

namespace stencilcc::ir {

struct Verdict {
  std::optional<std::string> refusal;
  Assumptions assumptions;

  static Verdict no(std::string reason) { return {std::move(reason), {}}; }
  explicit operator bool() const { return !refusal; }
  // Both must hold.
  Verdict& operator&=(const Verdict& other);
};

// How an iteration of the second access's loop stands to one of the first's.
struct Order {
  enum class Is : std::uint8_t { Same, Later, Earlier };
  Header first;
  Header second;
  Is is = Is::Same;
};

class Dependences {
 public:
  explicit Dependences(const Region& region, std::vector<Expr> given = {})
      : model_(region, std::move(given)) {}
  Model& model() { return model_; }
  [[nodiscard]] const Region& region() const { return model_.region(); }

  // Whether no two iterations of the loop conflict. The first takes a `map` promise or threads as
  // proof. Without asking, it says no to a loop over tiles that has neither, and to one that is
  // wished to stay in order.
  Verdict is_parallel(const Loop& loop, const Scope& scope);
  Verdict is_provably_parallel(const Loop& loop, const Scope& scope);
  // Whether the body, whose accesses these are, leaves the loop's bounds as they were.
  Verdict keeps_its_bounds(const Loop& loop, const Scope& scope, const std::vector<Access>& body);
  // A conflict between two iterations, among these accesses of its body, that no data can avoid.
  std::optional<std::string> certain_conflict(const Loop& loop, const Scope& scope,
                                              std::vector<Access> certain);

  // Whether no access of `first` conflicts with one of `second` when `orders` hold. All are inside
  // `shared`, and in one iteration of its loops.
  Verdict no_conflict(const std::vector<Access>& first, const std::vector<Access>& second,
                      const Scope& shared, const std::vector<Order>& orders);
  // Whether none of `writes` comes before one of `reads` and changes what it reads.
  Verdict no_flow(const std::vector<Access>& writes, const std::vector<Access>& reads,
                  const Scope& shared);
  // Whether each of `reads` finds a value that one of `writes` stored before it.
  Verdict covers(const std::vector<Access>& writes, const std::vector<Access>& reads,
                 const Scope& shared);

  // The points at which the read finds no value that one of `writes` stored before it.
  Set uncovered(const std::vector<Access>& writes, const Access& read, const Scope& shared);

  // The points at which `second`, in a later iteration of the loop, touches what `first` did.
  Set meetings(const Loop& loop, const Scope& scope, const Access& first, const Access& second);

  // Whether two symbols are different memory.
  Verdict separate(SymbolId a, SymbolId b, Separation separation = Separation::Apart);
  // Whether a symbol is different memory from every other that the region uses.
  Verdict separate_from_all(SymbolId id);
  // Whether different indices of the field are different elements.
  Verdict distinct_elements(SymbolId field);

 private:
  Set ordered(const std::vector<Order>& orders);
  Set touched_by_other(const Access& access, const Scope& shared);
  bool bounded(SymbolId id);
  bool is_checkable(SymbolId id, const std::vector<Access>& accesses);

  Model model_;
  std::map<SymbolId, bool> rows_can_fit_;
  std::map<SymbolId, bool> bounded_;
};

// Whether the loop's promise speaks of this access. None makes a shared scalar private. OpenMP's
// says nothing of the arrays that its threads have to themselves, which local ones may be.
bool is_promised(const Region& region, const Loop& loop, const Access& access);

// Whether the two could be the same memory, for all that the language says.
bool may_overlap(const Region& region, SymbolId a, SymbolId b);

// Whether the language lets a store to one change what is read from the other, going by their
// types.
bool may_share_type(const Region& region, SymbolId a, SymbolId b);

// Whether the language, or an assumption that the region has already made, keeps the two apart.
bool are_known_apart(const Region& region, SymbolId a, SymbolId b);

// Names two fields that the verdict needs apart, though these accesses use both at one point. A
// caller may pass one array for both, so a rewrite that only gains a little must not ask for that.
std::optional<std::string> forbids_working_in_place(const Region& region, const Verdict& verdict,
                                                    const std::vector<Access>& first,
                                                    const std::vector<Access>& second);

// The counters of the loops whose iterations are independent.
std::set<SymbolId> parallel_counters(const Region& region);

}  // namespace stencilcc::ir
