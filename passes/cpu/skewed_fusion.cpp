// Takes neighbouring nests through the domain together, each a few rows behind the one before, and
// keeps their temporaries in rings of rows.
//
//   for (j ...) t[j, :] = a[j, :] * a[j, :];           for each front (rewrites/skewed_tiles.h) {
//   for (j ...) a[j, :] = t[j - 1, :] + t[j + 1, :];     t[ring(front), :] = ...
//                                                  =>    a[front - 1, :] = t[ring(front - 2), :] +
//                                                  ...
//                                                      }
//
// Legal when the nests have a plan (cpu/skew_plan.h) and are parallel. A temporary is folded if it
// lives only within them. The rows around each seam are used in both rounds, and so keep a place of
// their own. A nest that keeps values from plane to plane is left out, as a front is too thin for
// that. The nests as they were may be kept for domains that are small, or too thin for the threads
// (cpu/twins.h).

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ir/analysis/cost.h"
#include "ir/analysis/extents.h"
#include "ir/analysis/lifetimes.h"
#include "ir/walk.h"
#include "passes/cpu/twins.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/skewed_tiles.h"
#include "passes/rewrites/tiles.h"
#include "passes/schedule/reuse.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

struct FoldedStorage {
  SymbolId field{};
  std::vector<BufferAxis> axes;
  bool is_only_use = false;
};

// Otherwise its last axis holds a point's components.
bool has_long_rows(const FoldedStorage& fold) {
  constexpr std::int64_t most_components = 32;
  return constant_value(fold.axes.back().length).value_or(most_components + 1) > most_components;
}

// Whether a later sweep uses a whole field that an earlier one has brought into the cache.
bool shares_a_field(const Region& region, const SweepPlan& plan) {
  std::set<SymbolId> seen;
  for (const Stmt& stmt : plan.step) {
    std::set<SymbolId> own;
    for (const Access& access : accesses(region, {&stmt, 1}, nullptr)) {
      const auto is_component = [](const Expr& index) { return constant_value(index).has_value(); };
      const auto axes = std::ranges::count_if(access.index, std::not_fn(is_component));
      if (axes > 1 && std::ssize(loops(access.scope)) >= axes) own.insert(access.symbol);
    }
    seen.merge(own);
    if (!own.empty()) return true;
  }
  return false;
}

// Rows that are about as long get one length, and so one offset serves them all.
void even_out_rows(std::vector<FoldedStorage>& folds) {
  constexpr std::int64_t little = 32;
  for (FoldedStorage& fold : folds)
    for (const FoldedStorage& other : folds)
      if (const auto more = constant_difference(other.axes.back().length, fold.axes.back().length);
          has_long_rows(fold) && more > 0 && more <= little)
        fold.axes.back().length = other.axes.back().length;
}

// Moves a row's origin down, so that the first loop along it starts at a cache line.
void align_to_stores(BufferAxis& row, const std::vector<Access>& writes, std::int64_t lanes) {
  for (const Access& write : writes) {
    const std::vector<Header> nest = loops(write.scope);
    if (nest.empty() || !is_contiguous(write, nest.back().counter)) continue;
    const Expr start = substitute(write.index.back(), {{nest.back().counter, nest.back().first}});
    const std::int64_t before = constant_difference(start, row.origin).value_or(0);
    const std::int64_t padding = (lanes - before % lanes) % lanes;
    row.origin = offset_by(row.origin, -padding);
    row.length = offset_by(row.length, padding);
    return;
  }
}

// Names each ring's row once, at the top of the loop that chooses it.
void name_ring_rows(Region& region, Block& step) {
  modify(step, [&](Stmt& stmt) {
    auto* loop = stmt.as<Loop>();
    if (!loop) return;
    std::map<Expr, Expr> names;
    Block definitions;
    rewrite(loop->body, [&](const Expr& node) {
      if (node->intrinsic != Intrinsic::RingRow || !mentions(node, loop->counter)) return node;
      const auto [entry, is_new] = names.try_emplace(node);
      if (is_new)
        entry->second = wide(
            add_constant(region, definitions, name_at(region, "row", {node->operands[0]}), node));
      return entry->second;
    });
    loop->body.insert(loop->body.begin(), definitions.begin(), definitions.end());
  });
}

class SkewedFuser {
 public:
  SkewedFuser(Region& region, Context& context)
      : region_(&region), context_(&context), dependences_(region) {}

  void run(Block& block, const Scope& scope) {
    for (std::size_t end = block.size(); end > 0;) {
      std::size_t begin = end;
      while (begin > 0 && is_candidate(block[begin - 1], scope) &&
             std::cmp_less(end - begin, context_->option("most_nests")))
        --begin;
      if (begin == end) {
        look_inside(block[--end], scope);
        continue;
      }
      fuse(block, begin, end, scope);
      end = begin;
    }
  }

 private:
  bool is_candidate(const Stmt& stmt, const Scope& scope) {
    if (const auto* declare = stmt.as<Declare>())
      return (*region_)[declare->symbol].is_field() && !declare->value;
    if (const auto* store = stmt.as<Assign>()) return !store->target->operands.empty();
    const auto* loop = stmt.as<Loop>();
    return loop && !has_threads({&stmt, 1}) && dependences_.is_parallel(*loop, scope) &&
           !keeps_planes(dependences_.model(), *loop);
  }

  // What other passes have tiled in time is left alone, and so is its plain twin.
  void look_inside(Stmt& stmt, const Scope& scope) {
    if (has_threads({&stmt, 1})) return;
    const auto inner = blocks(stmt);
    for (std::size_t n = 0; n < inner.size(); ++n) run(*inner[n], inside(scope, stmt, n));
  }

  void fuse(Block& block, std::size_t begin, std::size_t end, const Scope& scope) {
    const auto from = block.begin() + static_cast<std::ptrdiff_t>(begin);
    const auto to = block.begin() + static_cast<std::ptrdiff_t>(end);
    Block nests;
    Block declarations;
    std::partition_copy(from, to, std::back_inserter(declarations), std::back_inserter(nests),
                        [](const Stmt& stmt) { return stmt.as<Declare>() != nullptr; });
    const auto is_deep = [](const Stmt& s) { return s.as<Loop>() && has_loop(s.as<Loop>()->body); };
    if (std::ranges::count_if(nests, is_deep) < 2) return;
    const SweepPlan plan = plan_sweeps(*region_, dependences_, clone(*region_, nests), scope, {});
    const Location location = nests[0].location;
    if (!plan.verdict) {
      context_->refused(location, "these nests do not advance together: " + *plan.verdict.refusal);
      const auto obstacle = std::find_if(from, to, [&](const Stmt& stmt) {
        return plan.obstacle && stmt.location.holds(*plan.obstacle);
      });
      if (obstacle == to) return;
      const auto middle = static_cast<std::size_t>(obstacle - block.begin());
      fuse(block, middle + 1, end, scope);
      fuse(block, begin, middle, scope);
      return;
    }
    if (!plan.carried.empty() || !plan.work_arrays.empty() || !shares_a_field(*region_, plan))
      return;
    region_->assumptions.add(plan.verdict.assumptions);
    const auto is_fused = fuses_if(plan);
    Block fused = build(plan, nests, scope, find_folds(plan, {from, to}, scope), is_fused);
    if (is_fused)
      declarations.push_back(
          {If{both(*is_fused, plan.holds), std::move(fused), std::move(nests)}, location});
    else
      std::ranges::move(fused, std::back_inserter(declarations));
    block.erase(from + 1, to);
    replace(block, begin, std::move(declarations));
  }

  // Whether no value that the nests leave in the field is read elsewhere.
  Verdict ends_within(SymbolId field, std::span<const Stmt> nests) {
    std::set<const Stmt*> own;
    visit(nests, [&](const Stmt& stmt) { own.insert(&stmt); });
    Lifetimes all = lifetimes(dependences_, region_->body, field);
    for (const Lifetime& lifetime : all.found) {
      std::set<bool> sides;
      visit(lifetime.statements(), [&](const Stmt& stmt) {
        if (std::ranges::any_of(expressions(stmt),
                                [&](const Expr* expr) { return mentions(*expr, lifetime.field); }))
          sides.insert(own.contains(&stmt));
      });
      if (sides.size() > 1) all.complete &= Verdict::no("it lives on");
    }
    return all.complete;
  }

  std::vector<FoldedStorage> find_folds(const SweepPlan& plan, std::span<const Stmt> nests,
                                        const Scope& scope) {
    std::vector<FoldedStorage> folds;
    const SweptAxis& rows = plan.axes[0];
    for (const auto& [field, axis] : rows.of_field) {
      const Symbol& symbol = (*region_)[field];
      if (!symbol.is_temporary() || symbol.view_of || swapped(region_->body).contains(field) ||
          rows.backward || axis + 1 == symbol.axes.size())
        continue;
      const std::vector<Access> all = accesses_to(*region_, nests, scope, field);
      std::vector<Access> writes;
      std::vector<Access> reads;
      std::ranges::partition_copy(all, std::back_inserter(writes), std::back_inserter(reads),
                                  &Access::write);
      const auto everywhere = all_accesses(*region_, region_->body, nullptr);
      const bool is_only_use = std::ranges::count(everywhere, field, [&](const Access& access) {
                                 return region_->owner(access.symbol);
                               }) == std::ssize(all);
      Verdict verdict = is_only_use ? Verdict() : ends_within(field, nests);
      if (verdict) verdict &= dependences_.covers(writes, reads, scope);
      verdict &= dependences_.separate_from_all(field);
      FoldedStorage fold{field, {}, is_only_use};
      for (std::size_t n = 0; verdict && n < symbol.axes.size(); ++n)
        if (const auto measured = stored_part(dependences_.model(), writes, n))
          fold.axes.push_back(*measured);
      if (fold.axes.size() != symbol.axes.size()) continue;
      if (has_long_rows(fold)) align_to_stores(fold.axes.back(), writes, lanes_of(symbol.type));
      region_->assumptions.add(verdict.assumptions);
      folds.push_back(std::move(fold));
    }
    even_out_rows(folds);
    return folds;
  }

  [[nodiscard]] bool is_filled(SymbolId field) const {
    bool found = false;
    visit(region_->body, [&](const Stmt& stmt) {
      const auto* declare = stmt.as<Declare>();
      found = found || (declare && declare->symbol == field && declare->value);
    });
    return found;
  }

  // Nothing if the tiles serve every call. Deeper nests have more than their rows to share out.
  std::optional<Expr> fuses_if(const SweepPlan& plan) {
    const SweptAxis& rows = plan.axes[0];
    if (loop_depth(plan.step) == 2 && !needs_twin(dependences_.model(), plan)) {
      decline_long_axes(*region_, plan);
      return std::nullopt;
    }
    const Expr pays = call(Intrinsic::WorthFusing, wide_type(),
                           {integer(last_lag(plan)), plan.bytes, rows.first, rows.bound});
    return convert(wide(add_setting(*region_, "fuses", pays)), bool_type());
  }

  Block build(const SweepPlan& plan, const Block& nests, const Scope& scope,
              const std::vector<FoldedStorage>& folds, const std::optional<Expr>& is_fused) {
    const SweptAxis& rows = plan.axes[0];
    const std::int64_t reach = last_lag(plan);
    const Expr strip_size =
        wide(add_setting(*region_, rows.name + "_strip",
                         call(Intrinsic::StripSize, wide_type(), {rows.length(), integer(reach)})));
    const Polynomial front_size = add_setting(
        *region_, rows.name + "_front", call(Intrinsic::FrontSize, wide_type(), {plan.points}));
    const SkewedTiles tiles(
        *region_, plan, rows.name,
        call(Intrinsic::TilesInSpace, tiling_type(),
             {runtime_axis(rows), integer(reach), strip_size, wide(front_size)}));
    Block step = tiles.step(dependences_, scope, integer(0));

    Block fused;
    std::vector<std::string> names;
    const Expr margin = integer(reach + plan.radius);
    const Expr ring = wide(front_size + reach + 2 * plan.radius);
    for (const FoldedStorage& fold : folds) {
      const std::size_t along = rows.of_field.at(fold.field);
      std::vector<Expr> lengths;
      std::ranges::transform(fold.axes, std::back_inserter(lengths), &BufferAxis::length);
      lengths[along] = wide(add_setting(
          *region_, "ring_rows",
          call(Intrinsic::RingRows, wide_type(), {rows.length(), strip_size, margin, ring})));
      if (has_long_rows(fold))
        lengths.back() = wide(
            add_setting(*region_, "row_length",
                        call(Intrinsic::RingRowLength, wide_type(),
                             {lengths.back(), integer(lanes_of((*region_)[fold.field].type))})));
      Symbol& whole = (*region_)[fold.field];
      if (is_fused && fold.is_only_use && whole.role == Role::Local &&
          !constant_value(*whole.size) && !is_filled(fold.field))
        whole.size = select(*is_fused, integer(0), convert(*whole.size, wide_type()));
      const SymbolId buffer = add_buffer(*region_, whole.name + "_rows", whole.type, lengths);

      fused.push_back({Declare{buffer, std::nullopt}, nests[0].location});
      names.push_back(whole.name);
      rewrite(step, [&](const Expr& node) {
        if (node->op != Op::Read || node->symbol != fold.field) return node;
        std::vector<Expr> index;
        index.reserve(fold.axes.size());
        for (const BufferAxis& axis : fold.axes)
          index.push_back(
              axis.axis == along
                  ? call(Intrinsic::RingRow, wide_type(),
                         {rows.place(fold.field, node->operands).expr(), rows.first, strip_size,
                          margin, ring})
                  : (Polynomial(node->operands[axis.axis]) - Polynomial(axis.origin)).expr());
        return region_->read(buffer, std::move(index));
      });
    }
    name_ring_rows(*region_, step);

    const Expr has_work = call(Intrinsic::WorthThreads, bool_type(),
                               {binary(Op::Multiply, rows.length(), plan.points),
                                integer(std::max<std::int64_t>(cost(plan.step), 1))});
    Stmt rounds = tiles.around(std::move(step), is_fused ? std::nullopt : std::optional(has_work));
    rounds.location = nests[0].location;
    for (const Stmt& nest : nests) rounds.as<Loop>()->merged.push_back(nest.location);
    std::string note = "the nests advance together along " + rows.name;
    if (!names.empty()) note += fmt::format(", with rings of rows for {}", fmt::join(names, ", "));
    add_note(*rounds.as<Loop>(), note);
    context_->applied(rounds.location, note);
    fused.push_back(std::move(rounds));
    return fused;
  }

  Region* region_;
  Context* context_;
  Dependences dependences_;
};

const bool fuse_skewed_added =
    add_pass({"SkewedFusion",
              "Takes neighbouring nests through the domain together, with their temporaries in "
              "rings of rows",
              Stage::Oir,
              {{"most_nests", 24, 2, 1000, "The most statements that advance together", {4}}},
              [](Region& region, Context& context) {
                if (!region.in_team) SkewedFuser(region, context).run(region.body, nullptr);
              }});

}  // namespace
}  // namespace stencilcc::passes
