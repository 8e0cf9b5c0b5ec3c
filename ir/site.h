// A place in the user's file where a region stands: what the frontend hands to an emitter.
#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <map>
#include "ir/region.h"

namespace stencilcc::ir {

// What the user's compiler may do to the arithmetic of their own functions.
enum class Liberty : std::uint8_t {
  None,
  Fuses,  // Unless a function says otherwise.
  Loose,  // It regroups, or fuses whatever a function says.
};

// What an emitter must know about the file that it writes into.
struct Dialect {
  bool cplusplus = true;
  bool if_constexpr = true;      // C++17 or later.
  std::set<std::string> macros;  // Every macro's name, which no new variable may take.
  bool marks_lines = false;      // `#line N` goes before each statement.
  Liberty liberty = Liberty::Fuses;
  std::string build_mark;  // Tells this build's kernels from those of the same text in another.
};

// A statement of a kernel that is in no site, and may use the elements of arrays.
struct HostUse {
  int line = 0;
  std::string array;       // Its variable's or member's name. Empty if it could be any array.
  std::string address;     // A pointer to it, if one can be written anywhere in the kernel.
  bool is_direct = false;  // It uses an element itself, and does not just hand the array on.
};

// An array that a region stores to and reads, and that the rest of its kernel leaves alone.
struct WorkArray {
  std::string name;        // As `scratch` would give it.
  std::string object;      // The same in all of a project's files.
  bool is_proved = false;  // Nothing but the region can read it.
};

// What only the source can tell of a region's Externals and constants, by their spellings.
struct SourceFacts {
  std::map<std::string, std::string> literals;  // Of floating constants, and of constant tables.
  // For what a symbol is reached `through`, if that is no pointer: whether it exists.
  std::map<std::string, std::string> tests;
  // The region holds a helper's products and sums, which the user's compiler may fuse there.
  bool inlines_arithmetic = false;
  // The `scratch` arrays that the region stores to, and whether the clause holds for it.
  std::map<std::string, bool> scratch;
  std::map<std::string, WorkArray> work_arrays;  // Those without the clause.
};

struct Instance {
  // Empty outside templates. Otherwise the constant expression that singles out this
  // instantiation: `stencil_same<Real, double> && N == 3`.
  std::string condition;
  Region region;
  // The loops that the user had shared among threads with OpenMP, and whether each does without
  // `atomic` and `critical`.
  std::map<Location, bool> threaded;
  SourceFacts facts;
  std::optional<Region> replaced;  // The source's own, if `region` came from IR text.

  [[nodiscard]] const Region& source() const { return replaced ? *replaced : region; }
};

// What stands around a site's statements. It is not formatted.
struct SiteCode {
  std::string opening;
  std::string closing;
  std::string at_kernel_start;  // Statements on one line.
};

// The statements from `begin` to `end`, which are to run only if a kernel function declines.
struct Site {
  std::size_t begin = 0;  // Byte offsets in the file.
  std::size_t end = 0;
  bool needs_braces = false;   // It is the whole body of another statement.
  bool ends_function = false;  // Its function returns nothing, and does so just after it.
  bool is_constexpr = false;   // Its function may run in the compiler.
  // It lies within another site, and takes over when one of that site's optional statements is on.
  bool is_inner = false;
  bool is_automatic = false;  // Nobody asked for it, so it may be left out silently.
  // Preprocessor conditions that held for the parser and must hold for the tuned code to be used:
  // `defined(__clang__)`, `!(ORDER > 2)`.
  std::vector<std::string> conditions;
  std::vector<Instance> instances;
  std::vector<HostUse> host_uses;           // Only for a device, or for ranks.
  std::optional<std::size_t> kernel_start;  // With those: the offset after its function's brace.
  int unsplit_line = 0;  // With those: of a nest of the kernel that is left as written.
};

}  // namespace stencilcc::ir
