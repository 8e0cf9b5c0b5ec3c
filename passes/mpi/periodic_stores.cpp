// Turns the stores that a nest makes far from its points into reads from afar.
//
//   for (i < n)                          for (i < n)
//     b[i == n - 1 ? 0 : i + 1] = x; =>    if (i == n - 1) b_sent[i] = x; else b[i + 1] = x;
//                                        b[0] = b_sent[n - 1];
//
// Only a narrow band of the iterations may make such a store. If data decides whether one does, a
// flag goes with the value. Legal when the rest of the nest leaves the element alone.
#include <algorithm>
#include <ranges>

#include "ir/analysis/extents.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/boundary/steps.h"
#include "passes/mpi/ownership.h"
#include "passes/mpi/prepare.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/tiles.h"

namespace stencilcc::passes::mpi {
using namespace ir;
namespace {

std::optional<Expr> choice_of_place(const Model& model, const Expr& target) {
  for (const Expr& index : target->operands)
    if (const auto choice = far_choice(index); choice && model.is_positional(*choice))
      return choice;
  return std::nullopt;
}

// A store for each place that the target may choose.
Stmt store_by_cases(const Model& model, const Expr& target, const Expr& value, Location location) {
  const auto choice = choice_of_place(model, target);
  if (!choice) return {Assign{target, value}, location};
  const auto arm = [&](std::size_t n) -> Block {
    const Expr chosen = rewrite(
        target, [&](const Expr& node) { return node == *choice ? node->operands[n] : node; });
    return {store_by_cases(model, chosen, value, location)};
  };
  return {If{(*choice)->operands[0], arm(1), arm(2)}, location};
}

void part_choosing_stores(Region& region) {
  const Model model(region);
  innermost_first(region.body, nullptr, [&](Block& block, const Scope&) {
    for (std::size_t n = block.size(); n-- > 0;) {
      const Stmt stmt = block[n];
      const auto* store = stmt.as<Assign>();
      if (!store || !choice_of_place(model, store->target)) continue;
      const SymbolId value = region.add(
          {.name = region[store->target->symbol].name + "_new", .type = store->target->type});
      replace(block, n,
              {{Declare{value, store->value}, stmt.location, stmt.comment},
               store_by_cases(model, store->target, region.read(value), stmt.location)});
    }
  });
}

class StoreDelayer {
 public:
  explicit StoreDelayer(Region& region)
      : region_(&region),
        dependences_(region),
        model_(&dependences_.model()),
        cuts_(find_cuts(region)) {}

  // Returns whether it has delayed any.
  bool run(Block& block, const Scope& scope) {
    bool is_changed = false;
    for (std::size_t n = block.size(); n-- > 0;) {
      if (const auto* loop = block[n].as<Loop>(); loop && cut_along(loop->counter)) {
        is_changed = delay_in_nest(block, n, scope) || is_changed;
        continue;
      }
      const auto inner = blocks(block[n]);
      for (std::size_t each = 0; each < inner.size(); ++each)
        is_changed = run(*inner[each], inside(scope, block[n], each)) || is_changed;
    }
    return is_changed;
  }

 private:
  [[nodiscard]] const GridAxis* cut_along(SymbolId counter) const {
    const auto cut = std::ranges::find_if(
        cuts_, [&](const GridAxis& each) { return each.counters.contains(counter); });
    return cut == cuts_.end() ? nullptr : &*cut;
  }

  bool is_within_a_halo(const Scope& scope, const Polynomial& distance) {
    const auto value = model_->value(distance);
    return value &&
           model_->domain(scope).implies((*value >= -widest_halo) & (*value <= widest_halo));
  }

  // Whether only a few of the loop's iterations make the store.
  bool is_in_a_band(const Access& store, const Header& loop) {
    const Polynomial counter(region_->read(loop.counter));
    const auto range = model_->range(store.scope, counter);
    return range && is_within_a_halo(store.scope, counter - Polynomial(range->first));
  }

  // Whether it lies far from the stores that all of one of its loops makes.
  bool is_stray(const Access& store, const std::vector<Access>& stores, const Scope& scope) {
    return std::ranges::any_of(loops(store.scope, scope), [&](const Header& loop) {
      const GridAxis* cut = cut_along(loop.counter);
      if (!cut || !cut->axes.contains(store.symbol) || !is_in_a_band(store, loop)) return false;
      const auto offset = [&](const Access& access) {
        return cut->place(access.symbol, access.index) - cut->place(*region_, loop.counter);
      };
      const auto usual = std::ranges::find_if(stores, [&](const Access& other) {
        return cut->axes.contains(other.symbol) &&
               model_->is_stable(offset(other).expr(wide_type())) && !is_in_a_band(other, loop);
      });
      return usual != stores.end() &&
             !is_within_a_halo(store.scope, offset(store) - offset(*usual));
    });
  }

  // Whether its loops and its subscripts can be gone through again.
  bool can_be_replayed(const Access& store, const Scope& scope) {
    const auto is_positional = [&](const Expr& expr) { return model_->is_positional(expr); };
    return std::ranges::all_of(store.index, is_positional) &&
           loops(store.scope, scope).size() <= most_split_axes &&
           std::ranges::all_of(levels(store.scope, scope), [&](const Enclosing* level) {
             const auto& loop = level->loop;
             if (!loop) return !level->repeats;
             return is_positional(loop->first) && is_positional(loop->bound) &&
                    (*region_)[loop->counter].type.kind == Kind::Signed &&
                    model_->range(store.scope, Polynomial(region_->read(loop->counter)));
           });
  }

  bool delay_in_nest(Block& block, std::size_t at, const Scope& scope) {
    const std::vector<Access> all = accesses(*region_, {&block[at], 1}, scope);
    std::vector<Access> stores = all;
    std::erase_if(stores, [](const Access& each) { return !each.write || each.index.empty(); });
    Block before;
    Block after;
    for (const Access& store : stores) {
      const auto is_alike = [&](const Access& other) {
        return other.symbol == store.symbol && other.index == store.index;
      };
      if (std::ranges::count_if(stores, is_alike) > 1 || !is_stray(store, stores, scope) ||
          !can_be_replayed(store, scope))
        continue;
      std::vector<Access> others = all;
      std::erase_if(others, [&](const Access& other) { return other.order == store.order; });
      const Verdict verdict = dependences_.no_flow({store}, others, scope);
      if (!verdict) continue;
      region_->assumptions.add(verdict.assumptions);
      delay(store, block[at], scope, before, after);
    }
    if (after.empty()) return false;
    before.push_back(std::move(block[at]));
    std::ranges::move(after, std::back_inserter(before));
    replace(block, at, std::move(before));
    return true;
  }

  // Declares a work field with an element for each iteration that makes the store, and returns
  // that element.
  Expr add_work_field(const Access& store, const Scope& scope, const std::string& role,
                      const Type& type, Block& declarations) {
    std::vector<Expr> index;
    std::vector<Expr> lengths;
    for (const Header& loop : loops(store.scope, scope)) {
      const Polynomial counter(region_->read(loop.counter));
      const Range range = *model_->range(store.scope, counter);
      const Polynomial origin = model_->proves_nonnegative(model_->domain(store.scope), counter)
                                    ? Polynomial()
                                    : Polynomial(range.first);
      index.push_back((counter - origin).expr());
      lengths.push_back((Polynomial(range.last) - origin + 1).expr(wide_type()));
    }
    const SymbolId id = add_buffer(*region_, (*region_)[store.symbol].name + role, type, lengths);
    // An array on the stack would not be split.
    for (Symbol& field = (*region_)[id]; fits_on_stack(field);)
      field.size = integer(2 * *constant_value(*field.size));
    declarations.push_back({Declare{id, std::nullopt}, store.location});
    return region_->read(id, index);
  }

  // The statement, in the store's loops and under those of its conditions that need no data.
  Block replayed(const Access& store, const Scope& scope, Stmt stmt) {
    Block body = {std::move(stmt)};
    const std::vector<const Enclosing*> around = levels(store.scope, scope);
    for (const Enclosing* level : around | std::views::reverse) {
      if (level->loop)
        body = {in_band(store, *level->loop, std::move(body))};
      else if (model_->is_positional(*level->condition))
        body = {{If{*level->condition, std::move(body), {}}, store.location}};
    }
    body = clone(*region_, std::move(body));
    simplify(*model_, body, scope);
    return body;
  }

  // Those of the loop's iterations that may make the store.
  Stmt in_band(const Access& store, const Header& loop, Block body) {
    Loop band{loop.counter, loop.first, loop.bound, loop.step};
    const Range range = *model_->range(store.scope, Polynomial(region_->read(loop.counter)));
    const std::int64_t step = constant_value(loop.step).value_or(0);
    if (std::abs(step) == 1) {
      const auto wide = [](const Expr& value) { return Polynomial(value).expr(wide_type()); };
      const Expr least = binary(Op::Max, wide(step > 0 ? loop.first : loop.bound), range.first);
      const Expr most = binary(
          Op::Min, step > 0 ? offset_by(wide(loop.bound), -1) : wide(loop.first), range.last);
      if (constant_difference(range.last, range.first) == 0) {
        substitute_counters(body, {{loop.counter, range.first}});
        return {If{binary(Op::LessEqual, least, most), std::move(body), {}}, store.location};
      }
      band.first = step > 0 ? least : most;
      band.bound = step > 0 ? offset_by(most, 1) : least;
    }
    band.body = std::move(body);
    return {std::move(band), store.location};
  }

  void delay(const Access& store, Stmt& nest, const Scope& scope, Block& before, Block& after) {
    const Expr target = region_->read(store.symbol, store.index);
    const Expr sent = add_work_field(store, scope, "_sent", target->type, before);
    Stmt copy = {Assign{target, sent}, store.location};
    std::optional<Expr> flag;
    if (std::ranges::any_of(levels(store.scope, scope), [&](const Enclosing* level) {
          return level->condition && !model_->is_positional(*level->condition);
        })) {
      flag = add_work_field(store, scope, "_is_sent", int_type(), before);
      std::ranges::move(replayed(store, scope, {Assign{*flag, integer(0)}, store.location}),
                        std::back_inserter(before));
      copy = {If{binary(Op::NotEqual, *flag, integer(0)), {copy}, {}}, store.location};
    }
    std::ranges::move(replayed(store, scope, std::move(copy)), std::back_inserter(after));
    innermost_first(nest.as<Loop>()->body, nullptr, [&](Block& block, const Scope&) {
      for (std::size_t n = block.size(); n-- > 0;) {
        auto* assign = block[n].as<Assign>();
        if (!assign || assign->target != target) continue;
        assign->target = sent;
        if (flag) replace(block, n, {block[n], {Assign{*flag, integer(1)}, store.location}});
      }
    });
  }

  Region* region_;
  Dependences dependences_;
  Model* model_;
  std::vector<GridAxis> cuts_;
};

}  // namespace

bool delay_periodic_stores(Region& region) {
  Region trial = region;
  part_choosing_stores(trial);
  if (!StoreDelayer(trial).run(trial.body, nullptr)) return false;
  region = std::move(trial);
  return true;
}

}  // namespace stencilcc::passes::mpi
