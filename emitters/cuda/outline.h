// Takes a launch out of its region, as a function that refers to nothing of the user's file.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "emitters/names.h"

namespace stencilcc::emitters::cuda {

struct Parameter {
  std::string name;
  ir::Expr argument;  // In the first region. For memory, a Read with no index.
  ir::Type type;
  bool is_memory = false;
  bool is_stored = false;
  bool is_restrict = false;
};

// What some code needs.
struct Needs {
  std::set<ir::SymbolId> parameters;
  std::set<ir::Expr> constants;
};

struct Outline {
  ir::Region region;  // Its body is the launch, and its Externals are the parameters.
  std::map<ir::SymbolId, Parameter> parameters;
  std::map<ir::SymbolId, std::string> slabs;  // The parameter that holds each PerThread array.
  std::set<std::string> template_parameters;
  Needs of_kernel;
  Needs of_launcher;
};

// The parameters get their names from `names`.
Outline outline(const ir::Region& region, const ir::Stmt& launch, const ir::Dialect& source,
                Names& names);

}  // namespace stencilcc::emitters::cuda
