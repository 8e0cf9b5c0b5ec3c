#include "passes/pipeline/schedule_requests.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/gpu/launches.h"
#include "passes/gpu/map_to_grid.h"
#include "passes/pipeline/custom_schedules.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/threads.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

class RequestApplier {
 public:
  RequestApplier(Region& region, Context& context)
      : region_(&region), context_(&context), dependences_(region) {}

  // `has_workers` if a loop around the block is shared out already.
  void run(Block& block, const Scope& scope, bool has_workers) {
    for (std::size_t n = block.size(); n-- > 0;) {
      const auto* loop = block[n].as<Loop>();
      if (loop) check_target(block[n]);
      if (loop && region_->on_device() && !has_workers && wishes_for_launch(*loop) &&
          report(block[n], "a launch",
                 launch_as_wished(*region_, *context_, dependences_, block, n, scope)))
        continue;
      if (loop && region_->platform == Platform::Host) {
        grant_on_host(block[n], scope, has_workers);
        continue;
      }
      run_inside(block[n], scope, has_workers);
    }
  }

 private:
  ScheduleRequest& wish_of(const Loop& loop) { return (*region_)[loop.counter].wish; }

  bool wishes_for_launch(const Loop& loop) {
    return wish_of(loop).run == ScheduleRequest::For::Grid ||
           wish_of(loop).run == ScheduleRequest::For::Blocks;
  }

  void run_inside(Stmt& stmt, const Scope& scope, bool has_workers) {
    const auto inner = blocks(stmt);
    for (std::size_t side = 0; side < inner.size(); ++side)
      run(*inner[side], inside(scope, stmt, side), has_workers);
  }

  void check_target(const Stmt& stmt) {
    const Loop& loop = *stmt.as<Loop>();
    const ScheduleRequest& wish = wish_of(loop);
    if (!wish.kind.empty() && region_->platform != Platform::Host)
      throw InputError(stmt.location, "this target cannot print the schedule " + wish.kind);
    const bool is_for_host = wish.run == ScheduleRequest::For::Threads || wish.simd;
    if ((is_for_host && region_->platform != Platform::Host) ||
        (wishes_for_launch(loop) && !region_->on_device()))
      throw InputError(stmt.location,
                       fmt::format("this target cannot print the schedule of the {} loop: {}",
                                   (*region_)[loop.counter].name,
                                   !is_for_host ? "a GPU's launch"
                                   : wish.simd  ? "OpenMP's vectors"
                                                : "OpenMP's threads"));
  }

  bool report(const Stmt& stmt, const std::string& what, const Verdict& verdict) {
    if (verdict)
      region_->assumptions.add(verdict.assumptions);
    else
      context_->warn(stmt.location, fmt::format("the {} loop cannot have {}, as was chosen: {}",
                                                (*region_)[stmt.as<Loop>()->counter].name, what,
                                                *verdict.refusal));
    return static_cast<bool>(verdict);
  }

  // The loops that join in keep their wishes, which tells later passes to leave them alone.
  int collapse_from(Stmt& stmt, Scope scope) {
    std::vector<SymbolId> counters = {stmt.as<Loop>()->counter};
    for (Stmt* outer = &stmt; only_inner_loop(*outer->as<Loop>());) {
      scope = inside(scope, *outer);
      outer = outer->as<Loop>()->body.data();
      const Loop& inner = *outer->as<Loop>();
      if (wish_of(inner).run != ScheduleRequest::For::Threads || wish_of(inner).simd ||
          !report(*outer, "a share of the threads",
                  may_collapse(dependences_, counters, inner, scope)))
        break;
      counters.push_back(inner.counter);
    }
    return static_cast<int>(counters.size());
  }

  void grant_kind(Stmt& stmt, const Scope& scope, bool has_workers) {
    Loop& loop = *stmt.as<Loop>();
    const ScheduleKind& kind = schedule_kinds().entries().at(std::exchange(wish_of(loop), {}).kind);
    if (report(stmt, "the schedule " + kind.name,
               kind.starts_threads && has_workers
                   ? Verdict::no("a loop around it has threads")
                   : may_have_schedule(dependences_, kind, loop, scope))) {
      loop.schedule.kind = kind.name;
      loop.schedule.threads = kind.starts_threads;
      // Either keeps later passes from giving the loop a directive of their own.
      wish_of(loop).run =
          kind.starts_threads ? ScheduleRequest::For::Threads : ScheduleRequest::For::Order;
      context_->applied(stmt.location, fmt::format("the {} loop has the schedule {}",
                                                   (*region_)[loop.counter].name, kind.name));
    }
    run_inside(stmt, scope, has_workers || loop.schedule.threads);
  }

  void grant_on_host(Stmt& stmt, const Scope& scope, bool has_workers) {
    Loop& loop = *stmt.as<Loop>();
    const std::string& name = (*region_)[loop.counter].name;
    const ScheduleRequest wish = wish_of(loop);
    if (!wish.kind.empty()) return grant_kind(stmt, scope, has_workers);
    if (wish.simd &&
        report(stmt, "vectors", may_have_vectors(*region_, dependences_, loop, scope))) {
      loop.schedule.simd = true;
      loop.schedule.lanes = wish.lanes;
      context_->applied(stmt.location, fmt::format("the {} loop is vectorised", name));
    }
    wish_of(loop) = {wish.run == ScheduleRequest::For::Order ? wish.run
                                                             : ScheduleRequest::For::Nothing};
    has_workers = has_workers || loop.schedule.threads;
    if (wish.run != ScheduleRequest::For::Threads || has_workers ||
        !report(stmt, "threads", may_have_threads(dependences_, loop, scope)))
      return run_inside(stmt, scope, has_workers);

    const int collapse = collapse_from(stmt, scope);
    context_->applied(
        stmt.location,
        fmt::format("the {} loop{} is shared among threads", name,
                    collapse > 1 ? fmt::format(", with the next {},", collapse - 1) : ""));
    Stmt* last = &stmt;
    Scope where = scope;
    for (int n = 1; n < collapse; ++n) {
      where = inside(where, *last);
      last = last->as<Loop>()->body.data();
    }
    run_inside(*last, where, true);
    share_among_threads(*region_, dependences_.model(), stmt, scope, collapse);
  }

  Region* region_;
  Context* context_;
  Dependences dependences_;
};

// Blocks stride over the outer loop, and their threads over the inner.
Verdict launch_in_blocks(Region& region, Dependences& dependences, Stmt& stmt, const Scope& scope) {
  Verdict verdict;
  const std::optional<PlacedLoop> inner = inner_loop(dependences, {&stmt, scope}, false, verdict);
  if (!inner) return Verdict::no("it holds more than definitions and one loop");
  for (const PlacedLoop& level : {PlacedLoop{&stmt, scope}, *inner}) {
    verdict &= dependences.is_parallel(level.loop(), level.scope);
    if (!constant_value(level.loop().step)) verdict &= Verdict::no("a step is chosen at run time");
  }
  if (!verdict) return verdict;
  stmt.as<Loop>()->schedule.spread = GpuMapping::Blocks;
  inner->loop().schedule.spread = GpuMapping::Threads;
  const Location location = stmt.location;
  std::string comment = std::exchange(stmt.comment, {});
  const int threads = region[stmt.as<Loop>()->counter].wish.block_threads;
  stmt = {Launch{.block = {threads, 1, 1}, .body = {std::move(stmt)}}, location,
          std::move(comment)};
  return verdict;
}

}  // namespace

Verdict may_have_threads(Dependences& dependences, const Loop& loop, const Scope& scope) {
  if (dependences.region().in_team) return Verdict::no("a team is already running here");
  if (has_threads(loop.body)) return Verdict::no("a loop inside it has threads");
  return dependences.is_parallel(loop, scope);
}

Verdict may_collapse(Dependences& dependences, const std::vector<SymbolId>& outer, const Loop& loop,
                     const Scope& scope) {
  Verdict verdict = has_free_header(dependences.model(), loop);
  for (const SymbolId id : outer)
    if (header_mentions(loop, id))
      verdict &= Verdict::no(fmt::format("the bounds of the {} loop depend on {}",
                                         dependences.region()[loop.counter].name,
                                         dependences.region()[id].name));
  return verdict &= dependences.is_parallel(loop, scope);
}

Verdict may_have_vectors(Region& region, Dependences& dependences, const Loop& loop,
                         const Scope& scope) {
  // Whether it has threads or not is no matter here.
  const ScheduleRequest wish = std::exchange(region[loop.counter].wish, {});
  Verdict verdict = dependences.is_parallel(loop, scope);
  if (has_loop(loop.body)) verdict &= Verdict::no("it holds another loop");
  if (is_short(loop)) verdict &= Verdict::no("it has only a few iterations");
  if (!suits_vectors(region, loop))
    verdict &= Verdict::no("it holds an array, a call or an assertion");
  region[loop.counter].wish = wish;
  return verdict;
}

Verdict launch_as_wished(Region& region, Context& context, Dependences& dependences, Block& block,
                         std::size_t n, const Scope& scope) {
  constexpr int most_threads = 1024;
  const Loop& loop = *block[n].as<Loop>();
  const ScheduleRequest wish = region[loop.counter].wish;
  if (wish.block_threads % warp_threads != 0 || wish.block_threads == 0 ||
      wish.block_threads > most_threads)
    return Verdict::no("the threads of a block must be a multiple of 32, up to 1024");
  if (wish.run == ScheduleRequest::For::Blocks)
    return launch_in_blocks(region, dependences, block[n], scope);
  if (map_to_grid(region, context, dependences, block, n, scope, wish.block_threads)) return {};
  Verdict verdict = dependences.is_parallel(loop, scope);
  return verdict &= Verdict::no(is_short(loop) ? "it has only a few iterations"
                                               : "its step is chosen at run time");
}

void apply_schedule_requests(Region& region, Context& context) {
  const auto any_symbol = [&](const auto& test) {
    return std::ranges::any_of(region.symbols, test);
  };
  if (any_symbol([](const Symbol& symbol) { return !symbol.wish.kind.empty(); }))
    hand_down_defaults(region);
  if (any_symbol([](const Symbol& symbol) { return symbol.wish != ScheduleRequest(); }))
    RequestApplier(region, context).run(region.body, nullptr, false);
  if (any_symbol([](const Symbol& symbol) { return !symbol.storage_kind.empty(); }))
    call_storage_copies(region, context);
}

}  // namespace stencilcc::passes
