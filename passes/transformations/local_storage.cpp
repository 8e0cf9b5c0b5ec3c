// Gives each iteration of a loop its own copy of the elements that it reads, or that it stores.
//
//   for (i_tile ...)                     for (i_tile ...) {
//     for (i in the tile)          =>      double a_local[64 + 1];
//       b[i] = a[i] + a[i + 1];            for (i in the tile, and one more) a_local[...] = a[i];
//                                          for (i in the tile) b[i] = a_local[...] + a_local[...];
//                                        }
//
// The copies touch exactly the elements that the loops inside are certain to. A copy in is legal
// when no other store reaches what it holds, and a copy out when nothing else meets what it delays.

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "ir/calls.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/pipeline/transformation.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/tiles.h"
#include "passes/rewrites/windows.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// Accesses that are all made at each point of some loops, at constant offsets from a centre.
struct Footprint {
  Scope scope;
  std::vector<Polynomial> centre;
  std::vector<std::optional<Header>> loops;  // The one that runs along each axis, if one does.
  std::set<Numbers> offsets;
  std::vector<Access> covered;  // Those within the loops that are at one of the offsets.
  std::vector<Access> others;

  [[nodiscard]] std::optional<Numbers> offset_of(const std::vector<Expr>& index) const {
    Numbers offset;
    for (std::size_t axis = 0; axis < index.size(); ++axis) {
      const auto distance = (Polynomial(index[axis]) - centre[axis]).as_constant();
      if (!distance) return std::nullopt;
      offset.push_back(*distance);
    }
    return index.empty() ? std::nullopt : std::optional(offset);
  }
  [[nodiscard]] bool holds(const std::vector<Expr>& index) const {
    const auto offset = offset_of(index);
    return offset && offsets.contains(*offset);
  }
};

// Whether the levels are loops with step 1 or -1 over a box.
bool is_box(const Model& model, const Scope& scope, const Scope& body) {
  const std::vector<Header> inner = loops(scope, body);
  return inner.size() == levels(scope, body).size() &&
         std::ranges::all_of(inner, [&](const Header& each) {
           const Loop loop{each.counter, each.first, each.bound, each.step};
           return has_plain_header(model, loop) && std::abs(*constant_value(loop.step)) == 1 &&
                  has_signed_header(model.region(), loop) &&
                  std::ranges::none_of(inner, [&](const Header& other) {
                    return header_mentions(loop, other.counter);
                  });
         });
}

std::optional<Footprint> footprint_of(const Model& model, const Access& anchor,
                                      const std::vector<Access>& all, const Scope& body) {
  constexpr std::int64_t widest_halo = 16;
  if (anchor.index.empty() || !is_box(model, anchor.scope, body)) return std::nullopt;
  Footprint result{anchor.scope};
  std::set<SymbolId> taken;
  for (const Expr& index : anchor.index) {
    if (!model.is_positional(index) || index->type.kind != Kind::Signed) return std::nullopt;
    const Polynomial& centre = result.centre.emplace_back(index);
    std::optional<Header>& along = result.loops.emplace_back();
    for (const Header& loop : loops(anchor.scope, body)) {
      if (!centre.mentions(loop.counter)) continue;
      if (along || centre.coefficient(loop.counter) != 1 || !taken.insert(loop.counter).second)
        return std::nullopt;
      along = loop;
    }
  }
  for (const Access& access : all) {
    if (access.symbol != anchor.symbol || access.scope != anchor.scope ||
        access.write != anchor.write)
      continue;
    const auto offset = result.offset_of(access.index);
    if (offset &&
        std::ranges::all_of(*offset, [](std::int64_t n) { return std::abs(n) <= widest_halo; }))
      result.offsets.insert(*offset);
  }
  for (const Access& access : all) {
    const bool is_inside = std::ranges::count(levels(access.scope), anchor.scope.get()) > 0;
    const bool is_covered = access.symbol == anchor.symbol && is_inside &&
                            result.holds(access.index) && (anchor.write || !access.write);
    (is_covered ? result.covered : result.others).push_back(access);
  }
  return result;
}

std::vector<Access> only(std::vector<Access> all, bool writes) {
  std::erase_if(all, [&](const Access& access) { return access.write != writes; });
  return all;
}

Verdict may_copy(Edit& edit, const Footprint& footprint, const Scope& body) {
  const std::vector<Access> delayed = only(footprint.covered, true);
  Verdict verdict =
      edit.dependences.no_flow(only(footprint.others, true), only(footprint.covered, false), body);
  verdict &= edit.dependences.no_flow(delayed, footprint.others, body);
  if (!delayed.empty()) verdict &= edit.dependences.distinct_elements(delayed[0].symbol);
  if (const auto pair =
          forbids_working_in_place(edit.region, verdict, footprint.covered, footprint.others))
    verdict &= Verdict::no(*pair + " could no longer be one array");
  return verdict;
}

// The most iterations of the loop, preferably as the size of a tile around it.
std::optional<Expr> most_trips(Model& model, const Header& loop, const Scope& body) {
  constexpr std::int64_t largest_fixed = 1024;
  const Expr trips = trip_count(loop);
  const std::vector<Header> around = loops(body);
  for (const Header& tiles : std::views::reverse(around)) {
    const auto step = constant_value(tiles.step);
    Expr size = step ? integer(std::abs(*step)) : tiles.step;
    if (std::abs(step.value_or(0)) <= largest_fixed && !model.is_stable(trips) &&
        model.proves(body, binary(Op::LessEqual, trips, size)))
      return size;
  }
  return upper_bound(model, body, trips);
}

class LocalCopy {
 public:
  LocalCopy(Region& region, const Footprint& footprint, Location location)
      : region_(&region),
        footprint_(&footprint),
        field_(footprint.covered[0].symbol),
        location_(location) {}

  // Returns whether the copy has a size that is known on entry.
  bool lay_out(Model& model, const Scope& body) {
    std::vector<Expr> lengths;
    for (std::size_t axis = 0; axis < footprint_->centre.size(); ++axis) {
      const std::optional<Header>& loop = footprint_->loops[axis];
      HaloSide side{axis, footprint_->centre[axis], footprint_->centre[axis]};
      for (const Numbers& offset : footprint_->offsets) {
        side.least = std::min(side.least, offset[axis]);
        side.most = std::max(side.most, offset[axis]);
      }
      if (!loop && side.least == side.most) continue;
      const auto trips = loop ? most_trips(model, *loop, body) : integer(1);
      if (!trips) return false;
      if (loop) {
        const Polynomial rest = side.first - Polynomial(region_->read(loop->counter));
        side.first = rest + Polynomial(loop->first);
        side.last = rest + Polynomial(last_value(*loop));
        if (runs_backward(loop->step)) std::swap(side.first, side.last);
      }
      lengths.push_back((Polynomial(*trips) + (side.most - side.least)).expr());
      sides_.push_back(side);
    }
    const Symbol& field = (*region_)[field_];
    local_ = sides_.empty() ? region_->add({.name = field.name + "_local", .type = field.type})
                            : add_buffer(*region_, field.name + "_local", field.type, lengths);
    return true;
  }

  [[nodiscard]] Stmt declaration() const { return {Declare{local_, std::nullopt}, location_}; }

  void redirect(Block& points, bool stores_too) const {
    const Rewriter to_local = [&](const Expr& node) {
      const bool is_covered =
          node->op == Op::Read && node->symbol == field_ && footprint_->holds(node->operands);
      return is_covered ? element(node->operands) : node;
    };
    modify(points, [&](Stmt& stmt) {
      const auto* store = stmt.as<Assign>();
      for (Expr* expr : expressions(stmt)) {
        if (stores_too || !store || expr != &store->target) {
          *expr = rewrite(*expr, to_local);
          continue;
        }
        std::vector<Expr> index = (*expr)->operands;
        for (Expr& subscript : index) subscript = rewrite(subscript, to_local);
        *expr = expr->with(std::move(index));
      }
    });
  }

  [[nodiscard]] Stmt copy(bool outward, const Expr& runs) const {
    std::vector<Expr> index;
    index.reserve(footprint_->centre.size());
    for (const Polynomial& centre : footprint_->centre) index.push_back(centre.expr());
    for (const HaloSide& side : sides_) {
      const std::optional<Header>& loop = footprint_->loops[side.axis];
      index[side.axis] = wide(add_counter(*region_, loop ? (*region_)[loop->counter].name : "m"));
    }
    const Expr real = region_->read(field_, index);
    Stmt nest = {outward ? Assign{real, element(index)} : Assign{element(index), real}, location_};
    if (const Expr touched = is_touched(index); touched != boolean(true))
      nest = {If{touched, {std::move(nest)}, {}}, location_};
    for (const HaloSide& side : std::views::reverse(sides_)) {
      nest = loop_over(Polynomial(index[side.axis]),
                       {wide(side.first + side.least), wide(side.last + side.most + 1)}, 1,
                       {std::move(nest)});
      nest.location = location_;
    }
    if (runs == boolean(true)) return nest;
    return {If{runs, {std::move(nest)}, {}}, location_};
  }

 private:
  // An axis of the copy. The centre goes from `first` to `last`, and the offsets from `least` to
  // `most`.
  struct HaloSide {
    std::size_t axis;
    Polynomial first;
    Polynomial last;
    std::int64_t least = 0;
    std::int64_t most = 0;
  };

  [[nodiscard]] Expr element(const std::vector<Expr>& index) const {
    std::vector<Expr> own;
    own.reserve(sides_.size());
    for (const HaloSide& side : sides_)
      own.push_back((Polynomial(index[side.axis]) - side.first - side.least).expr());
    return region_->read(local_, std::move(own));
  }

  // The corners of a halo may lie outside the array. Offsets that follow each other along the last
  // axis share one test.
  [[nodiscard]] Expr is_touched(const std::vector<Expr>& index) const {
    const std::set<Numbers>& offsets = footprint_->offsets;
    std::size_t whole = 1;
    for (const HaloSide& side : sides_) whole *= side.most - side.least + 1;
    if (offsets.size() == whole) return boolean(true);
    Expr result = boolean(false);
    for (auto low = offsets.begin(); low != offsets.end();) {
      Numbers high = *low;
      auto next = low;
      for (Numbers beyond = high; next != offsets.end() && *next == beyond; ++beyond.back())
        high = *next++;
      Expr within_box = boolean(true);
      for (const auto& [axis, first, last, least, most] : sides_) {
        if ((*low)[axis] > least)
          within_box =
              both(within_box, binary(Op::GreaterEqual, index[axis], wide(first + (*low)[axis])));
        if (high[axis] < most)
          within_box =
              both(within_box, binary(Op::LessEqual, index[axis], wide(last + high[axis])));
      }
      result = either(result, within_box);
      low = next;
    }
    return result;
  }

  Region* region_;
  const Footprint* footprint_;
  SymbolId field_;
  Location location_;
  SymbolId local_{};
  std::vector<HaloSide> sides_;
};

Verdict copy_locally(Edit& edit, const Place& place, bool outward) {
  const Cursor at = edit.at(place);
  Model& model = edit.dependences.model();
  Loop& loop = at.loop();
  if (has_call(loop.body) || has_effects(loop.body))
    return Verdict::no("the loop holds a call, an assertion or work for other ranks");
  const Scope body = inside(at.scope, at.stmt());
  const std::vector<Access> all = accesses(edit.region, loop.body, body);
  std::optional<Footprint> best;
  for (const Access& access : all) {
    if (access.symbol != place.variable || access.write != outward) continue;
    auto footprint = footprint_of(model, access, all, body);
    if (footprint && (!best || footprint->covered.size() > best->covered.size()))
      best = std::move(footprint);
  }
  if (!best)
    return Verdict::no(
        "each access is under a condition, or does not go through a box in steps of 1");
  if (Verdict verdict = may_copy(edit, *best, body); !edit.allows(verdict)) return verdict;
  LocalCopy local(edit.region, *best, at.stmt().location);
  if (!local.lay_out(model, body))
    return Verdict::no("it is not known on entry how large the copy is");

  Block* points = &loop.body;
  Expr runs = boolean(true);
  for (const Header& inner : loops(best->scope, body)) {
    runs = both(runs, runs_at_all(inner));
    points =
        &std::ranges::find_if(*points,
                              [&](const Stmt& stmt) {
                                return stmt.as<Loop>() && stmt.as<Loop>()->counter == inner.counter;
                              })
             ->as<Loop>()
             ->body;
  }
  runs = simplified(model, runs, body);
  local.redirect(*points, outward);
  if (!only(best->covered, false).empty())
    loop.body.insert(loop.body.begin(), local.copy(false, runs));
  loop.body.insert(loop.body.begin(), local.declaration());
  if (outward) loop.body.push_back(local.copy(true, runs));
  add_note(loop, fmt::format("{} is {} a local copy", edit.region[*place.variable].name,
                             outward ? "stored through" : "read from"));
  return {};
}

Transformation local_storage(std::string name, std::string summary, bool outward) {
  const auto find = [outward](Region& region) {
    std::vector<Place> found;
    for (const Place& place :
         loops_where(region, [](const Cursor& at) { return has_loop(at.loop().body); })) {
      const Cursor at = locate(region, place);
      std::set<SymbolId> fields;
      for (const Access& access : accesses(region, at.loop().body, at.scope))
        if (access.write == outward && !access.index.empty() && fields.insert(access.symbol).second)
          found.push_back({place.path, 1, access.symbol});
    }
    return found;
  };
  return {std::move(name), std::move(summary), {}, find, [outward](Edit& edit, const Place& place) {
            return copy_locally(edit, place, outward);
          }};
}

const bool local_storage_added =
    add_transformation(local_storage(
        "InLocalStorage",
        "Has each iteration first copy the part of an array that its inner loops read", false)) &&
    add_transformation(local_storage(
        "OutLocalStorage",
        "Has each iteration store to a local array, and copy that out at its end", true));

}  // namespace
}  // namespace stencilcc::passes
