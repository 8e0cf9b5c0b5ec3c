#include "emitters/mpi/halos.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "emitters/common/name_lists.h"
#include "emitters/mpi/boxes.h"
#include "ir/analysis/boxes.h"
#include "ir/polynomial.h"

namespace stencilcc::emitters::mpi {
using namespace ir;
namespace {

using Offset = std::vector<std::int64_t>;

// Points, and the offsets at which they read a field. That may be more than its halos need, by a
// few elements at the domain's edges, or on a domain too small to have any points.
struct Neighbours {
  SymbolId field{};
  Box points;
  std::vector<Offset> offsets;
};

std::optional<Neighbours> as_neighbours(const Halo& halo) {
  if (halo.into != halo.field) return std::nullopt;
  Neighbours result{halo.field, {boolean(true), {}}, {{}}};
  for (std::size_t axis = 0; axis < halo.box.size(); ++axis) {
    const HaloSide& side = halo.sides[axis];
    const auto width = side.is == HaloSide::Is::Own ? 0 : constant_value(side.most);
    if (side.is > HaloSide::Is::Above || !width) return std::nullopt;
    const bool is_below = side.is == HaloSide::Is::Below;
    result.offsets[0].push_back(is_below ? -*width : *width);
    result.points.ranges.emplace_back(
        Range{(Polynomial(halo.box[axis].first) + (is_below ? *width : 0)).expr(wide_type()),
              (Polynomial(halo.box[axis].last) - (is_below ? 0 : *width)).expr(wide_type())});
  }
  const auto is_of_size = [&](const Expr& test) {
    const auto room = room_in(test);
    return room && std::ranges::any_of(halo.box, [&](const Range& range) {
             return (Polynomial(range.last) - Polynomial(range.first) - *room)
                 .as_constant()
                 .has_value();
           });
  };
  for (const Expr& test : tests_in(halo.when))
    if (!is_of_size(test)) result.points.when = both(result.points.when, test);
  return result;
}

bool takes_in(const Offset& far, const Offset& near) {
  return std::ranges::equal(far, near, [](std::int64_t a, std::int64_t b) {
    return std::min<std::int64_t>(a, 0) <= b && b <= std::max<std::int64_t>(a, 0);
  });
}

// If the points of the two differ only by constants.
bool absorb(Neighbours& all, const Neighbours& more) {
  if (all.field != more.field || all.points.when != more.points.when) return false;
  Box hull = all.points;
  for (std::size_t axis = 0; axis < hull.ranges.size(); ++axis) {
    Range& own = *hull.ranges[axis];
    const Range& other = *more.points.ranges[axis];
    const auto before = constant_difference(other.first, own.first);
    const auto after = constant_difference(other.last, own.last);
    if (!before || !after) return false;
    if (*before < 0) own.first = other.first;
    if (*after > 0) own.last = other.last;
  }
  all.points = std::move(hull);
  const Offset& offset = more.offsets[0];
  if (std::ranges::any_of(all.offsets, [&](const Offset& each) { return takes_in(each, offset); }))
    return true;
  std::erase_if(all.offsets, [&](const Offset& each) { return takes_in(offset, each); });
  all.offsets.push_back(offset);
  return true;
}

std::string print_sides(const ExpressionPrinter& print, const std::vector<HaloSide>& sides) {
  std::vector<std::string> texts;
  for (const auto& [is, least, most] : sides) {
    if (is == HaloSide::Is::All)
      texts.emplace_back("STENCIL_ALL");
    else if (is == HaloSide::Is::Own || (constant_value(least) == 0 && constant_value(most) == 0))
      texts.emplace_back("STENCIL_OWN");
    else if (is == HaloSide::Is::Shifted)
      texts.push_back(
          fmt::format("STENCIL_SHIFTED({}, {})", print.assigned(least), print.assigned(most)));
    else
      texts.push_back(fmt::format("STENCIL_{}({})", is == HaloSide::Is::Below ? "BELOW" : "ABOVE",
                                  print.assigned(most)));
  }
  return fmt::format("STENCIL_SIDES({})", fmt::join(texts, ", "));
}

std::string print_halo(const ExpressionPrinter& print, const RankCall& call, const Halo& halo) {
  const bool is_copied = halo.into != halo.field;
  std::vector<std::string> ends;
  for (const Range& range : halo.box)
    for (const Expr& end : {range.first, range.last}) ends.push_back(print.assigned(end));
  return fmt::format("stencil_{}(&{}, {}, {}STENCIL_INDICES({}), {});\n",
                     is_copied ? "fetch" : "halo", call.name, call.field(halo.field),
                     is_copied ? call.field(halo.into) + ", " : "", fmt::join(ends, ", "),
                     print_sides(print, halo.sides));
}

}  // namespace

std::string print_exchange(const ExpressionPrinter& print, const RankCall& call,
                           const HaloExchange& exchange) {
  std::vector<std::pair<Expr, std::string>> others;
  std::vector<Neighbours> all;
  for (const Halo& halo : exchange.halos) {
    const auto own = as_neighbours(halo);
    if (!own)
      others.emplace_back(halo.when, print_halo(print, call, halo));
    else if (std::ranges::none_of(all, [&](Neighbours& each) { return absorb(each, *own); }))
      all.push_back(*own);
  }
  NameLists halos;
  for (const auto& [field, points, offsets] : all) {
    std::string text = print_box(print, points);
    for (const Offset& offset : offsets) text += fmt::format(", {{{}}}", fmt::join(offset, ", "));
    halos.add_between("STENCIL_HALO", call.name, call.ids.at(field), text);
  }
  const bool is_started = halos.end_with("STENCIL_EXCHANGE");
  return print_when(print, others) +
         (is_started ? halos.text() : fmt::format("stencil_exchange(&{});\n", call.name));
}

}  // namespace stencilcc::emitters::mpi
