// What a vector loop moves through the caches, and what could be done about it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "ir/analysis/access.h"

namespace stencilcc::passes {

// A read that lies `distance` elements behind the counter, in a row that is also read ahead of it.
struct Trailing {
  ir::Expr element;
  std::int64_t distance = 0;
};

struct RowTraffic {
  // The rows are those of a column sweep: the next lies this many levels along, and not next in
  // memory.
  std::optional<std::int64_t> level_step;
  std::map<ir::SymbolId, ir::Expr> level_strides;
  // For the fields of which the rows are a tile of one plane, and the next plane's follow.
  std::map<ir::SymbolId, ir::Expr> plane_strides;
  std::int64_t rows = 0;  // In use at once. Each takes a register for its address.
  // For each field that is walked through in order, the access that reaches new memory first.
  std::vector<ir::Expr> leads;
  std::vector<Trailing> trailing;
  std::optional<ir::Expr> last_store;  // If the body ends by storing along a row.
  // What it takes for an iteration to do no harm if it runs twice.
  std::optional<ir::Assumptions> repeatable;
  bool is_revisited = false;    // A tile goes over its rows again and again, as in time.
  bool is_part_of_row = false;  // The loop is one tile of a longer one.

  // About the size of the first lead's field: its elements, and those of one row.
  ir::Expr points;
  ir::Expr row_length;
  std::int64_t point_bytes = 0;  // In all the region's fields of its rank.
};

// A slab's few rows lie together in memory, and so count as one.
std::vector<ir::Header> without_slab_rows(const ir::Region& region, std::vector<ir::Header> nest);

RowTraffic row_traffic(const ir::Model& model, const ir::Loop& loop, const ir::Scope& body);

}  // namespace stencilcc::passes
