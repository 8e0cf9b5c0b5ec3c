// A box around masked or strided accesses has elements that the source leaves alone, and that may
// not exist. They do if the array's size is known and holds them, or if they lie between two that
// the source is certain to touch:
//
//   for (i < n) if (a[i] > 0) a[i + 1] = 0;    reads a[0 .. n - 1], but a[n] may not exist
//   for (i < n) a[2 * i] = 0;                  all of a[0 .. 2 * n - 2] exists
//
// That strides are not negative is checked on entry.
#include "passes/mpi/envelopes.h"

#include <algorithm>

#include "ir/analysis/extents.h"
#include "ir/layout.h"
#include "passes/mpi/members.h"
#include "passes/mpi/previews.h"
#include "passes/normalize/steps.h"

namespace stencilcc::passes::mpi {
using namespace ir;
namespace {

// Gives the whole axis to a subscript of which nothing is known. Returns whether each has a range.
bool close_ranges(const Symbol& field, Box& box) {
  for (std::size_t axis = 0; axis < box.ranges.size(); ++axis) {
    if (box.ranges[axis]) continue;
    const bool is_flat = field.axes.size() == 1 && constant_value(*field.axes[0].stride) == 1;
    const auto length = is_flat ? field.size : axis > 0 ? field.axes[axis].extent : std::nullopt;
    if (!length) return false;
    box.ranges[axis] = {integer(0), offset_by(convert(*length, wide_type()), -1)};
  }
  return true;
}

Expr is_within_size(const Symbol& field, const Expr& size, const Box& box) {
  std::vector<Expr> first;
  std::vector<Expr> last;
  for (const std::optional<Range>& range : box.ranges) {
    first.push_back(range->first);
    last.push_back(range->last);
  }
  const Polynomial room = Polynomial(convert(size, wide_type())) - 1 - flat_offset(field, last);
  return either(negation(box.when),
                both(is_nonnegative(flat_offset(field, first)), is_nonnegative(room)));
}

// The elements that lie, along every axis, between two of these.
Set elements_between(const Set& elements, std::size_t axes) {
  const Set others = elements.renamed([](const Variable& variable) {
    return Model::is_element(variable) ? Model::primed(variable) : variable;
  });
  Set above = others;
  Set below = others;
  for (std::size_t axis = 0; axis < axes; ++axis) {
    const Value own = Value::variable(Model::element(axis));
    const Value other = Value::variable(Model::primed(Model::element(axis)));
    above = above & (own >= other);
    below = below & (own <= other);
  }
  return above.exists(Model::is_primed) & below.exists(Model::is_primed);
}

// The condition under which the boxes lie between elements that the accesses certainly touch.
std::optional<Expr> is_between_accesses(Model& model, const std::vector<Access>& accesses,
                                        const std::vector<Box>& boxes) {
  std::vector<Set> certain;
  for (const Access& access : accesses)
    if (has_known_index(model, access) && model.is_exact(access.scope))
      certain.push_back(touched(model, access).exists(Model::is_counter));
  std::optional<Set> between;
  Set unsafe = Set::nothing();
  for (const Box& box : boxes) {
    const Set points = points_of(model, box);
    if (std::ranges::any_of(certain, [&](const Set& each) { return points.implies(each); }))
      continue;
    if (!between) {
      Set all = Set::nothing();
      for (const Set& each : certain) all = all | each;
      between = elements_between(all, box.ranges.size());
    }
    const Set calls = (points - *between).exists(Model::is_element);
    if (!calls.is_empty() && points.exists(Model::is_element).implies(calls)) return std::nullopt;
    unsafe = unsafe | calls;
  }
  if (unsafe.is_empty()) return boolean(true);
  const auto condition = model.expr(unsafe);
  return condition ? std::optional(negation(*condition)) : std::nullopt;
}

// For the accesses to one of the array's shapes. Returns whether its boxes may be known to exist.
bool add_shape(Region& region, Model& model, const std::vector<Access>& accesses,
               Envelope& envelope) {
  const SymbolId shape = accesses[0].symbol;
  const Symbol& field = region[shape];
  if (!is_strided(field) || field.axes.size() > most_split_axes) return false;
  const std::optional<Expr> size = region[region.owner(shape)].size;
  const auto cases_of = case_finder(region, model);
  std::vector<Box> all;
  for (const bool is_stored : {true, false}) {
    std::vector<Access> cases;
    for (const Access& access : accesses)
      if (access.write == is_stored) std::ranges::move(cases_of(access), std::back_inserter(cases));
    for (Box& box : boxes_without_corners(model, cases)) {
      if (!close_ranges(field, box)) return false;
      if (std::ranges::count(all, box) > 0) continue;
      all.push_back(box);
      PreviewedBox& each = envelope.boxes.emplace_back(PreviewedBox{shape, is_stored, box.when});
      for (const std::optional<Range>& range : box.ranges) each.box.push_back(*range);
    }
  }
  if (size) {
    for (const Box& box : all)
      envelope.exists = both(envelope.exists, is_within_size(field, *size, box));
    return true;
  }
  const std::optional<Expr> exists = is_between_accesses(model, accesses, all);
  if (exists) envelope.exists = both(envelope.exists, *exists);
  return exists.has_value();
}

}  // namespace

std::optional<Envelope> envelope_of(Region& region, Model& model, SymbolId array) {
  // A GPU's copies of the arrays are not yet in place when the ranks agree to start.
  if (region.on_device()) return std::nullopt;
  // Under a name that is swapped, no access is certain to touch this array.
  if (swap_group(region, array).size() > 1) return std::nullopt;
  std::map<SymbolId, std::vector<Access>> by_shape;
  for (const Access& access : all_accesses(region, region.body, nullptr)) {
    if (region.owner(access.symbol) != array) continue;
    if (access.index.empty()) return std::nullopt;
    by_shape[access.symbol].push_back(access);
  }
  Envelope envelope{boolean(true), {}};
  for (const auto& [shape, accesses] : by_shape)
    if (!add_shape(region, model, accesses, envelope)) return std::nullopt;
  return envelope;
}

}  // namespace stencilcc::passes::mpi
