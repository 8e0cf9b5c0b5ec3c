#include "ir/path.h"

#include <algorithm>

namespace stencilcc::ir {
namespace {

bool have_same_items(const Symbol& a, const Symbol& b) {
  return a.item == b.item && table_axes(a) == table_axes(b);
}

bool have_same_members(const Symbol& a, const Symbol& b) {
  return std::ranges::equal(a.path, b.path, {}, &Step::member, &Step::member);
}

}  // namespace

std::size_t table_axes(const Symbol& field) {
  for (std::size_t step = field.path.size(); step-- > 1;)
    if (field.path[step].holder != Holder::Array) return step;
  return 0;
}

std::size_t inner_axes(const Symbol& field) {
  return field.path.empty() ? 0 : field.path.size() - table_axes(field) - 1;
}

std::int64_t member_offset(const Symbol& field) {
  std::int64_t offset = 0;
  for (std::size_t step = table_axes(field); step < field.path.size(); ++step)
    offset += field.path[step].offset;
  return offset;
}

Symbol row_of(const Symbol& field) {
  Symbol row = field;
  row.axes = row_part(field, field.axes);
  row.path.clear();
  row.item.clear();
  return row;
}

Box row_of(const Symbol& field, const Box& box) { return {box.when, row_part(field, box.ranges)}; }

bool may_share_rows(const Symbol& field) {
  for (std::size_t step = 1; step < field.path.size(); ++step)
    if (field.path[step].holder == Holder::Pointer) return true;
  return false;
}

bool are_same_member(const Symbol& a, const Symbol& b) {
  if (!have_same_items(a, b) || !have_same_members(a, b)) return false;
  // The name of a variable-length array's type does not settle its extents.
  for (std::size_t back = 1; back <= inner_axes(a); ++back)
    if (a.axes[a.axes.size() - back].extent != b.axes[b.axes.size() - back].extent) return false;
  return true;
}

bool are_other_members(const Symbol& a, const Symbol& b) {
  return !a.path.empty() && !b.path.empty() && have_same_items(a, b) && !have_same_members(a, b);
}

}  // namespace stencilcc::ir
