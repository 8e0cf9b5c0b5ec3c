// The transformations that cut a loop's range into pieces.
//
//   for (i = 0; i < n; ++i)    =>    for (i_tile = 0; i_tile < n; i_tile += 64)
//                                      for (i = i_tile; i < min(i_tile + 64, n); ++i)
//
// StripMining and MapUnroll keep the order of the iterations, so they are legal if the body leaves
// the bounds alone. MapTiling is StripMining of a band's loops, each followed by MapInterchange.

#include "passes/transformations/tiling.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/libm_barrier.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/rewrites/fission.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/tiles.h"
#include "passes/transformations/bands.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

constexpr std::int64_t largest_tile = 1 << 20;

Verdict may_cut(Edit& edit, const Cursor& at) {
  constexpr std::int64_t longest_step = std::int64_t{1} << 40;
  const Loop& loop = at.loop();
  const std::string& name = edit.name_of(loop);
  if (loop.schedule != Schedule())
    return Verdict::no("the " + name + " loop already has its schedule");
  if (std::abs(constant_value(loop.step).value_or(longest_step)) >= longest_step)
    return Verdict::no("the step of the " + name + " loop is chosen at run time, or is too long");
  if (!has_signed_header(edit.region, loop))
    return Verdict::no(name + " is unsigned, or narrower than int");
  return edit.dependences.keeps_its_bounds(
      loop, at.scope, accesses(edit.region, loop.body, inside(at.scope, at.stmt())));
}

// The pieces of a parallel loop are much harder to prove so than the whole. Returns whether it is.
bool keep_proof(Edit& edit, const Cursor& at) {
  const bool is_parallel = edit.allows(is_independent(edit, at));
  at.loop().promised = at.loop().promised || is_parallel;
  return is_parallel;
}

Verdict cut_into_strips(Edit& edit, const Place& place) {
  constexpr std::size_t deepest = 12;
  const Cursor at = edit.at(place);
  if (loops(at.scope).size() + loop_depth(at.loop().body) + 1 >= deepest)
    return Verdict::no(fmt::format("more than {} loops would lie within one another", deepest));
  if (Verdict verdict = may_cut(edit, at); !edit.allows(verdict)) return verdict;
  const bool is_parallel = keep_proof(edit, at);
  const std::string note = "tiled along " + edit.name_of(at.loop());
  if (constant_value(at.loop().first)) hide_from_folding(at.loop().body, at.loop().counter);
  at.stmt() = strip_mine(edit.region, std::move(at.stmt()), "tile", edit.number("tile_size"));
  at.loop().promised = is_parallel;
  add_note(at.loop(), note);
  return {};
}

// The last size goes on for the band's other loops, unless it would take a parallel nest into a
// sweep.
Numbers sizes_for_band(Edit& edit, const Cursor& at, Numbers sizes) {
  const std::vector<const Loop*> band = band_of(at.loop());
  const bool is_parallel = static_cast<bool>(edit.dependences.is_parallel(at.loop(), at.scope));
  Scope scope = at.scope;
  for (std::size_t n = 0; n < band.size(); scope = inside(scope, header(*band[n++]))) {
    if (n < sizes.size()) continue;
    const auto bounds_it = [&](const Loop* outer) {
      return header_mentions(*band[n], outer->counter);
    };
    if (std::ranges::any_of(std::span(band).first(n), bounds_it) || is_short(*band[n]) ||
        (is_parallel && !edit.dependences.is_parallel(*band[n], scope)))
      break;
    sizes.push_back(sizes.back());
  }
  return sizes;
}

Verdict tile_nest(Edit& edit, const Place& place) {
  const auto& sizes = std::get<Numbers>(edit.arguments.at("tile_sizes"));
  if (std::ranges::max(sizes) < 2) return Verdict::no("no size is above 1");
  std::size_t depth = 0;
  return tile_band(edit, place, depth);
}

// A loop with `factor` copies of the body, and one for the iterations that are left.
Block unrolled_by(Region& region, Stmt stmt, std::int64_t factor) {
  Loop& loop = *stmt.as<Loop>();
  if (constant_value(loop.first)) hide_from_folding(loop.body, loop.counter);
  const std::int64_t step = *constant_value(loop.step);
  Stmt rest = clone(region, {stmt})[0];
  rest.comment.clear();
  const Expr rounds =
      binary(Op::Divide, binary(Op::Max, trip_count(header(loop)), integer(0)), integer(factor));
  const SymbolId start =
      region.add({.name = region[loop.counter].name + "_rest", .type = wide_type()});
  const Stmt definition = {
      Declare{start,
              (Polynomial(loop.first) + Polynomial(rounds) * (factor * step)).expr(wide_type())},
      stmt.location};
  rest.as<Loop>()->first = region.read(start);
  add_note(*rest.as<Loop>(), "the iterations that are left");

  const Block body = loop.body;
  for (std::int64_t n = 1; n < factor; ++n) {
    Block copy = clone(region, body);
    substitute_counters(copy, {{loop.counter, offset_by(region.read(loop.counter), n * step)}});
    modify(copy, [](Stmt& part) { part.comment.clear(); });
    std::ranges::move(copy, std::back_inserter(loop.body));
  }
  loop.bound = (Polynomial(loop.bound) - (factor - 1) * step).expr(wide_type());
  loop.step = integer(factor * step);
  add_note(loop, fmt::format("{} unrolled {} times", region[loop.counter].name, factor));
  return {std::move(stmt), definition, std::move(rest)};
}

Verdict unroll(Edit& edit, const Place& place) {
  constexpr std::int64_t most_statements = 1000;
  constexpr std::int64_t few = 16;
  constexpr std::int64_t usual_factor = 4;
  const Cursor at = edit.at(place);
  const auto trips = constant_trips(at.loop());
  std::int64_t factor = edit.number("factor");
  if (factor == 1) return Verdict::no("a factor of 1 changes nothing");
  if (factor == 0) factor = trips.value_or(few + 1) <= few ? *trips : usual_factor;
  const bool is_whole = trips && *trips <= factor;
  if (const ScheduleRequest& wish = edit.region[at.loop().counter].wish;
      is_whole && wish != ScheduleRequest() && wish != ScheduleRequest{ScheduleRequest::For::Order})
    return Verdict::no("no loop would be left for the schedule that it was given");
  if (statement_count(at.loop().body) * (is_whole ? *trips : factor) > most_statements)
    return Verdict::no(fmt::format("that would make more than {} statements", most_statements));
  Verdict verdict = is_whole ? Verdict() : may_cut(edit, at);
  if (!is_whole && verdict && std::abs(*constant_value(at.loop().step)) > largest_tile)
    verdict = Verdict::no("its step is too long");
  if (!is_whole && verdict &&
      constant_value(trip_count(header(at.loop()))).value_or(factor) < factor)
    verdict = Verdict::no(fmt::format("it has fewer than {} iterations", factor));
  if (!edit.allows(verdict)) return verdict;
  if (!is_whole) keep_proof(edit, at);
  Block result =
      is_whole ? unrolled(edit.region, at.stmt()) : unrolled_by(edit.region, at.stmt(), factor);
  if (is_whole) simplify(edit.dependences.model(), result, at.scope);
  replace(*at.block, at.index, std::move(result));
  return {};
}

const bool tilings_added =
    add_transformation({"StripMining",
                        "Cuts one loop into tiles",
                        {{"tile_size", 64, 1, largest_tile, "Iterations in a tile"}},
                        all_loops,
                        cut_into_strips}) &&
    add_transformation(
        {"MapTiling",
         "Cuts a nest into tiles, by StripMining and MapInterchange",
         {{"tile_sizes", Numbers{128}, 0, largest_tile,
           "For each loop, outermost first; the last is repeated, and 0 leaves a loop whole"}},
         all_loops,
         tile_nest}) &&
    add_transformation({"MapUnroll",
                        "Writes a loop's body out several times",
                        {{"factor", 0, 0, 64,
                          "Copies; 0 takes all of up to 16 constant iterations, and otherwise 4"}},
                        all_loops,
                        unroll});

}  // namespace

Verdict tile_band(Edit& edit, const Place& place, std::size_t& tiled) {
  const Cursor at = edit.at(place);
  const Numbers sizes =
      sizes_for_band(edit, at, std::get<Numbers>(edit.arguments.at("tile_sizes")));
  if (const std::size_t depth = band_of(at.loop()).size(); sizes.size() > depth)
    return Verdict::no(fmt::format("there are {} sizes for a nest of {}", sizes.size(), depth));
  std::size_t added = 0;
  tiled = 0;
  for (std::size_t n = 0; n < sizes.size(); ++n) {
    if (sizes[n] == 0) continue;
    const std::size_t level = added + n;
    // With tiles of one iteration, the loop itself goes over them.
    Verdict verdict;
    if (sizes[n] > 1) {
      verdict =
          edit.apply("StripMining", band_place(edit, place, level), {{"tile_size", sizes[n]}});
      ++added;
    }
    if (verdict) verdict = move_outward(edit, place, level, tiled++);
    if (!verdict) return verdict;
  }
  return tiled > 0 ? Verdict() : Verdict::no("every size is 0");
}

}  // namespace stencilcc::passes
