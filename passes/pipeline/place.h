// Where in a region a transformation acts.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "ir/analysis/scope.h"
#include "ir/region.h"

namespace stencilcc::passes {

// Statements that follow one another. It holds no pointer, so it is good for a copy of the region.
struct Place {
  // A statement's index, then one of its blocks, an index in that, and so on. Empty for the region.
  std::vector<std::size_t> path;
  std::size_t count = 1;
  std::optional<ir::SymbolId> variable;  // The array or scalar that is meant, if one is.

  bool operator==(const Place&) const = default;
  // Of a statement in the first block of this one.
  [[nodiscard]] Place inner(std::size_t index) const;
  // Of the statement that many further on in the same block.
  [[nodiscard]] Place after(std::size_t statements) const;
};

// The first statement of a place. Good until a block around it changes.
struct Cursor {
  Place place;
  ir::Block* block = nullptr;
  std::size_t index = 0;
  ir::Scope scope;
  bool in_threads = false;  // A loop around it has threads in its schedule.

  [[nodiscard]] ir::Stmt& stmt() const { return (*block)[index]; }
  [[nodiscard]] ir::Loop& loop() const { return *stmt().as<ir::Loop>(); }
  [[nodiscard]] std::span<ir::Stmt> statements() const {
    return std::span(*block).subspan(index, place.count);
  }
};

Cursor locate(ir::Region& region, const Place& place);

// Visits, in the order of the text, each statement that may be rewritten: all outside kept calls.
void for_each_place(ir::Region& region, const std::function<void(const Cursor&)>& action);
std::vector<Place> loops_where(ir::Region& region, const std::function<bool(const Cursor&)>& test);
std::vector<Place> all_loops(ir::Region& region);
// For each temporary field, the first statement that stores to it.
std::vector<Place> all_temporaries(ir::Region& region);

}  // namespace stencilcc::passes
