// Cuts loops into tiles, and makes the buffers that go with them.
#pragma once

#include <string>

#include "ir/analysis/access.h"

namespace stencilcc::passes {

inline constexpr std::int64_t line_bits = 512;
// The elements in a cache line.
std::int64_t lanes_of(const ir::Type& type);

// Whether `part` goes over one of the blocks of constant size that `blocks` steps through.
bool is_block_of(const ir::Loop& part, const ir::Header& blocks);

// Cuts a parallel loop into tiles of `size` iterations. Returns the loop over them, whose body is
// the old loop. Without a size, the step must be 1, and the tiles' is a Setting for the caller to
// define.
ir::Stmt strip_mine(ir::Region& region, ir::Stmt loop, const std::string& role,
                    std::optional<std::int64_t> size = std::nullopt);
// A size for those tiles, worked out on entry: at most `most`, and down to `least` if the threads
// would otherwise lack work, given the parallel loops of `team`.
ir::Expr tile_size(ir::Model& model, const ir::Header& loop, const ir::Scope& scope,
                   const std::vector<ir::Header>& team, std::int64_t least,
                   const std::optional<ir::Expr>& most);
// How many times that many elements fit the cache.
ir::Expr cache_holds(const ir::Polynomial& elements);

// How many planes along `counter` are in use at once, or 0 if none is used twice.
std::int64_t planes_in_use(const std::vector<ir::Access>& all, ir::SymbolId counter);

// The index at which a buffer starts, given the least one: zero if that is near, for plain
// subscripts.
ir::Expr buffer_origin(const ir::Expr& least);
// An axis of a field, as a buffer holds it.
struct BufferAxis {
  std::size_t axis;
  ir::Expr origin;
  ir::Expr length;
};
// The part of the axis that the accesses store to. It is all that is needed if every read finds a
// stored element.
std::optional<BufferAxis> stored_part(ir::Model& model, const std::vector<ir::Access>& all,
                                      std::size_t axis);
// Whether the element is in an array that the region makes for itself.
bool is_our_array(const ir::Region& region, const ir::Expr& element);
// A local field with the given lengths, laid out in that order.
ir::SymbolId add_buffer(ir::Region& region, const std::string& name, const ir::Type& type,
                        const std::vector<ir::Expr>& lengths);

}  // namespace stencilcc::passes
