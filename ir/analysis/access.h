// The reads and writes that statements make.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ir/analysis/model.h"

namespace stencilcc::ir {

struct Access {
  SymbolId symbol{};
  std::vector<Expr> index;  // A field with none is touched as a whole, by a Swap or an alias.
  bool write = false;
  Scope scope;
  int order = 0;  // Its place in the text; a statement's reads come before its write.
  Location location;
};

// Leaves out counters, settings and what the statements themselves declare.
std::vector<Access> accesses(const Region& region, std::span<const Stmt> stmts, const Scope& scope);
// Everything but counters and settings. A Declare is no access.
std::vector<Access> all_accesses(const Region& region, std::span<const Stmt> stmts,
                                 const Scope& scope);

// Those that evaluating the expression makes.
std::vector<Access> reads(const Region& region, const Expr& expr, const Scope& scope);

// The points at which the access may run, each with the element that it may touch.
Set touched(Model& model, const Access& access);
// Whether every subscript has an affine value.
bool has_known_index(Model& model, const Access& access);
// `a[j - 1, i]`
std::string describe(const Region& region, const Access& access);

}  // namespace stencilcc::ir
