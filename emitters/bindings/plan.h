// How each of a kernel's parameters is passed, and what is checked of it.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "ir/interface.h"
#include "ir/site.h"

namespace stencilcc::emitters::bindings {

// A number's type, as each language names it.
struct Number {
  std::string numpy;  // `float64`. In capitals after `STENCIL_`, it is the stencil_type.
  std::string c;      // Of each part, if it is complex.
  std::string fortran;
  std::string python;
  int code = 0;  // The stencil_type's value.

  [[nodiscard]] bool is_complex() const { return python == "complex"; }
};
Number number_of(const ir::Type& type);

// A box of indices. All is C text, in terms of the parameters and globals.
struct Touch {
  std::string when;  // Empty for always.
  std::vector<std::string> strides;
  std::vector<std::string> first;
  std::vector<std::string> last;

  bool operator==(const Touch&) const = default;
};

enum class Passing : std::uint8_t { In, InOut, Result, Array };

struct Parameter {
  ir::Formal formal;
  Passing passing = Passing::In;
  Number number;
  // The rest is for arrays.
  bool is_stored = false;
  bool is_optional = false;  // The kernel tests whether it is null.
  bool may_be_flat = true;
  bool needs_dense = false;
  std::vector<std::string> strides;  // One for each axis. None if any dense array will do.
  std::vector<Touch> touches;
  std::string unchecked;  // Why those may not be all, if so.

  // `float64, stored to, with strides (ni, 1)`
  [[nodiscard]] std::string summary() const;
};

struct Binding {
  const ir::Interface* interface = nullptr;
  std::string name;                   // In ASCII, and unlike any other's in the file.
  std::vector<Parameter> parameters;  // Any result is last.
  // What the touches take for granted of the sizes: each test, and what its failure means.
  std::vector<std::pair<std::string, std::string>> limits;

  [[nodiscard]] std::string symbol(const std::string& ending) const {
    return "stencil_" + name + "_" + ending;
  }
};

// For those that have no refusal. Their regions are in GTIR.
std::vector<Binding> plan(const std::vector<ir::Interface>& interfaces, const ir::Dialect& dialect);

}  // namespace stencilcc::emitters::bindings
