// Prints how a region tells the run-time header of its fields, and learns where its parts are.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "emitters/common/expressions.h"

namespace stencilcc::emitters::mpi {

struct Call {
  std::string name;                            // Of its `stencil_call`.
  std::map<ir::SymbolId, std::string> fields;  // Of each part's `stencil_field`.
};

// Declares the call and its fields, and splits them.
std::string print_split(const ir::Region& region, const ExpressionPrinter& print, Names& names,
                        const std::string& entry, Call& call);

struct Definition {
  std::string type;
  std::string name;
  std::string value;
};
using Definitions = std::vector<Definition>;

// The integers that are set on entry, and the pointers that the tuned code has for the parts.
Definitions define_values(const ir::Region& region, const ExpressionPrinter& print, Names& names,
                          const Call& call);
Definitions define_origins(const ir::Region& region, const ExpressionPrinter& print, Names& names,
                           const Call& call);
// The code, after the definitions that it needs.
std::string with_those_used(const Definitions& definitions, std::string code);

std::string print_indices(const ExpressionPrinter& print, const std::vector<ir::Range>& box);
std::string print_sides(const ExpressionPrinter& print, const std::vector<ir::HaloSide>& sides);
// Statements, each with its condition. Neighbours with the same condition share it.
std::string print_when(const ExpressionPrinter& print,
                       const std::vector<std::pair<ir::Expr, std::string>>& statements);
// Whether it can be evaluated even if the field has no elements.
bool has_plain_address(const ir::Symbol& field);

}  // namespace stencilcc::emitters::mpi
