// Prints how a region tells the run-time header of its fields, and learns where its parts are.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "emitters/common/expressions.h"
#include "ir/kernel.h"

namespace stencilcc::emitters::mpi {

struct RankCall {
  std::string name;                         // Of its `stencil_call`.
  std::map<ir::SymbolId, std::string> ids;  // By which stencil/mpi/statements.h knows each part.
  std::set<ir::SymbolId> parameters;        // The parts for which that is a parameter's name.
  std::vector<std::string> ranges;          // What the rank owns along each dimension.

  [[nodiscard]] std::string field(ir::SymbolId id) const { return "stencil_field_" + ids.at(id); }
};

// Declares the fields, and what the call touches of those that are not `foreseen`.
std::string print_fields(const ir::Kernel& kernel, const ExpressionPrinter& print, Names& names,
                         const std::set<ir::SymbolId>& foreseen, RankCall& call);

// Declares the range that the rank owns along each dimension.
std::string print_split(const ir::Region& region, Names& names, RankCall& call);

// The integers that are set on entry, and the pointers that the tuned code has for the parts.
std::string define_values(const ir::Region& region, const ExpressionPrinter& print, Names& names,
                          const RankCall& call);
std::string define_origins(const ir::Region& region, const ExpressionPrinter& print, Names& names,
                           const RankCall& call);

// Has the pointers that are swapped stand for the caller's arrays again.
std::string restore_swapped(const ir::Region& region, const RankCall& call);

// In elements, where those of a member of structs count whole items.
std::string print_strides(const ExpressionPrinter& print, const ir::Symbol& field,
                          const std::vector<ir::Expr>& strides);

// Statements, each with its condition. Neighbours with the same condition share it.
std::string print_when(const ExpressionPrinter& print,
                       const std::vector<std::pair<ir::Expr, std::string>>& statements);

}  // namespace stencilcc::emitters::mpi
