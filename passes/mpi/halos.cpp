// A read's halo is fetched before the largest statement around it that does not change the field,
// or in which no rank needs what another stores. Within a block, all that can go together do:
//
//   b = f(a[i - 1])                exchange a, w
//   c = g(w[i + 1], a[i - 1])  =>  b = f(a[i - 1]); c = g(w[i + 1], a[i - 1])
//   a = h(b[i + 1])                exchange b
//                                  a = h(b[i + 1])

#include "passes/mpi/halos.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ir/analysis/extents.h"
#include "ir/walk.h"
#include "passes/mpi/members.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes::mpi {
using namespace ir;
namespace {

// Inside a sweep, only the levels that this iteration reads.
std::vector<Range> narrowed_to_iteration(const Model& model, const Box& box,
                                         const std::vector<Access>& reads, const Scope& scope) {
  std::vector<Range> ranges;
  for (std::size_t axis = 0; axis < box.ranges.size(); ++axis) {
    Range& range = ranges.emplace_back(*box.ranges[axis]);
    const Expr& first = reads[0].index[axis];
    std::int64_t least = 0;
    std::int64_t most = 0;
    const bool is_fixed = std::ranges::all_of(reads, [&](const Access& read) {
      const auto distance = constant_difference(read.index[axis], first);
      least = std::min(least, distance.value_or(0));
      most = std::max(most, distance.value_or(0));
      return distance && std::ranges::none_of(loops(read.scope, scope), [&](const Header& loop) {
               return mentions(first, loop.counter);
             });
    });
    if (is_fixed && model.is_positional(first) && !model.is_stable(first))
      range = {binary(Op::Max, range.first, offset_by(first, least)),
               binary(Op::Min, range.last, offset_by(first, most))};
  }
  return ranges;
}

void add_halos(Model& model, const Halo& pattern, const std::vector<Access>& reads,
               const Scope& scope, std::vector<Halo>& halos) {
  for (const Box& box : known_boxes(model, reads)) {
    Halo halo = pattern;
    halo.when = box.when;
    halo.box = narrowed_to_iteration(model, box, reads, scope);
    if (std::ranges::count(halos, halo) == 0) halos.push_back(std::move(halo));
  }
}

// The rank's own range and those around it that the read reaches, in each combination.
std::vector<std::vector<HaloSide>> sides_reached(const HaloAccess& read) {
  std::vector<std::vector<HaloSide>> all = {{}};
  for (const HaloSide& reach : read.reach) {
    const std::int64_t least = *constant_value(reach.least);
    const std::int64_t most = *constant_value(reach.most);
    std::vector<std::vector<HaloSide>> longer;
    for (const HaloSide& side : {HaloSide(), HaloSide{HaloSide::Is::Below, {}, integer(-least)},
                                 HaloSide{HaloSide::Is::Above, {}, integer(most)}}) {
      if (side.is != HaloSide::Is::Own && constant_value(side.most) <= 0) continue;
      for (const std::vector<HaloSide>& start : all) longer.emplace_back(start).push_back(side);
    }
    all = std::move(longer);
  }
  all.erase(all.begin());
  return all;
}

class Placer {
 public:
  Placer(Region& region, Dependences& dependences, Ownership& survey, Context& context)
      : region_(&region), dependences_(&dependences), survey_(&survey), context_(&context) {}

  Exchanges run(std::int64_t steps) {
    result_.steps = steps;
    if (steps > 1) widen(region_->body);
    place(region_->body, nullptr, nullptr);
    return std::move(result_);
  }

 private:
  // A read whose halo may be fetched before any statement of a block from `earliest` to `latest`.
  struct Need {
    HaloAccess* read;
    std::size_t earliest;
    std::size_t latest;
  };

  void widen(const Block& block) {
    for (const Stmt& stmt : block) {
      if (survey_->shared.contains(&stmt)) continue;
      const std::set<SymbolId> changed = changed_fields(*region_, stmt);
      const auto is_renewed = [&](const HaloAccess& touch) {
        return touch.needs_others() && changed.contains(touch.access.symbol);
      };
      if ((stmt.as<Loop>() || stmt.as<While>()) &&
          std::ranges::any_of(survey_->within(stmt), is_renewed)) {
        const auto refusal = widen_halos(*region_, *dependences_, *survey_, stmt, result_);
        if (!refusal) {
          for (HaloAccess& touch : survey_->within(stmt))
            if (changed.contains(touch.access.symbol)) served_.insert(&touch);
          context_->applied(stmt.location,
                            fmt::format("wide halos are exchanged every {} steps", result_.steps));
          continue;
        }
        context_->refused(stmt.location, "halos are exchanged at each step, as " + *refusal);
      }
      for (const Block* inner : blocks(stmt)) widen(*inner);
    }
  }

  // Takes the reads that are served before the statement.
  std::vector<HaloAccess*> served_before(const Stmt& stmt, const std::set<SymbolId>& changed) {
    std::vector<HaloAccess*> reads;
    const bool is_whole = survey_->shared.contains(&stmt) || blocks(stmt).empty();
    const bool has_no_flow =
        !is_whole && is_sweep(stmt) && !inner_flow(*region_, *dependences_, *survey_, stmt);
    bool reads_changed = false;
    for (HaloAccess& touch : survey_->within(stmt)) {
      if (!touch.needs_others() || served_.contains(&touch)) continue;
      const bool is_changed = changed.contains(touch.access.symbol);
      if (is_changed && !is_whole && !has_no_flow && touch.stmt != &stmt) continue;
      if (is_changed && stmt.as<While>())
        throw Refusal{stmt.location,
                      fmt::format("the loop's condition reads {}, which the loop changes",
                                  describe(*region_, touch.access))};
      reads_changed = reads_changed || is_changed;
      reads.push_back(&touch);
    }
    if (reads_changed && is_whole)
      if (auto obstacle = inner_flow(*region_, *dependences_, *survey_, stmt))
        throw Refusal(std::move(*obstacle));
    served_.insert(reads.begin(), reads.end());
    return reads;
  }

  // Whether the loop goes along an axis of its deepest nests. A time loop that records a row at
  // each step does not.
  bool is_sweep(const Stmt& stmt) {
    const Loop* loop = stmt.as<Loop>();
    if (!loop || is_short(*loop)) return false;
    std::pair<std::size_t, bool> deepest;
    for (const HaloAccess& touch : survey_->within(stmt))
      deepest = std::max(
          deepest, {loops(touch.access.scope).size(), mentions(touch.element, loop->counter)});
    return deepest.second;
  }

  void place(const Block& block, const Scope& scope, const Stmt* sweep) {
    std::vector<Need> needs;
    std::map<SymbolId, std::size_t> valid_from;
    for (std::size_t n = 0; n < block.size(); ++n) {
      const Stmt& stmt = block[n];
      const std::set<SymbolId> changed = changed_fields(*region_, stmt);
      for (HaloAccess* read : served_before(stmt, changed))
        needs.push_back({read, valid_from[read->access.symbol], n});
      for (const SymbolId id : changed) valid_from[id] = n + 1;
      if (survey_->shared.contains(&stmt)) continue;
      for (const Block* inner : blocks(stmt))
        if (!inner->empty())
          place(*inner, survey_->scopes.at(inner->data()), is_sweep(stmt) ? &stmt : sweep);
    }
    if (sweep && !needs.empty()) result_.sweep = sweep->location;
    while (!needs.empty()) {
      const std::size_t deadline = needs[0].latest;
      std::size_t position = 0;
      std::vector<HaloAccess*> together;
      std::erase_if(needs, [&](const Need& need) {
        if (need.earliest > deadline) return false;
        position = std::max(position, need.earliest);
        together.push_back(need.read);
        return true;
      });
      if (std::vector<Halo> halos = halos_of(together, scope); !halos.empty())
        result_.before[&block[position]] = std::move(halos);
    }
  }

  std::vector<Halo> halos_of(const std::vector<HaloAccess*>& reads, const Scope& scope) {
    std::vector<Halo> halos;
    std::map<SymbolId, std::vector<HaloAccess>> near;
    std::map<Expr, SymbolId> copies;
    for (const HaloAccess* read : reads) {
      const SymbolId field = read->access.symbol;
      if (survey_->residents.contains(field))
        throw Refusal{read->access.location,
                      fmt::format("the read of {} needs what other ranks have in their own {}",
                                  describe(*region_, read->access), (*region_)[field].name)};
      if (!read->is_far) {
        near[field].push_back(*read);
        continue;
      }
      const auto [copy, is_new] = copies.try_emplace(read->element);
      if (is_new) copy->second = add_copy(field);
      result_.copies[read] = copy->second;
      add_halos(dependences_->model(), {.field = field, .into = copy->second, .sides = read->reach},
                {read->access}, scope, halos);
    }
    for (const auto& [field, own] : near)
      std::ranges::move(halos_for(dependences_->model(), own, scope), std::back_inserter(halos));
    return halos;
  }

  SymbolId add_copy(SymbolId field) {
    const Symbol& source = (*region_)[field];
    return region_->add({.name = source.name + "_far",
                         .type = source.type,
                         .role = Role::Local,
                         .axes = axes_of_copy(source)});
  }

  Region* region_;
  Dependences* dependences_;
  Ownership* survey_;
  Context* context_;
  Exchanges result_;
  std::set<const HaloAccess*> served_;
};

// Whether the store can reach the read from another iteration than the read's own of `shared`.
Verdict stays_in_iteration(Dependences& dependences, Ownership& survey, const Stmt& stmt,
                           const Access& store, const Access& read, const Stmt& shared) {
  Verdict verdict;
  visit(stmt, [&](const Stmt& around) {
    const auto [begin, end] = survey.spans.at(&around);
    const auto [inner_begin, inner_end] = survey.spans.at(&shared);
    if (survey.shared.contains(&around) || begin > inner_begin || end < inner_end) return;
    bool is_around = false;
    visit(around, [&](const Stmt& part) { is_around = is_around || &part == &shared; });
    if (!is_around || around.as<If>()) return;
    std::vector<Order> later;
    if (const auto* loop = around.as<Loop>())
      later.push_back({header(*loop), header(*loop), Order::Is::Later});
    verdict &= dependences.no_conflict({store}, {read}, survey.scopes.at(&around), later);
  });
  return verdict;
}

}  // namespace

std::vector<Box> known_boxes(Model& model, const std::vector<Access>& accesses) {
  std::vector<Box> boxes = boxes_of(model, accesses);
  const Symbol& field = model.region()[accesses[0].symbol];
  for (Box& box : boxes) {
    for (std::size_t axis = 0; axis < box.ranges.size(); ++axis) {
      if (box.ranges[axis]) continue;
      if (const auto& extent = field.axes[axis].extent; extent && axis > 0) {
        box.ranges[axis] = {integer(0), offset_by(convert(*extent, wide_type()), -1)};
        continue;
      }
      const auto open = std::ranges::find_if(accesses, [&](const Access& access) {
        return !polynomial_range(model, access.scope, Polynomial(access.index[axis]));
      });
      const Access& access = open == accesses.end() ? accesses[0] : *open;
      throw Refusal{access.location, fmt::format("it is not known which elements {} stands for",
                                                 describe(model.region(), access))};
    }
  }
  return boxes;
}

std::set<SymbolId> changed_fields(const Region& region, const Stmt& stmt) {
  std::set<SymbolId> changed;
  for (const SymbolId id : assigned({&stmt, 1}))
    if (region[id].is_field() && !changed.contains(id)) changed.merge(swap_group(region, id));
  return changed;
}

std::vector<Halo> halos_for(Model& model, const std::vector<HaloAccess>& reads,
                            const Scope& scope) {
  struct Direction {
    std::vector<HaloSide> sides;
    std::vector<Access> reads;
  };
  std::map<std::vector<HaloSide::Is>, Direction> directions;
  for (const HaloAccess& read : reads) {
    for (const std::vector<HaloSide>& sides : sides_reached(read)) {
      std::vector<HaloSide::Is> key;
      std::ranges::transform(sides, std::back_inserter(key), &HaloSide::is);
      Direction& direction = directions.try_emplace(key, Direction{sides}).first->second;
      direction.reads.push_back(read.access);
      for (std::size_t axis = 0; axis < sides.size(); ++axis)
        if (constant_value(sides[axis].most) > constant_value(direction.sides[axis].most))
          direction.sides[axis] = sides[axis];
    }
  }
  std::vector<Halo> halos;
  const SymbolId field = reads[0].access.symbol;
  for (const auto& [key, direction] : directions)
    add_halos(model, {.field = field, .into = field, .sides = direction.sides}, direction.reads,
              scope, halos);
  return halos;
}

std::optional<Refusal> inner_flow(Region& region, Dependences& dependences, Ownership& survey,
                                  const Stmt& stmt) {
  const std::span<HaloAccess> all = survey.within(stmt);
  const std::set<SymbolId> swaps = swapped({&stmt, 1});
  for (const HaloAccess& read : all) {
    if (!read.needs_others()) continue;
    const SymbolId field = read.access.symbol;
    if (swaps.contains(field))
      return Refusal{read.access.location, region[field].name + " is swapped within the nest"};
    for (const HaloAccess& store : all) {
      if (!store.access.write || store.access.symbol != field) continue;
      for (std::size_t axis = 0; axis < read.reach.size(); ++axis) {
        const auto cut = survey.cut_of(field, axis);
        // A copy is older than the store even where the rank owns the element.
        if (!cut || (read.leaves_own() ? !read.leaves_own(axis) : !read.is_far)) continue;
        const Stmt* shared = read.loops[*cut];
        const Verdict verdict =
            shared && shared == store.loops[*cut] && !read.is_far
                ? stays_in_iteration(dependences, survey, stmt, store.access, read.access, *shared)
                : dependences.no_flow({store.access}, {read.access}, survey.scopes.at(&stmt));
        region.assumptions.add(verdict.assumptions);
        if (verdict) continue;
        return Refusal{
            read.access.location,
            fmt::format("the read of {} may need what another rank stores to {} (line {}) within "
                        "the same nest",
                        describe(region, read.access), describe(region, store.access),
                        store.access.location.line),
            field, *cut, true};
      }
    }
  }
  return std::nullopt;
}

Exchanges plan_exchanges(Region& region, Dependences& dependences, Ownership& survey,
                         std::int64_t steps, Context& context) {
  return Placer(region, dependences, survey, context).run(steps);
}

}  // namespace stencilcc::passes::mpi
