// Prints how a region tells the run-time header of its fields, and learns where its parts are.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "emitters/common/expressions.h"

namespace stencilcc::emitters::mpi {

struct RankCall {
  std::string name;                            // Of its `stencil_call`.
  std::map<ir::SymbolId, std::string> fields;  // Of each part's `stencil_field`.
};

// Declares the call and its fields.
std::string print_fields(const ir::Region& region, const ExpressionPrinter& print, Names& names,
                         RankCall& call);

// The integers that are set on entry, and the pointers that the tuned code has for the parts.
std::string define_values(const ir::Region& region, const ExpressionPrinter& print, Names& names,
                          const RankCall& call);
std::string define_origins(const ir::Region& region, const ExpressionPrinter& print, Names& names,
                           const RankCall& call);

// In elements, where those of a member of structs count whole items.
std::string print_strides(const ExpressionPrinter& print, const ir::Symbol& field,
                          const std::vector<ir::Expr>& strides);
std::string print_indices(const ExpressionPrinter& print, const std::vector<ir::Range>& box);
std::string print_sides(const ExpressionPrinter& print, const std::vector<ir::HaloSide>& sides);
// Statements, each with its condition. Neighbours with the same condition share it.
std::string print_when(const ExpressionPrinter& print,
                       const std::vector<std::pair<ir::Expr, std::string>>& statements);

}  // namespace stencilcc::emitters::mpi
