#include "passes/pipeline/lower.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/analysis/dependence.h"
#include "ir/analysis/reductions.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/cpu/form_teams.h"
#include "passes/gpu/steps.h"
#include "passes/gridtools/computations.h"
#include "passes/gridtools/steps.h"
#include "passes/mpi/distribute.h"
#include "passes/normalize/steps.h"
#include "passes/rewrites/dead_code.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/tiles.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// A routine of one loop is often given a factor out of the array that it updates, as in
// `scale(n, &a[0], a)`. With no other loop to fuse or reorder, nothing is lost by allowing for
// that.
bool may_be_an_element(const Region& region, const Symbol& scalar) {
  const Loop* loop = region.body.size() == 1 ? region.body[0].as<Loop>() : nullptr;
  return region.platform == Platform::Host && loop && !has_loop(loop->body) &&
         scalar.type.kind == Kind::Floating && scalar.is_pointee();
}

// The analyses take a scalar in memory to be fixed if the region does not name it in a store.
// Returns those for which no entry check can make sure, or should.
std::set<SymbolId> protect_stable_scalars(Region& region) {
  Dependences dependences(region);
  const std::set<SymbolId> stored = assigned(region.body);
  std::set<SymbolId> exposed;
  for (const SymbolId id : region.ids()) {
    if (region[id].is_field() || region[id].sharing == Sharing::None ||
        !dependences.model().is_stable(region.read(id)))
      continue;
    for (const SymbolId target : stored) {
      const Verdict apart = dependences.separate(id, target);
      if (apart && !(may_be_an_element(region, region[id]) && may_overlap(region, id, target)))
        region.assumptions.add(apart.assumptions);
      else
        exposed.insert(id);
    }
  }
  return exposed;
}

// Nothing may reach by another name a global of which iterations have copies. Returns those for
// which no entry check can make sure.
std::set<SymbolId> protect_private_globals(Region& region, const std::set<SymbolId>& globals) {
  Dependences dependences(region);
  std::set<SymbolId> exposed;
  for (const SymbolId id : globals) {
    if (const Verdict apart = dependences.separate_from_all(id))
      region.assumptions.add(apart.assumptions);
    else
      exposed.insert(id);
  }
  return exposed;
}

// Says why each loop that is left sequential is so.
void explain_sequential_loops(Region& region, Context& context) {
  Dependences dependences(region);
  outermost_first(region.body, nullptr, [&](Block& block, const Scope& scope) {
    for (const Stmt& stmt : block) {
      const auto say = [&](std::string text) {
        context.refused(stmt.location, std::move(text));
        context.about(Topic::SequentialLoop);
      };
      if (stmt.as<While>() && stmt.location != Location())
        say("this loop is sequential: its iterations cannot be counted beforehand");
      const auto* loop = stmt.as<Loop>();
      if (!loop || loop->schedule.threads || loop->schedule.simd || loop->schedule.in_lanes ||
          loop->schedule.spread != GpuMapping::None || !loop->schedule.kind.empty())
        continue;
      // The order within a strip, of chunks, tiles or blocks is of our own making.
      const auto is_block = [&](const Stmt& part) {
        return part.as<Loop>() && is_block_of(*part.as<Loop>(), header(*loop));
      };
      if (reads_setting(region, loop->step) ||
          (constant_value(loop->step) > 1 && std::ranges::any_of(loop->body, is_block)) ||
          stmt.location == Location() || reads_setting(region, loop->bound) ||
          any(loop->bound,
              [](const Expr& part) { return part->intrinsic == Intrinsic::TileBound; }))
        continue;
      if (const Verdict parallel = dependences.is_parallel(*loop, scope); !parallel)
        say(fmt::format("the {} loop is sequential: {}", region[loop->counter].name,
                        *parallel.refusal));
    }
  });
}

void lower_for_host(Region& region, Context& context) {
  keep_order_within_iterations(region, context);
  // While each local array still has the shape that the analysis saw.
  with_source_strides(region, [&] { build_checks(region); });
  prune_distribution(region);
  place_storage(region);
  gather_terms(region, region.body);
  inline_loads(region);
  widen_counters(region);
  name_offsets(region);
  form_teams(region, context);
}

void lower_for_device(Region& region, Context& context) {
  form_launches(region, context);
  with_source_strides(region, [&] { build_checks(region); });
  prune_distribution(region);
  place_storage(region);
  count_threads(region);
  flatten_fields(region, region.body);
  name_offsets(region);
}

void lower_for_stages(Region& region, Context& /*context*/) {
  hoist_fixed_calls(region);
  check_domains(region);
  build_checks(region);
  place_storage(region);
  for_each_computation(region.body, [&](Stmt& stmt, const Scope&) {
    flatten_fields(region, stmt.as<Computation>()->body);
  });
}

}  // namespace

void lower_to_gtir(Region& region, Context& context) {
  if (region.on_device()) check_device_support(region);
  hoist_thread_count(region);
  wrap_signed_arithmetic(region);
  unroll_directions(region, context);
  substitute_running_indices(region);
  evaluate_index_code(region);
  look_up_offsets(region, context);
  name_fixed_elements(region);
  Region source = region;
  unwrap_remainders(region);
  name_choices(region);
  substitute_indices(region);
  normalize_integers(region);
  if (unwrap_remainders(region)) substitute_indices(region);
  lift_choices(region);
  unchain_extremes(region);
  const std::set<SymbolId> globals = privatize_scalars(region, context);
  hoist_assertions(region);
  remove_unused(region, region.body);
  count_across_tiles(region);
  recover_axes(region);
  recover_components(region);
  find_extents(region);
  std::set<SymbolId> exposed = protect_stable_scalars(region);
  exposed.merge(protect_private_globals(region, globals));
  if (!exposed.empty()) {
    region = std::move(source);
    for (const SymbolId id : exposed) region[id].may_change = true;
    lower_to_gtir(region, context);
    return;
  }
  const auto is_settled = [&](const std::optional<Expr>& value) {
    return !value || Model(region).is_stable(*value);
  };
  if (!is_settled(region.threads)) region.declined = boolean(true);
  check_sizes(region);  // Now, as a pass may fold a conversion away.
  keep_what_is_read_again(region);
  check_work_arrays(region);
  check_time_levels(region);
  settle_promises(region, context);
  region.stage = Stage::Gtir;
}

void lower_to_oir(Region& region, Context& /*context*/) {
  if (region.on_device()) {
    plan_transfers(region);
    plan_scans(region);
  }
  region.stage = Stage::Oir;
}

void lower_for_target(Region& region, Context& context) {
  remove_unused(region, region.body);
  explain_sequential_loops(region, context);
  name_rims(region);
  if (region.platform == Platform::Host) lower_for_host(region, context);
  if (region.platform == Platform::Device) lower_for_device(region, context);
  if (region.platform == Platform::GridTools) lower_for_stages(region, context);
  finish_statements(region);
}

}  // namespace stencilcc::passes
