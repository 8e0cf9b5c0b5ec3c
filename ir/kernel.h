// A region as a function of its own, which knows only numbers and views.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "ir/region.h"

namespace stencilcc::ir {

// How an External crosses from the user's function.
enum class Passing : std::uint8_t {
  Value,
  Flag,      // Whether a pointer is set.
  Address,   // Of a scalar that is stored to, or may be.
  Elements,  // A pointer to a field's elements, or to its items.
  Holder,    // The pointer or vector itself, as the region swaps it.
  Unset,     // Nothing: the region sets the scalar before it reads it, and nobody reads it later.
};

struct KernelParameter {
  std::string name;
  Passing passing = Passing::Value;
  std::vector<SymbolId> symbols;  // Several only for the members of one array of structs.
  Symbol source;                  // The first of them, as the user's function spells it.
  bool is_stored = false;
  bool is_restrict = false;
};

// A constant or a constant table, which the kernel defines for itself.
struct KernelConstant {
  std::string name;
  Type type;
  std::string literal;
  std::vector<std::int64_t> extents;
};

// How far two views, or a view and itself, may overlap.
enum class Overlap : std::uint8_t {
  None,
  SameElements,  // If they are one array, with one layout.
  SameItems,     // If they start at one address, as they are different members.
  Any,
};

// An array in one shape: the boxes that the source may touch, by its strides. Every range is known.
// For an array of structs they count items, and leave out the axes within one.
struct View {
  SymbolId symbol{};  // The owner of the memory.
  bool is_written = false;
  std::vector<Expr> strides;  // Zero for the axes of a table.
  std::vector<Box> boxes;
  std::optional<Expr> length;  // Of a table that is a vector.
  Overlap with_itself = Overlap::Any;
  std::map<SymbolId, Overlap> with_others;  // For each of the views before it.
};

// What is tested on entry, beside the region's own checks.
struct Guard {
  std::vector<View> views;
  // Scalars that cross by value, and that no written view may hold. In the user's spelling.
  std::vector<Symbol> held;
  // The first is swapped. If the second starts at its address, that may be its other name.
  std::vector<std::pair<SymbolId, SymbolId>> distinct;
};

struct Kernel {
  // Its Externals are spelled as the parameters are, and its types and constants without any name
  // of the user's file.
  Region region;
  std::vector<KernelParameter> parameters;
  std::vector<KernelConstant> constants;
  Guard guard;
};

}  // namespace stencilcc::ir
