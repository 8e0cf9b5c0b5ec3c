// Takes a launch or a computation out of its region, as a function for a device or a
// library to run.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "emitters/common/expressions.h"

namespace stencilcc::emitters {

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
  ir::Region region;  // Its body is the statement, and its Externals are the parameters.
  std::map<ir::SymbolId, Parameter> parameters;
  std::map<ir::SymbolId, std::string> slabs;  // The parameter that holds each PerThread array.

  // These go by what is printed, which leaves out the strides of subscripts that are zero.
  void add_needs(const ir::Expr& expr, Needs& needs) const;
  void add_needs(const ir::Block& block, Needs& needs) const;
  // Values before memory, each in the source's order.
  [[nodiscard]] std::vector<Parameter> in_order(const Needs& needs) const;

  // The field that the statements store to last, which is usually what they are for.
  [[nodiscard]] std::string result(const ir::Stmt& stmt) const;
};

// The parameters get their names from `names`.
Outline outline(const ir::Region& region, const ir::Stmt& stmt, Names& names);

// How the host calls such a function.
struct Launcher {
  std::string function;
  std::vector<Parameter> parameters;
};
std::string print_argument(const Parameter& parameter, const ExpressionPrinter& print);

std::string print_constants(const ExpressionPrinter& print, const Needs& needs);

}  // namespace stencilcc::emitters
