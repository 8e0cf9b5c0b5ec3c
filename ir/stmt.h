// Statements: the one tree that the three stages share. It is structured: `break`, `continue` and
// a helper's early `return` have become conditions. It is always right when one thread runs it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ir/diagnostic.h"
#include "ir/expr.h"

namespace stencilcc::ir {

struct Stmt;
using Block = std::vector<Stmt>;

// Brings a Local symbol into being, up to the end of its block. No symbol is declared twice.
// An array's `value` fills every element.
struct Declare {
  SymbolId symbol{};
  std::optional<Expr> value;
};

// `target` is a Read, and `value` has its type. `a += b` is `a = a + b`.
struct Assign {
  Expr target;
  Expr value;
};

struct If {
  Expr condition;
  Block then_body;
  Block else_body;
};

// Among what a loop in a Launch shares out its iterations. Any number of those covers them all.
enum class GpuMapping : std::uint8_t {
  None,
  Grid,     // All the launch's threads along an axis.
  Blocks,   // Its blocks along an axis. All of a block's threads run the body,
  Threads,  // and share out a loop like this one in it.
  Warps,    // The warps along x. All of a warp's threads run the body,
  Lanes,    // and share out a loop like this one in it.
};

// How a loop runs. Only OIR has other than the default.
struct Schedule {
  bool threads = false;            // Iterations are shared out among a team,
  int collapse = 1;                // together with those of the next collapse - 1 loops inside,
  std::optional<Expr> worthwhile;  // if this holds.
  std::optional<Expr> chunk;  // Iterations that a thread takes at a time, if not an even share.
  bool simd = false;
  bool strided = false;  // Its vectors are mostly shuffles, which only some processors gain from.
  // Neighbouring iterations run together in explicit vectors, under masks: ir/analysis/lanes.h.
  bool in_lanes = false;
  int lanes = 0;        // Of each vector, unless the compiler is to choose.
  int block_lanes = 0;  // Its iterations, if it covers one short block of a row with whole vectors.
  // If not 0, the row is taken a cache line of this many iterations at a time. The clauses are
  // calls to share/include/stencil/by_lines.h, in which the counter stands for a line's start.
  int line_lanes = 0;
  std::vector<Expr> line_clauses;
  // No pass sets the next two, which IR text may hold with its lines spelled out as loops.
  // Calls to the run-time header, made before the loop starts, that fetch what lies ahead.
  std::vector<Expr> prefetch;
  // The loop copies one cache line to or from a local array, and this call to the run-time header
  // does so in its place. The first elements of target and source go before its own arguments.
  std::optional<Expr> line_copy;
  GpuMapping spread = GpuMapping::None;
  int axis = 0;  // Of the spread: x, y or z.
  std::string
      kind;  // A schedule of ir/custom_schedules.h, which writes the loop and starts any threads.

  bool operator==(const Schedule&) const = default;
};

// `use(kernel)`: the catalog's kernel that an operation is to be given to.
struct Hint {
  std::string kernel;
  Location clause;

  auto operator<=>(const Hint&) const = default;
};

// `omp simd` keeps dependences that run forward in the text, so it is no licence for threads.
enum class Directive : std::uint8_t { None, Simd, For };

// The counter takes the values first, first + step, ... while it is below `bound`; with a negative
// step, while it is at least `bound`. Nothing wraps around, and the body assigns neither the
// counter nor a scalar that the three expressions read, though it may reach one by another name.
// The counter is a Counter of this loop alone. `first` and `bound` are integers of any type,
// compared by value. `step` is a constant other than zero, a positive Setting, or `max(x, 1)` for
// an `x` that the region leaves unchanged.
struct Loop {
  SymbolId counter{};
  Expr first;
  Expr bound;
  Expr step;
  Block body;
  bool promised = false;  // By `map`, or by a pass's proof: the iterations are independent.
  Schedule schedule;
  std::vector<Location> merged;    // Other source loops whose work is done here.
  std::vector<std::string> notes;  // What was done, for the comment above the nest.
  std::vector<Hint> hints;         // Of its `map`, or of the inlined kernel that it comes from.
  // What its own statements store to, where a `reduction` lets a catalog's kernel regroup the sum.
  std::vector<std::string> sums;
  // Of the source's OpenMP. From GTIR on, that is what `promised` rests on.
  Directive directive = Directive::None;
};

// Any loop that is not counted, or can be left early.
struct While {
  Expr condition;
  Block body;
};

// Exchanges the memory that two fields of one type stand for, as std::swap on pointers does.
struct Swap {
  SymbolId a{};
  SymbolId b{};
};

// How the source ends the program, after it has written these texts.
struct Exit {
  std::optional<int> status;  // None for `abort`.
  std::string output;
  std::string error;

  auto operator<=>(const Exit&) const = default;
};

// Ends the program unless the condition holds: as `assert` does, or else by its `exit`.
struct Assert {
  Expr condition;
  std::optional<Exit> exit;
};

// A call to a function that the IR does not hold: a catalog's kernel, a plug-in's copy, or a part
// of the run-time header. Only the call is printed. `effects` are statements that touch what it
// touches, for the analyses and for whoever runs the tree on one thread.
struct Call {
  Expr call;
  Block effects;
  bool is_library = false;  // Then the effects are at indices that no analysis can know.
};

// These three are added last, when OIR is lowered for its target. Each thread of a Team runs its
// body, and has its own copy of what that declares. They share out the iterations of the loops with
// `threads`, and wait for each other only at a Barrier and at the end.
struct Team {
  std::optional<Expr> worthwhile;  // If this does not hold, the team has one thread.
  Block body;
};

// Only the team's first thread runs the body.
struct Leader {
  Block body;
};

// In a Launch, a block's threads wait for each other.
struct Barrier {};

// A kernel on a device. Each of its threads runs the body, and has its own copy of what that
// declares, but for Shared arrays. Launches run one after another, while the host goes on.
struct Launch {
  std::array<int, 3> block = {1, 1, 1};  // Threads along each axis.
  // For each axis in use, about how many iterations its outermost spread loop has. None if one
  // thread runs the body. Nothing is launched if one is not positive.
  std::vector<Expr> counts;
  Block body;
  Block after;  // Calls to the run-time header, which launches kernels of its own for them.
};

// From `first` to `last`, both included.
struct Range {
  Expr first;
  Expr last;

  bool operator==(const Range&) const = default;
};

// Indices that the source may touch if `when` holds on entry. An axis may have no known range.
struct Box {
  Expr when;
  std::vector<std::optional<Range>> ranges;

  bool operator==(const Box&) const = default;
};

// One `run` of GridTools, which does nothing if the domain is empty. Its body declares temporaries,
// and then has sweeps. ir/gridtools/stages.h tells the rest.
struct Computation {
  std::array<Range, 3> domain;  // Along i, j and k.
  Block body;
};

// The order of a sweep's levels.
enum class Execution : std::uint8_t { Parallel, Forward, Backward };

// Where a GPU keeps a field during a sweep: a tile of one level, or a window of one column.
enum class CacheKind : std::uint8_t { Plane, Levels };

struct Cache {
  SymbolId field{};
  CacheKind kind = CacheKind::Plane;
  bool fill = false;   // Levels are read from the field as the window reaches them,
  bool flush = false;  // and stored there as it leaves them.
};

// One pass of a Computation. Each statement of its body is a stage.
struct MultiStage {
  Execution execution = Execution::Parallel;
  std::vector<Cache> caches;
  Block body;
};

// The rest are for a region that is split over ranks, all of which come to each but a Contribute.
// ir/distribution.h tells more.

// Indices along one axis, as they lie to the range that a rank owns.
struct HaloSide {
  enum class Is : std::uint8_t {
    Own,
    Below,    // The `most` indices before it.
    Above,    // The `most` after it.
    Shifted,  // From its first plus `least` to its last plus `most`.
    All,
  };
  Is is = Is::Own;
  Expr least;
  Expr most;

  bool operator==(const HaloSide&) const = default;
};

// If `when` holds, each rank gets the elements of `box` that lie at `sides`, from their owners.
struct Halo {
  SymbolId field{};
  SymbolId into{};  // The field itself, or a copy for elements that are far from the rank's own.
  Expr when;
  std::vector<Range> box;
  std::vector<HaloSide> sides;

  bool operator==(const Halo&) const = default;
};

// Sends the halos as they are now, in one message to each rank that gets any.
struct HaloExchange {
  std::vector<Halo> halos;
};

// Waits for the last HaloExchange, and stores what came.
struct Await {
  std::vector<SymbolId> fields;
};

// Elements of an array that are about to be read or stored, if `when` holds.
struct PreviewedBox {
  SymbolId field{};
  bool is_stored = false;
  Expr when;
  std::vector<Range> box;

  bool operator==(const PreviewedBox&) const = default;
};

// Says what the statements after it use of the caller's arrays. Of whole arrays, the ranks compare
// each element that is read and was in no earlier box, and later share those that are stored.
struct Preview {
  std::vector<PreviewedBox> boxes;
};

// How the contributions to a reduction become one value. Those from FirstLeast on are floating, and
// tell which of two equal values in the source's order is kept.
enum class ReduceOp : std::uint8_t {
  Sum,
  Product,
  BitAnd,
  BitOr,
  BitXor,
  Least,
  Greatest,
  LeastUnsigned,
  GreatestUnsigned,
  ExactSum,
  FirstLeast,
  LastLeast,
  FirstGreatest,
  LastGreatest,
};

// Hands a value to the reduction `slot`, from any thread and in any order. A floating minimum or
// maximum also gives what it has met (see PartialResult), and then its place in the source's order.
struct Contribute {
  int slot = 0;
  ReduceOp fold = ReduceOp::Sum;
  std::vector<Expr> arguments;
};

// Sets the `results`, which are Reads of scalars, from all ranks' contributions: the value, and for
// a floating minimum or maximum what was met.
struct Combine {
  int slot = 0;
  ReduceOp fold = ReduceOp::Sum;
  std::vector<Expr> results;
};

struct Stmt {
  std::variant<Declare, Assign, If, Loop, While, Swap, Assert, Call, Team, Leader, Barrier, Launch,
               Computation, MultiStage, HaloExchange, Await, Preview, Contribute, Combine>
      node;
  Location location;
  std::string comment;  // The user's, without its markers; lines are separated by '\n'.

  template <class T>
  [[nodiscard]] T* as() {
    return std::get_if<T>(&node);
  }
  template <class T>
  [[nodiscard]] const T* as() const {
    return std::get_if<T>(&node);
  }
};

// Lambdas as one visitor for std::visit.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace stencilcc::ir
