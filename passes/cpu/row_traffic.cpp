#include "passes/cpu/row_traffic.h"

#include <algorithm>
#include <cstdlib>

#include "ir/analysis/dependence.h"
#include "ir/analysis/extents.h"
#include "ir/walk.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/tiles.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// The axis along which the loop around the row moves the access, by one index at a time.
std::optional<std::size_t> axis_of_rows(const Access& access, const std::vector<Header>& nest) {
  if (nest.size() < 2) return std::nullopt;
  const Header& rows = nest[nest.size() - 2];
  const auto axis = last_axis_with(access, rows.counter);
  const bool is_plain = axis && *axis + 1 < access.index.size() &&
                        std::abs(constant_value(rows.step).value_or(0)) == 1 &&
                        Polynomial(access.index[*axis]).coefficient(rows.counter) == 1;
  return is_plain ? axis : std::nullopt;
}

// Whether the next row in memory is the next to be used.
bool is_row_by_row(const Access& access, const std::vector<Header>& nest) {
  return access.index.size() == 1 || (axis_of_rows(access, nest) == access.index.size() - 2 &&
                                      !runs_backward(nest[nest.size() - 2].step));
}

bool is_tile(const Region& region, const Header& loop) {
  const auto start = Polynomial(loop.first).as_symbol();
  return start && region[*start].role == Role::Counter;
}

// Whether the row is one tile of the columns, and the loop around it goes from level to level.
bool is_column_sweep(const Region& region, const std::vector<Header>& nest) {
  return nest.size() > 2 && is_tile(region, nest.back()) &&
         constant_value(nest[nest.size() - 2].step) &&
         !mentions(nest.back().first, nest[nest.size() - 2].counter);
}

// Whether a loop within the innermost tile leaves all the subscripts as they are.
bool is_revisited(const std::vector<Access>& all, const std::vector<Header>& nest) {
  const auto tile = std::find_if(nest.rbegin(), nest.rend(), [](const Header& loop) {
    return !constant_value(loop.step) || loop.bound->intrinsic == Intrinsic::Fronts;
  });
  return tile != nest.rend() && std::any_of(nest.rbegin(), tile, [&](const Header& loop) {
           return loop.bound->intrinsic != Intrinsic::Sides &&
                  std::ranges::none_of(all, [&](const Access& access) {
                    return access.index.size() > 1 && last_axis_with(access, loop.counter);
                  });
         });
}

std::vector<std::int64_t> offsets(const Expr& element) {
  std::vector<std::int64_t> result;
  for (const Expr& index : element->operands)
    result.push_back(Polynomial(index).folded().constant_term());
  return result;
}

const std::vector<Box>* boxes_of(const Region& region, SymbolId field) {
  const auto found = region.extents.find(region[field].alias_of.value_or(field));
  return found == region.extents.end() || found->second.empty() ? nullptr : &found->second;
}

// Whether the loop around the tiles goes over these levels again, as a matrix product's does.
bool is_swept_again(const Access& access, const std::vector<Header>& nest) {
  const auto tiles =
      std::ranges::find(nest, Polynomial(nest.back().first).as_symbol(), &Header::counter);
  if (tiles == nest.begin()) return false;
  const SymbolId around = std::prev(tiles)->counter;
  return std::ranges::none_of(loops(access.scope), [&](const Header& loop) {
    return (loop.counter == around || mentions(loop.first, around)) &&
           last_axis_with(access, loop.counter);
  });
}

// The axis along which the loop around a tile of rows moves the access, a plane at a time.
std::optional<std::size_t> axis_of_planes(const Region& region, const Access& access,
                                          const std::vector<Header>& nest) {
  if (nest.size() < 4 || !is_tile(region, nest[nest.size() - 2])) return std::nullopt;
  const Header& planes = nest[nest.size() - 3];
  const auto axis = last_axis_with(access, planes.counter);
  return axis && *axis + 2 < access.index.size() && constant_value(planes.step) == 1 &&
                 Polynomial(access.index[*axis]).coefficient(planes.counter) == 1
             ? axis
             : std::nullopt;
}

void find_leads(const Model& model, const std::vector<Access>& all, const std::vector<Header>& nest,
                RowTraffic& traffic) {
  const Region& region = model.region();
  if (is_column_sweep(region, nest))
    traffic.level_step = constant_value(nest[nest.size() - 2].step);
  const bool backward = traffic.level_step.value_or(1) < 0;
  std::size_t rank = 0;
  // Each component or time level of a field is a stream of its own.
  std::map<std::pair<SymbolId, std::vector<Expr>>, Expr> leads;
  for (const Access& access : all) {
    const auto axis = axis_of_rows(access, nest);
    if (access.index.size() < rank || !boxes_of(region, access.symbol) ||
        !(traffic.level_step ? axis && !is_swept_again(access, nest)
                             : is_row_by_row(access, nest)) ||
        !std::ranges::all_of(access.index, [&](const Expr& e) { return model.is_positional(e); }))
      continue;
    if (std::exchange(rank, access.index.size()) < access.index.size()) leads.clear();
    if (axis) traffic.level_strides[access.symbol] = *region[access.symbol].axes[*axis].stride;
    if (const auto planes = axis_of_planes(region, access, nest))
      traffic.plane_strides[access.symbol] = *region[access.symbol].axes[*planes].stride;
    const Expr element = region.read(access.symbol, access.index);
    std::vector<Expr> component = access.index;
    std::erase_if(component, [&](const Expr& index) {
      return std::ranges::any_of(loops(access.scope),
                                 [&](const Header& loop) { return mentions(index, loop.counter); });
    });
    Expr& lead = leads.try_emplace({access.symbol, component}, element).first->second;
    if ((offsets(lead) < offsets(element)) != backward) lead = element;
  }
  for (const auto& [field, lead] : leads) traffic.leads.push_back(lead);
}

std::int64_t count_rows(const std::vector<Access>& all) {
  std::set<std::pair<SymbolId, std::vector<Expr>>> rows;
  for (const Access& access : all)
    rows.insert({access.symbol, {access.index.begin(), access.index.end() - 1}});
  return std::ssize(rows);
}

std::vector<Trailing> trailing_of(const Model& model, const Loop& loop,
                                  const std::vector<Access>& all) {
  const Region& region = model.region();
  const std::set<SymbolId> stored = assigned(loop.body);
  std::vector<Trailing> result;
  for (const Access& access : all) {
    const Expr element = region.read(access.symbol, access.index);
    const std::int64_t distance = -offsets(element).back();
    const auto is_ahead = [&](const Access& other) {
      return other.symbol == access.symbol &&
             std::equal(other.index.begin(), other.index.end() - 1, access.index.begin()) &&
             constant_difference(other.index.back(), access.index.back()) >= distance;
    };
    if (distance > 0 && distance * element->type.bits < line_bits &&
        !stored.contains(access.symbol) && std::ranges::any_of(all, is_ahead) &&
        std::ranges::count(result, element, &Trailing::element) == 0)
      result.push_back({element, distance});
  }
  return result;
}

// Swapped fields that are tested at all are tested for being apart, so it is free to assume that.
std::optional<Assumptions> when_repeatable(const Region& region, const std::vector<Access>& all) {
  const auto own = [&](SymbolId id) { return region[id].alias_of.value_or(id); };
  const auto is_swapped = [&](SymbolId id) { return swap_group(region, id).size() > 1; };
  Assumptions needed;
  for (const Access& store : all) {
    for (const Access& read : all) {
      const SymbolId a = own(store.symbol);
      const SymbolId b = own(read.symbol);
      if (!store.write || read.write || are_known_apart(region, a, b)) continue;
      if (!region.assumptions.separate.contains(std::minmax(a, b)) ||
          !(is_swapped(a) || is_swapped(b)) || !is_bounded(region, a) || !is_bounded(region, b))
        return std::nullopt;
      needed.require(a, b, Separation::Apart);
    }
  }
  return needed;
}

// Without their halos, neighbouring nests come to the same size.
bool measure(const Region& region, RowTraffic& traffic) {
  const auto varying = [](const Box& box) {
    return std::ranges::count_if(box.ranges, [](const std::optional<Range>& range) {
      return range && !constant_difference(range->last, range->first);
    });
  };
  const Expr& lead = traffic.leads[0];
  Polynomial points = 1;
  for (const auto& range :
       std::ranges::max_element(*boxes_of(region, lead->symbol), {}, varying)->ranges) {
    if (!range) return false;
    Polynomial length = Polynomial(range->last) - Polynomial(range->first) + 1;
    if (!length.as_constant()) length = length - length.constant_term();
    traffic.row_length = length.expr(wide_type());
    points = points * length;
  }
  traffic.points = points.expr(wide_type());
  for (const auto& [id, boxes] : region.extents)
    if (!region[id].is_temporary() && region[id].axes.size() == lead->operands.size())
      traffic.point_bytes += region[id].type.bits / 8;
  traffic.point_bytes = std::max<std::int64_t>(traffic.point_bytes, lead->type.bits / 8);
  return true;
}

}  // namespace

std::vector<Header> without_slab_rows(const Region& region, std::vector<Header> nest) {
  const std::vector<Header> all = nest;
  const auto is_slab_rows = [&](const Header& loop) {
    const auto tiles = std::ranges::find(all, Polynomial(loop.first).as_symbol(), &Header::counter);
    if (tiles == all.end() || tiles->step->op != Op::Read) return false;
    const auto& size = region[tiles->step->symbol].definition;
    return size && (*size)->intrinsic == Intrinsic::SlabRows;
  };
  std::erase_if(nest, is_slab_rows);
  return nest;
}

RowTraffic row_traffic(const Model& model, const Loop& loop, const Scope& body) {
  const Region& region = model.region();
  std::vector<Access> all = accesses(region, loop.body, body);
  RowTraffic traffic{.repeatable = when_repeatable(region, all),
                     .is_revisited = is_revisited(all, loops(body)),
                     .is_part_of_row = is_tile(region, header(loop))};
  // The subscripts are to be evaluated before the body, and whatever its conditions say.
  const Uses inner = uses(loop.body);
  const auto is_known_before = [&](const Expr& index) {
    return !any(index, [&](const Expr& node) {
      return node->op == Op::Read &&
             (!node->operands.empty() || inner.written.contains(node->symbol));
    });
  };
  std::erase_if(all, [&](const Access& access) {
    return access.scope != body || !is_along_row(region, access, loop.counter) ||
           !std::ranges::all_of(access.index, is_known_before);
  });
  find_leads(model, all, without_slab_rows(region, loops(body)), traffic);
  traffic.rows = count_rows(all);
  if (!traffic.leads.empty() && !measure(region, traffic)) traffic.leads.clear();
  traffic.trailing = trailing_of(model, loop, all);
  if (const auto* last = loop.body.back().as<Assign>();
      last && std::ranges::any_of(all, [&](const Access& access) {
        return access.write && region.read(access.symbol, access.index) == last->target;
      }))
    traffic.last_store = last->target;
  return traffic;
}

}  // namespace stencilcc::passes
