// Only the axes of a field's row have strides that a rank can replace by its own. In a C array of
// structs, the row is the first axis alone.
//
//   a[j][i].h    =>    a[j * ni + i].h
//
// The offsets stay the same. That the rows fit is checked on entry.
#include "passes/mpi/members.h"

#include <algorithm>

#include "ir/analysis/extents.h"
#include "ir/path.h"

namespace stencilcc::passes::mpi {
using namespace ir;
namespace {

// The field with its first inner axis as the last of its row, if no member stands between the two.
std::optional<Symbol> with_longer_row(Symbol field) {
  if (field.path.size() < 2 || table_axes(field) > 0 || !field.path[0].member.empty() ||
      field.path[0].offset != 0)
    return std::nullopt;
  const std::size_t joined = field.axes.size() - inner_axes(field);
  const Polynomial length(*field.axes[joined].extent);
  // An item may have more than that array, as a class with one public member does.
  if (field.path[0].bytes != 0 && length * field.path[1].bytes != field.path[0].bytes)
    return std::nullopt;
  for (Axis& axis : std::span(field.axes).first(joined))
    axis.stride = (Polynomial(*axis.stride) * length).expr(wide_type());
  field.axes[joined].stride = integer(1);
  if (field.size) field.size = (Polynomial(*field.size) * length).expr(wide_type());
  field.index_type = wide_type();
  field.path[1].holder = field.path[0].holder;
  field.path.erase(field.path.begin());
  return field;
}

// All fields in items of one type change together, as their paths are compared with each other.
bool join_next_axis(Region& region, const std::vector<SymbolId>& fields) {
  Model model(region);
  std::map<SymbolId, Symbol> joined;
  for (const SymbolId id : fields) {
    const auto field = with_longer_row(region[id]);
    if (!field || (region.extents.contains(id) && !rows_fit(model, *field, region.extents.at(id))))
      return false;
    joined[id] = *field;
  }
  for (auto& [id, field] : joined) {
    region[id] = std::move(field);
    if (region.extents.contains(id)) region.assumptions.rows_fit.insert(id);
  }
  return true;
}

}  // namespace

bool is_strided(const Symbol& field) {
  return table_axes(field) == 0 && std::ranges::all_of(field.path, [&](const ir::Step& step) {
           return step.length_unit == 0 && step.bytes > 0 &&
                  step.bytes % (field.type.bits / 8) == 0;
         });
}

std::vector<Axis> axes_of_copy(const Symbol& field) {
  std::vector<Axis> axes = field.axes;
  if (inner_axes(field) == 0) return axes;
  Polynomial item = 1;
  for (std::size_t axis = axes.size(); axis-- > 0;) {
    const bool is_inner = axis >= axes.size() - inner_axes(field);
    axes[axis].stride = (is_inner ? item : item * Polynomial(*axes[axis].stride)).expr(wide_type());
    if (is_inner) item = item * Polynomial(*axes[axis].extent);
  }
  return axes;
}

void join_rows_of_structs(Region& region) {
  std::map<std::string, std::vector<SymbolId>> by_item;
  for (const SymbolId id : region.ids())
    if (!region[id].path.empty() && table_axes(region[id]) == 0)
      by_item[region[id].item].push_back(id);
  for (const auto& [item, fields] : by_item)
    while (join_next_axis(region, fields)) {
    }
}

}  // namespace stencilcc::passes::mpi
