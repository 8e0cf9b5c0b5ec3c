// What a name in a region stands for: a scalar, a loop counter or a field.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ir/expr.h"

namespace stencilcc::ir {

enum class Role : std::uint8_t {
  External,  // Exists before the region. Printed by its `spelling`.
  Local,     // Has a Declare.
  Counter,   // Belongs to a Loop.
  Setting,   // An integer or a Record, such as a tiling, set to its `definition` on entry.
};

// Which other symbols may stand for the same memory.
enum class Sharing : std::uint8_t {
  None,      // No other: a variable of the function whose address does not escape.
  Object,    // Any pointer, but no other Object: a global variable or array.
  Restrict,  // The user has promised that none does.
  Any,       // What is reached through a pointer or a reference.
};

// Where a Local field, or a scalar, lives. Chosen last, when OIR is lowered for its target.
enum class Storage : std::uint8_t {
  Unplaced,
  Stack,      // A small array of constant size.
  Heap,       // One block, obtained on entry.
  PerThread,  // One block for each thread.
  Shared,     // A small array of constant size for each block of a Launch.
  Device,     // In a device's memory, where the host must fetch it. For any field or scalar.
};

// The expressions in a symbol read only what the region leaves unchanged.
struct Axis {
  std::optional<Expr> extent;  // Of a C array. Its outermost axis has none if it is a parameter.
  std::optional<Expr> stride;  // In elements. From GTIR on, every axis has one.
};

// What a subscript is applied to. A Container has `size()` and `data()`.
enum class Holder : std::uint8_t { Array, Pointer, Container };

// One subscript as the source writes it, and the text that follows it.
struct Step {
  Holder holder = Holder::Array;
  std::string member;       // `.speeds` in `cells[c].speeds[k]`.
  std::int64_t bytes = 0;   // Of each item. Zero if it is a variable-length array.
  std::int64_t offset = 0;  // Of the member in the item; for a vector, of its pointers.
  // If the field is the length of the vector there: the size of that vector's elements.
  std::int64_t length_unit = 0;

  bool operator==(const Step&) const = default;
};

// How the user wants a loop to run. Its counter holds this, and so carries it through any rewrite.
// It claims nothing: it becomes the loop's schedule at the end, if that is then legal.
struct ScheduleRequest {
  enum class For : std::uint8_t {
    Nothing,
    Order,    // To stay sequential.
    Threads,  // A host's. Loops directly within one another that wish for them are collapsed.
    Grid,     // To start a launch, with a thread for each point of its nest.
    Blocks,   // To start a launch, with a block for each iteration.
  };
  For run = For::Nothing;
  int block_threads = 0;  // Of a launch.
  int most_blocks = 0;
  bool simd = false;
  int lanes = 0;  // Of a vector, unless the compiler is to choose.
  std::string
      kind;  // A schedule of ir/custom_schedules.h. For all else, such a loop wishes for Order.

  bool operator==(const ScheduleRequest&) const = default;
};

struct Symbol {
  std::string name;  // An identifier, the user's where there is one. It need not be unique.
  Type type;         // Of one element.
  Role role = Role::Local;
  Sharing sharing = Sharing::None;

  // Outermost first; none for a scalar. In Definition IR a pointer or a vector has one.
  std::vector<Axis> axes;
  // Written `a[j][i]`, a subscript for each axis. Otherwise `a[sum of index * stride]`.
  bool nested = false;
  // Set for a member of an array of structs, and for a table of rows: see ir/path.h.
  std::vector<Step> path;
  std::string item;  // With a path, the type of what its rows are made of.
  // All its elements, if their number is known: `n` for `std::vector<double> a(n)`, `b.size()`.
  // A Local field has this, or else an extent on every axis.
  std::optional<Expr> size;
  // The type in which the sum of index * stride is computed.
  Type index_type;
  // Set if this is a second shape of another field's memory.
  std::optional<SymbolId> view_of;
  // Set for a Local field with no memory of its own. Its Declare makes it stand for the memory that
  // this other field stands for then, and a Swap of either leaves the other alone.
  std::optional<SymbolId> alias_of;
  Storage storage = Storage::Unplaced;
  std::string
      storage_kind;  // Where a Heap or PerThread field's memory comes from: ir/custom_schedules.h.
  ScheduleRequest wish;  // Of a Counter.

  // How an External is written, as a postfix or unary expression: `ni`, `grid.dx`, `*dt`.
  std::string spelling;
  // A pointer to its element zero, or to a scalar that is shared: `a`, `b.data()`, `&grid.dx`.
  std::string address;
  // What must exist for `spelling` and `address` to be evaluated, outermost first: the pointer `g`
  // for `g->u`, and the item `q[1]` of a vector for `q[1].u`.
  std::vector<std::string> through;
  // Whether anything may read an External after the region. False for `scratch` fields.
  bool live_out = true;
  // In Definition IR, for a field that is not `live_out`: the region may run again, and may then
  // read what it leaves now.
  bool is_reentered = false;
  // An External scalar that a store of unknown extent may overwrite.
  bool may_change = false;
  // An External field of which each thread of the source's team has its own copy.
  bool is_private = false;
  // For an External integer that never changes, its value in terms of others of its kind:
  // `nj * ni` for `const int plane = nj * ni`.
  std::optional<Expr> definition;
  // In Definition IR, all the elements of a small constant array of integers, in order.
  std::vector<std::int64_t> entries;

  [[nodiscard]] bool is_field() const { return !axes.empty(); }
  // Whether it is all that a pointer leads to, as `*dt` is.
  [[nodiscard]] bool is_pointee() const { return !through.empty() && through.back() == address; }
  [[nodiscard]] bool is_temporary() const { return role == Role::Local || !live_out; }
};

}  // namespace stencilcc::ir
