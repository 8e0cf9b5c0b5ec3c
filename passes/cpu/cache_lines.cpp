// Runs a vector loop one cache line at a time, to align, prefetch, stream and shift in registers.
//
//   for (i ...)  simd                        for (i ...)  simd, by lines of 8, and for each:
//     out[j, i] = a[j, i - 1] + a[j, i];         shift a[j, i - 1 ...] into a_im1
//                                      =>        prefetch what lies ahead of a[j, i]
//                                                copy out_line to out[j, i ...], past the caches
//                                              out[j, i] = shifted(a_im1, a[j, i - 1]) + a[j, i];
//
// The loops over the lines and the row's ends are in share/include/stencil/by_lines.h.
//
// Legal as the loop is parallel. Only its last store is streamed, as nothing in the iteration can
// read that. If an iteration may run twice, the ends are whole lines too, which overlap the others.
// A row has no lines if it is short, or if they are only for data that is in the cache anyway.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ir/calls.h"
#include "ir/walk.h"
#include "passes/cpu/line_choice.h"
#include "passes/cpu/row_traffic.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/tiles.h"
#include "passes/rewrites/windows.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

constexpr std::int64_t most_statements = 80;

class LineBuilder {
 public:
  LineBuilder(Region& region, Stmt row, const RowTraffic& traffic, const LineChoice& choice)
      : region_(&region),
        row_(std::move(row)),
        loop_(row_.as<Loop>()),
        traffic_(&traffic),
        choice_(choice) {
    for (const Expr& lead : traffic.leads) lanes_ = std::max(lanes_, lanes_of(lead->type));
    if (choice.aligns) lanes_ = lanes_of((*traffic.last_store)->type);
  }

  Block build() {
    loop_->schedule.line_lanes = static_cast<int>(lanes_);
    const Expr streams =
        choice_.streams
            ? flag("streams", Intrinsic::WorthStreaming,
                   {traffic_->points, integer(traffic_->point_bytes), traffic_->row_length})
            : boolean(false);
    if (const Expr wanted = is_wanted(streams); wanted != boolean(true))
      add(Intrinsic::LinesIf, {wanted});
    if (choice_.aligns) align();
    if (choice_.shifts)
      for (const auto& [element, distance] : traffic_->trailing) shift(element, distance);
    for (const Expr& lead : traffic_->leads)
      if (choice_.prefetches && !(choice_.streams && lead == traffic_->last_store)) prefetch(lead);
    if (choice_.streams) {
      const Expr& target = *traffic_->last_store;
      add(Intrinsic::StreamOut,
          {buffer((*region_)[target->symbol].name + "_line", target->type, 1), target, streams});
    }
    if (!result_.empty()) result_[0].comment = std::exchange(row_.comment, {});
    result_.push_back(std::move(row_));
    return std::move(result_);
  }

 private:
  void add(Intrinsic clause, std::vector<Expr> arguments) {
    loop_->schedule.line_clauses.push_back(call(clause, int_type(), std::move(arguments)));
  }

  Expr flag(const std::string& name, Intrinsic function, std::vector<Expr> arguments) {
    return convert(
        wide(add_setting(*region_, name, call(function, wide_type(), std::move(arguments)))),
        bool_type());
  }

  // An array of that many lines, as an argument.
  Expr buffer(const std::string& name, const Type& type, std::int64_t lines) {
    const SymbolId id = add_buffer(*region_, name, type, {integer(lines * lanes_)});

    result_.push_back({Declare{id, std::nullopt}, row_.location});
    return slice(region_->read(id, {integer(0)}), 0);
  }

  Expr is_wanted(const Expr& streams) {
    if (choice_.shifts || !(choice_.streams || choice_.prefetches) ||
        (choice_.aligns && !choice_.streams))
      return boolean(true);
    if (!choice_.prefetches) return streams;
    std::vector<Expr> size = {traffic_->points, integer(traffic_->point_bytes)};
    if (!traffic_->level_step)
      return either(flag("prefetches", Intrinsic::WorthPrefetching, size), streams);
    const Expr& lead = traffic_->leads[0];
    const Polynomial stride(traffic_->level_strides.at(lead->symbol));
    size.push_back(wide(stride * (lead->type.bits / 8)));
    return flag("prefetches", Intrinsic::WorthPrefetchingLevels, size);
  }

  void align() {
    add(Intrinsic::AlignTo, {*traffic_->last_store});
    if (!traffic_->repeatable || !choice_.overlaps_ends) return;
    region_->assumptions.add(*traffic_->repeatable);
    add(Intrinsic::OverlapEnds, {});
  }

  void shift(const Expr& element, std::int64_t distance) {
    const Symbol& field = (*region_)[element->symbol];
    const std::string own = (*region_)[field.alias_of.value_or(element->symbol)].name;
    const Expr lines = buffer(name_at(*region_, own, element->operands), element->type, 2);
    add(Intrinsic::ShiftIn, {lines, element, integer(distance)});
    const Expr shifted = call(Intrinsic::Shifted, element->type, {lines, element});
    rewrite(loop_->body, [&](const Expr& node) { return node == element ? shifted : node; });
  }

  void prefetch(const Expr& lead) {
    for (std::int64_t offset = 0; offset < lanes_; offset += lanes_of(lead->type)) {
      const Expr element =
          element_at(lead, loop_->counter, offset_by(region_->read(loop_->counter), offset));
      if (traffic_->level_step) {
        const Polynomial stride(traffic_->level_strides.at(lead->symbol));
        add(Intrinsic::PrefetchLevel, {element, wide(stride * *traffic_->level_step)});
      } else if (choice_.is_crowded) {
        constexpr std::int64_t lines_ahead = 20;
        add(Intrinsic::PrefetchNext, {element, integer(lines_ahead * lanes_of(lead->type))});
      } else if (traffic_->plane_strides.contains(lead->symbol)) {
        add(Intrinsic::PrefetchNext,
            {element, wide(Polynomial(traffic_->plane_strides.at(lead->symbol)))});
      } else {
        const bool is_read = uses(loop_->body).read.contains(lead->symbol);
        add(is_read ? Intrinsic::Prefetch : Intrinsic::PrefetchResult, {element});
      }
    }
  }

  Region* region_;
  Stmt row_;
  Loop* loop_;
  const RowTraffic* traffic_;
  LineChoice choice_;
  std::int64_t lanes_ = 1;
  Block result_;
};

// A row that the threads share is cut into strips for them first.
Stmt in_strips(Region& region, Model& model, Stmt row, const Scope& scope) {
  Loop& loop = *row.as<Loop>();
  const Expr size = tile_size(model, header(loop), scope, {}, 1024, std::nullopt);
  Schedule team = std::exchange(loop.schedule, {.simd = true});
  team.simd = false;
  Stmt strips = strip_mine(region, std::move(row), "strip");
  region[strips.as<Loop>()->step->symbol].definition = size;
  strips.as<Loop>()->schedule = team;
  return strips;
}

bool suits_lines(const Region& region, const Loop& loop, const Scope& scope) {
  const auto is_element = [](const Expr& e) { return e->op == Op::Read && !e->operands.empty(); };

  // What is done once for a strip or a tile is not worth the longer code, nor is a short block.
  const std::vector<Header> outer = without_slab_rows(region, loops(scope));
  constexpr std::int64_t few_lines = 32;
  const bool is_in_rows = !outer.empty() && (constant_value(outer.back().step) ||
                                             mentions(loop.first, outer.back().counter));
  const bool is_block = !outer.empty() && is_block_of(loop, outer.back());
  return !is_block && loop.schedule.simd && loop.schedule.lanes == 0 &&
         loop.schedule.line_lanes == 0 && constant_value(loop.step) == 1 && !loop.body.empty() &&
         constant_difference(loop.bound, loop.first).value_or(few_lines + 1) > few_lines &&
         (loop.schedule.threads || is_in_rows) && has_signed_header(region, loop) &&
         !any(loop.first, is_element) && !any(loop.bound, is_element) &&
         statement_count(loop.body) <= most_statements;
}

void run_on_row(Region& region, Model& model, Context& context, Block& block, std::size_t n,
                const Scope& scope, bool is_twin) {
  Loop& loop = *block[n].as<Loop>();
  const RowTraffic traffic = row_traffic(model, loop, inside(scope, block[n]));
  const LineChoice choice = choose_lines(region, loop, traffic, is_twin, context);

  std::vector<std::string> notes;
  if (choice.prefetches) notes.emplace_back("prefetching");
  if (choice.streams) notes.emplace_back("streaming stores on large domains");
  if (choice.shifts) notes.emplace_back("neighbours shifted in registers");
  if (notes.empty() && choice.aligns) notes.emplace_back("aligned stores");
  if (notes.empty()) return;
  for (const std::string& note : notes) add_note(loop, note);
  context.applied(block[n].location,
                  fmt::format("the {} loop runs by cache lines: {}", region[loop.counter].name,
                              fmt::join(notes, ", ")));

  if (loop.schedule.threads) {
    block[n] = in_strips(region, model, std::move(block[n]), scope);
    Block& strip = block[n].as<Loop>()->body;
    strip = LineBuilder(region, strip[0], traffic, choice).build();
  } else {
    replace(block, n, LineBuilder(region, block[n], traffic, choice).build());
  }
}

// A setting chooses between skewed tiles and their *twin*, the plain loops. So is the row that a
// loop over groups of rows leaves over, and so are those at the domain's edges.
bool has_twin(const Region& region, const If& branch, const Scope& scope) {
  const bool is_in_groups = scope && scope->loop && constant_value(scope->loop->step) > 1;
  return reads_setting(region, branch.condition) || fails_only_at_edges(region, branch.condition) ||
         (is_in_groups && mentions(branch.condition, scope->loop->counter));
}

void run_on(Region& region, Model& model, Context& context, Block& block, const Scope& scope,
            bool is_twin) {
  for (std::size_t n = block.size(); n-- > 0;) {
    Stmt& stmt = block[n];
    if (stmt.as<Loop>() && stmt.as<Loop>()->schedule.in_lanes) continue;
    if (stmt.as<Loop>() && suits_lines(region, *stmt.as<Loop>(), scope)) {
      run_on_row(region, model, context, block, n, scope, is_twin);
      continue;
    }
    const bool is_choice = stmt.as<If>() && has_twin(region, *stmt.as<If>(), scope);
    const auto inner = blocks(stmt);
    for (std::size_t side = 0; side < inner.size(); ++side)
      run_on(region, model, context, *inner[side], inside(scope, stmt, side),
             is_twin || (is_choice && side == 1));
  }
}

void run_cache_lines(Region& region, Context& context) {
  Model model(region);
  run_on(region, model, context, region.body, nullptr, false);
}

const bool cache_lines_added = add_pass(
    {"CacheLines",
     "Runs vector loops a cache line at a time, to prefetch, to stream and to shift in registers",
     Stage::Oir,
     {{"least_operations",
       6,
       0,
       1000000,
       "Operations for each field that make prefetching pay",
       {0, 1000}},
      {"most_rows", 12, 1, 1000, "With more rows in use, a loop neither shifts nor streams", {32}},
      {"stream", 1, 0, 1, "Whether results may pass by the caches", {0}},
      {"most_shifts", 6, 0, 64, "The most neighbours that are shifted in registers", {0, 16}}},
     run_cache_lines,
     true,
     {Platform::Host},
     false,
     {"Vectorize"},
     true});

}  // namespace
}  // namespace stencilcc::passes
