// Cuts a kernel into sites: the longest runs of statements that can be translated.
#pragma once

#include <vector>

#include "frontend/scope.h"
#include "frontend/usage.h"
#include "ir/site.h"

namespace stencilcc::frontend {

struct Findings {
  std::vector<ir::Site> sites;  // In order, each with one instance .
  std::vector<Refusal> refusals;
  // Each statement with a loop that is not taken whole, even if parts of it are.
  std::vector<std::pair<Extent, Refusal>> obstacles;
  std::vector<Refusal> calls;   // Why a call stays a call, which matters if there is no other nest.
  std::vector<Refusal> errors;  // The refusals that are errors whatever else is translated.
  std::size_t kept_loops = 0;   // Loops that lose nothing by staying as they are.
  std::map<Position, std::set<std::string>> insertions;  // Statements that the sites need.
};

Findings find_sites(const Unit& unit, Usage& usage, const Kernel& kernel);

}  // namespace stencilcc::frontend
