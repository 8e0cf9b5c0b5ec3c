// Fields with a path: members of arrays of structs, and tables of rows.
//
//   cells[j * nx + i].speeds[k]    has the axes  (j, i | k):  two of its row, and an inner one
//   a[k][j][i]                     has the axes  (k, j | i):  two of its table, and one of its row
//
// The *row* is the last subscript that is applied to a pointer or a container, or else the first.
// It alone is split into axes and has strides, which count whole items, as `size` and spans do.
// The subscripts before it pick the row from a table, and those after it stay within one item.
#pragma once

#include <cstddef>
#include <vector>

#include "ir/region.h"

namespace stencilcc::ir {

inline constexpr std::size_t most_table_axes = 3;

// Both are zero for a field without a path.
std::size_t table_axes(const Symbol& field);
std::size_t inner_axes(const Symbol& field);

// Of a list with an entry for each of the field's axes, the entries for its row.
template <class Entry>
std::vector<Entry> row_part(const Symbol& field, const std::vector<Entry>& all) {
  return {all.begin() + static_cast<std::ptrdiff_t>(table_axes(field)),
          all.end() - static_cast<std::ptrdiff_t>(inner_axes(field))};
}

// The same list with other entries for the row.
template <class Entry>
std::vector<Entry> with_row_part(const Symbol& field, std::vector<Entry> all,
                                 const std::vector<Entry>& row) {
  const auto after = all.erase(all.begin() + static_cast<std::ptrdiff_t>(table_axes(field)),
                               all.end() - static_cast<std::ptrdiff_t>(inner_axes(field)));
  all.insert(after, row.begin(), row.end());
  return all;
}

// In bytes, from the start of a row to its first number.
std::int64_t member_offset(const Symbol& field);

// One row as a plain field of items, and the part of a box that lies in it.
Symbol row_of(const Symbol& field);
Box row_of(const Symbol& field, const Box& box);

// Whether two entries of the table may lead to the same memory. Vectors own theirs.
bool may_share_rows(const Symbol& field);
// Whether the two fields are at the same place in items of one type, or both have no path.
bool are_same_member(const Symbol& a, const Symbol& b);
// Whether they are at different places in items of one type.
bool are_other_members(const Symbol& a, const Symbol& b);

}  // namespace stencilcc::ir
