// What a file's functions do and call, as far as that shows without translating them.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace stencilcc::frontend {

// A guess at what a line does in one call of its function: so many operations, or so many calls.
struct LineWork {
  int line = 0;
  std::string callee;  // An id, or empty.
  double amount = 0;
};

struct Routine {
  std::string id;    // The same in all of a project's files. Overloads may share one.
  std::string name;  // As a list of kernels would give it.
  std::string file;
  int line = 0;
  std::vector<std::string> overridden;  // The ids of the virtual functions that it stands in for.
  bool has_nest = false;                // A loop that is not known to be short.
  std::vector<LineWork> work;
};

// An array, or what holds one, is used in a function or is given to a parameter. Each is an id, and
// is empty if it is unknown.
struct Flow {
  std::string object;
  std::string user;
  auto operator<=>(const Flow&) const = default;
};

struct Outline {
  std::vector<Routine> routines;
  std::set<Flow> flows;
};

}  // namespace stencilcc::frontend
