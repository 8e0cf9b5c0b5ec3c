// The transformations that say how a loop runs. Each only leaves a wish on the loop's counter, so
// that rewrites may follow it; passes/pipeline/schedule_requests.h has the rules, and grants the
// wishes at the end.

#include <algorithm>

#include "ir/walk.h"
#include "passes/gpu/launches.h"
#include "passes/pipeline/schedule_requests.h"
#include "passes/rewrites/loops.h"
#include "passes/transformations/bands.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

using For = ScheduleRequest::For;

ScheduleRequest& wish_at(const Cursor& at, Region& region) {
  return region[at.loop().counter].wish;
}

bool wishes_for_workers(const ScheduleRequest& wish) {
  return wish.run != For::Nothing && wish.run != For::Order;
}

bool is_in_wished_workers(const Region& region, const Scope& scope) {
  return std::ranges::any_of(loops(scope), [&](const Header& loop) {
    return wishes_for_workers(region[loop.counter].wish);
  });
}

// The loops inside give up their own workers.
void take_workers(Region& region, const Cursor& at, const ScheduleRequest& wanted) {
  for (const SymbolId id : declared(at.statements())) {
    ScheduleRequest& wish = region[id].wish;
    const bool is_own = id == at.loop().counter;
    if (!is_own && !wishes_for_workers(wish)) continue;
    const ScheduleRequest workers = is_own ? wanted : ScheduleRequest();
    wish = {workers.run, workers.block_threads, workers.most_blocks, wish.simd, wish.lanes};
  }
}

std::vector<Place> find_free_loops(Region& region) {
  return loops_where(region, [&](const Cursor& at) {
    return !at.in_threads && !at.loop().schedule.threads &&
           !wishes_for_workers(wish_at(at, region)) && !is_in_wished_workers(region, at.scope);
  });
}

Verdict wish_for_threads(Edit& edit, const Place& place) {
  const Cursor at = edit.at(place);
  take_workers(edit.region, at, {For::Threads});
  return may_have_threads(edit.dependences, at.loop(), at.scope);
}

Verdict wish_for_order(Edit& edit, const Place& place) {
  const Cursor at = edit.at(place);
  if (const Verdict parallel = edit.dependences.is_parallel(at.loop(), at.scope); !parallel)
    return Verdict::no("it is sequential anyway: " + *parallel.refusal);
  wish_at(at, edit.region) = {For::Order};
  return {};
}

// Pairs whose outer loop has threads, or could have; `collapsed` says whether the inner shares
// them.
std::vector<Place> find_thread_pairs(Region& region, bool collapsed) {
  return loops_where(region, [&](const Cursor& at) {
    const Loop* inner = only_inner_loop(at.loop());
    if (!inner || at.in_threads || at.loop().schedule.threads) return false;
    if (wish_at(at, region).run != For::Threads) return !is_in_wished_workers(region, at.scope);
    return (region[inner->counter].wish.run == For::Threads) == collapsed;
  });
}

Verdict collapse(Edit& edit, const Place& place) {
  const Cursor inner = edit.at(place.inner(0));
  Verdict verdict = edit.apply("LoopToMap", place);
  ScheduleRequest& wish = wish_at(inner, edit.region);
  if (wish.simd) return Verdict::no("the inner loop is vectorised");
  if (!wish.kind.empty()) return Verdict::no("the inner loop has the schedule " + wish.kind);
  wish.run = For::Threads;
  std::vector<SymbolId> counters;
  for (Scope scope = inner.scope;
       scope && scope->loop && edit.region[scope->loop->counter].wish.run == For::Threads;
       scope = scope->outer)
    counters.push_back(scope->loop->counter);
  return verdict &= may_collapse(edit.dependences, counters, inner.loop(), inner.scope);
}

Verdict wish_for_vectors(Edit& edit, const Place& place) {
  const Cursor at = edit.at(place);
  ScheduleRequest& wish = wish_at(at, edit.region);
  if (!wish.kind.empty()) return Verdict::no("it has the schedule " + wish.kind);
  wish.simd = true;
  wish.lanes = static_cast<int>(edit.number("vector_len"));
  if (wish.run == For::Threads && is_in_wished_workers(edit.region, at.scope))
    return Verdict::no("it is collapsed into the loop around it");
  return may_have_vectors(edit.region, edit.dependences, at.loop(), at.scope);
}

Verdict wish_for_launch(Edit& edit, const Place& place, const ScheduleRequest& wish) {
  take_workers(edit.region, edit.at(place), wish);
  Region trial = edit.region;
  Dependences dependences(trial);
  std::vector<Remark> unread;
  Context context("", trial.stage, {}, unread);
  const Cursor at = locate(trial, place);
  return launch_as_wished(trial, context, dependences, *at.block, at.index, at.scope);
}

Parameter block_dim(std::int64_t threads) {
  return {"block_dim", threads, warp_threads, 1024, "Threads in a block, a multiple of 32"};
}

const bool schedules_added =
    add_transformation({"LoopToMap",
                        "Shares a loop among threads",
                        {},
                        find_free_loops,
                        wish_for_threads,
                        {Platform::Host}}) &&
    add_transformation({"MapToForLoop",
                        "Keeps a parallel loop sequential, whatever later passes would do",
                        {},
                        [](Region& region) {
                          return loops_where(region, [&](const Cursor& at) {
                            return !at.loop().schedule.threads &&
                                   wish_at(at, region).run != For::Order;
                          });
                        },
                        wish_for_order}) &&
    add_transformation({"MapCollapse",
                        "Shares a loop and the one inside it among threads together",
                        {},
                        [](Region& region) { return find_thread_pairs(region, false); },
                        collapse,
                        {Platform::Host}}) &&
    add_transformation(
        {"MapExpansion",
         "Leaves the threads to the outer of two loops that are, or would be, collapsed",
         {},
         [](Region& region) { return find_thread_pairs(region, true); },
         wish_for_threads,
         {Platform::Host}}) &&
    add_transformation({"Vectorize",
                        "Marks an innermost loop for SIMD",
                        {{"vector_len", 0, 0, 64, "Lanes; 0 leaves them to the compiler"}},
                        [](Region& region) {
                          return loops_where(region, [&](const Cursor& at) {
                            return !has_loop(at.loop().body) && !wish_at(at, region).simd;
                          });
                        },
                        wish_for_vectors,
                        {Platform::Host}}) &&
    add_transformation({"GPUTransform",
                        "Makes a launch of a nest, with a thread for each point",
                        {block_dim(256)},
                        find_free_loops,
                        [](Edit& edit, const Place& place) {
                          return wish_for_launch(
                              edit, place, {For::Grid, static_cast<int>(edit.number("block_dim"))});
                        },
                        {Platform::Device}}) &&
    add_transformation(
        {"GPUGridStridedTiling",
         "Makes a launch whose blocks stride over a loop, and their threads over the one inside",
         {block_dim(128), {"max_grid_dim", 65535, 1, 65535, "The most blocks"}},
         [](Region& region) {
           std::vector<Place> pairs = find_pairs(region);
           std::erase_if(pairs, [&](const Place& place) {
             const Cursor at = locate(region, place);
             return wish_at(at, region).run == For::Blocks ||
                    is_in_wished_workers(region, at.scope);
           });
           return pairs;
         },
         [](Edit& edit, const Place& place) {
           return wish_for_launch(edit, place,
                                  {For::Blocks, static_cast<int>(edit.number("block_dim")),
                                   static_cast<int>(edit.number("max_grid_dim"))});
         },
         {Platform::Device}});

}  // namespace
}  // namespace stencilcc::passes
