// Runs a vector loop one cache line at a time, to align, prefetch, stream and shift in registers.
//
//   for (i ...)  simd                      for (i_line ...; i_line += 8) {
//     out[j, i] = a[j, i - 1] + a[j, i];     prefetch what lies ahead of a[j, i_line]
//                                            shift a[j, i_line - 1 ...] into a_im1
//                                    =>      for (i in line)  simd
//                                              out_line[i - i_line] = a_im1[i - i_line] + a[j, i];
//                                            copy out_line to out[j, i_line], past the caches
//                                          }
//                                          for (i before and after the lines)  simd  ...
//
// Legal as the loop is parallel. Only its last store is streamed, as nothing in the iteration can
// read that. If an iteration may run twice, the ends are whole lines too, which overlap the others.
// A row has no lines if it is short, or if they are only for data that is in the cache anyway.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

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
  // `type` is for the positions at which lines start.
  LineBuilder(Region& region, Stmt row, const RowTraffic& traffic, const LineChoice& choice,
              Type type)
      : region_(&region),
        row_(std::move(row)),
        loop_(row_.as<Loop>()),
        traffic_(&traffic),
        choice_(choice),
        type_(std::move(type)) {
    for (const Expr& lead : traffic.leads) lanes_ = std::max(lanes_, lanes_of(lead->type));
    if (choice.aligns) lanes_ = lanes_of((*traffic.last_store)->type);
  }

  Block build() {
    const std::string comment = std::exchange(row_.comment, {});
    loop_->first = named("_first", loop_->first);
    loop_->bound = named("_end", loop_->bound);
    if (choice_.aligns && traffic_->repeatable)
      add_lines_with_whole_ends();
    else
      add_lines_and_rest();
    result_[0].comment = comment;
    return std::move(result_);
  }

 private:
  void add_lines_with_whole_ends() {
    region_->assumptions.add(*traffic_->repeatable);
    const Expr wanted = is_worth_it();
    Block before = std::exchange(result_, {});
    const Expr aligned = declare(name("_aligned"), type_, first_aligned());
    add_lines(aligned, offset_by(loop_->bound, 1 - lanes_));
    Block lines = std::exchange(result_, {});
    const HaloSide side = add_side();
    const Expr edge = declare(name("_edge"), type_,
                              select(side.is_tail, offset_by(loop_->bound, -lanes_), loop_->first));
    result_.push_back(clone(*region_, {one_line(edge)})[0]);
    const Expr has_head = binary(Op::Greater, aligned, loop_->first);
    const Expr has_tail =
        convert(binary(Op::Remainder, wide(Polynomial(loop_->bound) - Polynomial(aligned)),
                       integer(lanes_)),
                bool_type());
    lines.push_back({Loop{side.counter, select(has_head, integer(0), integer(1)),
                          select(has_tail, integer(2), integer(1)), integer(1), std::move(result_)},
                     {},
                     "The row's first and last elements, some of them for a second time."});
    result_ = std::move(before);
    result_.push_back({If{wanted, std::move(lines), {row_}}, row_.location});
  }

  void add_lines_and_rest() {
    const Expr first = loop_->first;
    const Expr bound = loop_->bound;
    const Expr by_lines = declare("by_lines", bool_type(), is_worth_it());
    const Expr start =
        choice_.aligns ? declare(name("_aligned"), type_, select(by_lines, first_aligned(), first))
                       : first;
    const Expr left =
        binary(Op::Remainder, wide(Polynomial(bound) - Polynomial(start)), integer(lanes_));
    const Expr rest =
        declare(name("_rest"), type_, select(by_lines, binary(Op::Subtract, bound, left), first));
    add_lines(start, rest);
    if (!choice_.aligns) {
      loop_->first = rest;
      row_.comment = "What the whole lines leave of the row.";
      result_.push_back(row_);
      return;
    }
    const HaloSide side = add_side();
    loop_->first = select(side.is_tail, rest, first);
    loop_->bound = select(side.is_tail, bound, start);
    result_.push_back({Loop{side.counter, integer(0), integer(2), integer(1), {row_}},
                       {},
                       "The row's head, before the whole lines, and then its tail."});
  }

  // One loop serves both ends of the row.
  struct HaloSide {
    SymbolId counter;
    Expr is_tail;
  };
  HaloSide add_side() {
    const SymbolId counter = region_->add({.name = "side", .role = Role::Counter});
    return {counter, convert(region_->read(counter), bool_type())};
  }

  [[nodiscard]] Expr first_aligned() const {
    const Expr& first = loop_->first;
    const Expr ahead = call(Intrinsic::ToLine, int_type(), {at(*traffic_->last_store, first)});
    return constant_value(first) == 0 ? ahead : binary(Op::Add, first, ahead);
  }

  [[nodiscard]] Stmt one_line(const Expr& start) const {
    Stmt part = row_;
    part.as<Loop>()->first = start;
    part.as<Loop>()->bound = offset_by(start, lanes_);
    return part;
  }

  [[nodiscard]] std::string name(const std::string& role) const {
    return (*region_)[loop_->counter].name + role;
  }

  Expr declare(const std::string& name, const Type& type, const Expr& value) {
    const SymbolId id = region_->add({.name = name, .type = type});
    result_.push_back({Declare{id, convert(value, type)}, row_.location});
    return region_->read(id);
  }

  Expr named(const std::string& role, const Expr& limit) {
    const bool is_long =
        any(limit, [](const Expr& e) { return e->op == Op::Min || e->op == Op::Max; });
    return is_long ? declare(name(role), wide_type(), limit) : limit;
  }

  Expr flag(const std::string& name, Intrinsic function, std::vector<Expr> arguments) {
    return convert(
        wide(add_setting(*region_, name, call(function, wide_type(), std::move(arguments)))),
        bool_type());
  }

  Expr is_worth_it() {
    const std::vector<Expr> size = {wide(Polynomial(loop_->bound) - Polynomial(loop_->first)),
                                    integer(lanes_)};
    if (!choice_.prefetches && !choice_.streams && !choice_.shifts)
      return call(Intrinsic::WorthAligning, bool_type(), size);
    const Expr bytes = integer(traffic_->point_bytes);
    Expr wanted = boolean(choice_.shifts);
    if (choice_.prefetches && !choice_.shifts)
      wanted = flag("prefetches", Intrinsic::WorthPrefetching, {traffic_->points, bytes});
    if (choice_.streams) {
      streams_ = flag("streams", Intrinsic::WorthStreaming,
                      {traffic_->points, bytes, traffic_->row_length});
      wanted = either(wanted, streams_);
    }
    return both(wanted, call(Intrinsic::WorthLines, bool_type(), size));
  }

  [[nodiscard]] Expr at(const Expr& element, const Expr& position) const {
    return element_at(element, loop_->counter, position);
  }

  [[nodiscard]] Expr prefetch_beyond(const Expr& element) const {
    if (!traffic_->level_step) {
      const bool is_read = uses(loop_->body).read.contains(element->symbol);
      return call(is_read ? Intrinsic::Prefetch : Intrinsic::PrefetchResult, int_type(), {element});
    }
    const Polynomial stride(traffic_->level_strides.at(element->symbol));
    return call(Intrinsic::PrefetchLevel, int_type(),
                {element, wide(stride * *traffic_->level_step)});
  }

  void add_lines(const Expr& start, const Expr& rest) {
    Type type = type_;
    if (type == int_type()) type = line_counter_type();
    const SymbolId counter =
        region_->add({.name = name("_line"), .type = type, .role = Role::Counter});
    const Expr line = region_->read(counter);
    const Expr lane = (Polynomial(region_->read(loop_->counter)) - Polynomial(line)).expr();
    Stmt part = one_line(line);
    Loop& inner = *part.as<Loop>();
    const auto line_copy = [&](const Assign& copy, Intrinsic function,
                               std::vector<Expr> arguments) {
      Loop loop{inner.counter, inner.first, inner.bound, inner.step, {{copy}}};
      loop.schedule.line_copy = call(function, int_type(), std::move(arguments));
      return clone(*region_, {{std::move(loop)}})[0];
    };
    for (const Expr& lead : traffic_->leads)
      if (choice_.prefetches && !(choice_.streams && lead == traffic_->last_store))
        for (std::int64_t offset = 0; offset < lanes_; offset += lanes_of(lead->type))
          inner.schedule.prefetch.push_back(prefetch_beyond(at(lead, offset_by(line, offset))));

    Block body;
    for (const auto& [element, distance] :
         choice_.shifts ? traffic_->trailing : std::vector<Trailing>()) {
      const Symbol& field = (*region_)[element->symbol];
      const std::string own = (*region_)[field.alias_of.value_or(element->symbol)].name;
      const SymbolId buffer = add_buffer(*region_, name_at(*region_, own, element->operands),
                                         field.type, {integer(2 * lanes_)});
      const Expr slot = region_->read(buffer, {lane});
      result_.push_back({Declare{buffer, std::nullopt}});
      body.push_back(line_copy({slot, element}, Intrinsic::ShiftLine,
                               {integer(distance), binary(Op::Equal, line, start)}));
      rewrite(inner.body, [&](const Expr& node) { return node == element ? slot : node; });
    }
    Block after;
    if (choice_.streams) {
      Expr& target = inner.body.back().as<Assign>()->target;
      const Symbol& field = (*region_)[target->symbol];
      const SymbolId buffer =
          add_buffer(*region_, field.name + "_line", field.type, {integer(lanes_)});
      const Expr slot = region_->read(buffer, {lane});
      body.push_back({Declare{buffer, std::nullopt}});
      after.push_back(
          line_copy({std::exchange(target, slot), slot}, Intrinsic::StoreLine, {streams_}));
    }
    body.push_back(clone(*region_, {part})[0]);
    std::ranges::move(after, std::back_inserter(body));
    result_.push_back({Loop{counter, start, rest, integer(lanes_), std::move(body)}});
  }

  Region* region_;
  Stmt row_;
  Loop* loop_;
  const RowTraffic* traffic_;
  LineChoice choice_;
  Type type_;
  std::int64_t lanes_ = 1;
  Expr streams_;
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
  const std::vector<Header> outer = loops(scope);
  constexpr std::int64_t few_lines = 32;
  const bool is_in_rows = !outer.empty() && (constant_value(outer.back().step) ||
                                             mentions(loop.first, outer.back().counter));
  const bool is_block = !outer.empty() && is_block_of(loop, outer.back());
  return !is_block && loop.schedule.simd && loop.schedule.lanes == 0 &&
         constant_value(loop.step) == 1 && !loop.body.empty() &&
         constant_difference(loop.bound, loop.first).value_or(few_lines + 1) > few_lines &&
         (loop.schedule.threads || is_in_rows) && has_signed_header(region, loop) &&
         !any(loop.first, is_element) && !any(loop.bound, is_element) &&
         statement_count(loop.body) <= most_statements;
}

// Clang works out an int subscript anew for each line, and a long one by steps. A counter that is
// also used as a number would have to be narrowed again.
void widen_counter(Region& region, Loop& loop) {
  const auto without_subscripts = [](const Expr& node) {
    return node->op == Op::Read && !node->operands.empty() ? integer(0, node->type) : node;
  };
  Block values = loop.body;
  rewrite(values, without_subscripts);
  if (region[loop.counter].type == wide_type() || uses(values).read.contains(loop.counter)) return;
  const SymbolId wider =
      region.add({.name = region[loop.counter].name, .type = wide_type(), .role = Role::Counter});
  substitute_counters(loop.body, {{std::exchange(loop.counter, wider), region.read(wider)}});
}

void run_on_row(Region& region, Model& model, Context& context, Block& block, std::size_t n,
                const Scope& scope, bool is_twin) {
  Loop& loop = *block[n].as<Loop>();
  RowTraffic traffic = row_traffic(model, loop, inside(scope, block[n]));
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
  const Type type = region[loop.counter].type;
  widen_counter(region, loop);
  traffic = row_traffic(model, loop, inside(scope, block[n]));
  if (loop.schedule.threads) {
    block[n] = in_strips(region, model, std::move(block[n]), scope);
    Block& strip = block[n].as<Loop>()->body;
    strip = LineBuilder(region, strip[0], traffic, choice, type).build();
  } else {
    replace(block, n, LineBuilder(region, block[n], traffic, choice, type).build());
  }
}

// A setting chooses between skewed tiles and their *twin*, the plain loops. So is the row that a
// loop over groups of rows leaves over.
bool has_twin(const Region& region, const If& branch, const Scope& scope) {
  const bool is_in_groups = scope && scope->loop && constant_value(scope->loop->step) > 1;
  return reads_setting(region, branch.condition) ||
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
      {"most_rows", 12, 1, 1000, "With more rows in use, a loop is only aligned", {32}},
      {"stream", 1, 0, 1, "Whether results may pass by the caches", {0}},
      {"most_shifts", 6, 0, 64, "The most neighbours that are shifted in registers", {0, 16}}},
     run_cache_lines,
     true});

}  // namespace
}  // namespace stencilcc::passes
