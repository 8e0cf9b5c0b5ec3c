// Runs a vector loop one cache line at a time, to prefetch, to stream and to shift in registers.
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
// read that. If an iteration may run twice, the ends are whole vectors that overlap the lines. On
// short rows, and where the data is in the cache anyway, the end is the whole row.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ir/analysis/cost.h"
#include "ir/walk.h"
#include "passes/pass.h"
#include "passes/shared/loops.h"
#include "passes/shared/row_traffic.h"
#include "passes/shared/tiles.h"
#include "passes/shared/windows.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

constexpr std::int64_t most_statements = 80;

struct Choice {
  bool prefetches = false;
  bool streams = false;
  bool shifts = false;
};

Choice choose(const Region& region, const Loop& loop, const RowTraffic& traffic, bool in_tiles,
              const Context& context) {
  // With more, their addresses are worked out again for each line.
  if (traffic.rows > context.option("most_rows")) return {};
  const std::size_t rank = traffic.leads.empty() ? 0 : traffic.leads[0]->operands.size();
  const auto& store = traffic.last_store;
  Choice choice;
  // A row of a 3-D field is too short to stream, and a field that is read again should stay near.
  choice.streams = context.option("stream") != 0 && store && rank <= 2 && !traffic.level_step &&
                   std::ranges::count(traffic.leads, *store) > 0 &&
                   region[(*store)->symbol].role == Role::External &&
                   !uses(region.body).read.contains((*store)->symbol);
  // The processor's own prefetcher keeps up with a loop that does little else.
  const std::int64_t fields = std::ssize(traffic.leads);
  const auto start = Polynomial(loop.first).as_symbol();
  const bool is_part_of_row = start && region[*start].role == Role::Counter;
  choice.prefetches = rank > 1 && !in_tiles && (traffic.level_step || !is_part_of_row) &&
                      fields > (choice.streams ? 1 : 0) &&
                      cost(loop.body) >= context.option("least_operations") * fields;
  // Ends that are not whole vectors cost more than shifts gain, unless the rows are long.
  choice.shifts = store && !traffic.trailing.empty() &&
                  std::ssize(traffic.trailing) <= context.option("most_shifts") &&
                  (traffic.repeatable || (*store)->operands.size() <= 2) &&
                  std::ranges::all_of(traffic.trailing, [&](const Trailing& read) {
                    return read.element->type.bits == (*store)->type.bits;
                  });
  // Line buffers leave few loads to gain from, and our own arrays are placed so that none stalls.
  const auto is_ours = [&](const Expr& element) {
    return region[element->symbol].role == Role::Local && !region[element->symbol].alias_of;
  };
  if (choice.shifts &&
      (is_ours(*store) || std::ranges::any_of(traffic.trailing, is_ours, &Trailing::element)))
    choice.shifts = false;
  return choice;
}

class Builder {
 public:
  Builder(Region& region, Stmt row, const RowTraffic& traffic, const Choice& choice)
      : region_(&region),
        row_(std::move(row)),
        loop_(row_.as<Loop>()),
        traffic_(&traffic),
        choice_(choice),
        type_(region[loop_->counter].type) {
    for (const Expr& lead : traffic.leads) lanes_ = std::max(lanes_, line_bits / lead->type.bits);
    if (aligns()) lanes_ = line_bits / (*traffic.last_store)->type.bits;
  }

  Block build() {
    const Expr first = named("_first", loop_->first);
    const Expr bound = named("_end", loop_->bound);
    const Expr by_lines = declare("by_lines", bool_type(), is_worth_it(first, bound));
    Expr start = first;
    if (aligns()) {
      const Expr ahead = call("stencil_to_line", int_type(), {at(*traffic_->last_store, first)});
      start = declare(
          name("_aligned"), type_,
          select(by_lines, constant_value(first) == 0 ? ahead : binary(Op::Add, first, ahead),
                 first));
    }
    const Expr left =
        binary(Op::Remainder, wide(Polynomial(bound) - Polynomial(start)), integer(lanes_));
    const Expr rest =
        declare(name("_rest"), type_, select(by_lines, binary(Op::Subtract, bound, left), first));
    result_[0].comment = std::exchange(row_.comment, {});
    add_lines(start, rest);

    const Expr head_end =
        traffic_->repeatable ? select(by_lines, offset_by(first, lanes_), first) : start;
    loop_->first = traffic_->repeatable ? select(by_lines, offset_by(bound, -lanes_), first) : rest;
    loop_->bound = bound;
    if (aligns()) {
      const SymbolId side = region_->add({.name = "side", .role = Role::Counter});
      const Expr is_tail = convert(region_->read(side), bool_type());
      const Expr tail = loop_->first == rest ? rest : declare(name("_tail"), type_, loop_->first);
      const Expr head = head_end == start ? start : declare(name("_head"), type_, head_end);
      loop_->first = select(is_tail, tail, first);
      loop_->bound = select(is_tail, bound, head);
      row_ = {Loop{side, integer(0), integer(2), integer(1), {row_}}};
    }
    row_.comment = aligns() ? "The row's head, before the whole lines, and then its tail."
                            : "What the whole lines leave of the row.";
    result_.push_back(std::move(row_));
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool aligns() const { return choice_.streams || choice_.shifts; }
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

  Expr flag(const std::string& name, const std::string& function, std::vector<Expr> arguments) {
    return convert(
        wide(add_setting(*region_, name, call(function, wide_type(), std::move(arguments)))),
        bool_type());
  }

  Expr is_worth_it(const Expr& first, const Expr& bound) {
    const Expr bytes = integer(traffic_->point_bytes);
    Expr wanted = boolean(choice_.shifts);
    if (choice_.prefetches && !choice_.shifts)
      wanted = flag("prefetches", "stencil_worth_prefetching", {traffic_->points, bytes});
    if (choice_.streams) {
      streams_ = flag("streams", "stencil_worth_streaming",
                      {traffic_->points, bytes, traffic_->row_length});
      wanted = either(wanted, streams_);
    }
    return both(wanted, call("stencil_worth_lines", bool_type(),
                             {wide(Polynomial(bound) - Polynomial(first)), integer(lanes_)}));
  }

  [[nodiscard]] Expr at(const Expr& element, const Expr& position) const {
    return element_at(element, loop_->counter, position);
  }

  [[nodiscard]] Expr prefetch_beyond(const Expr& element) const {
    if (!traffic_->level_step) return call("stencil_prefetch", int_type(), {element});
    const Polynomial stride(traffic_->level_strides.at(element->symbol));
    return call("stencil_prefetch_level", int_type(),
                {element, wide(stride * *traffic_->level_step)});
  }

  void add_lines(const Expr& start, const Expr& rest) {
    const SymbolId counter =
        region_->add({.name = name("_line"), .type = type_, .role = Role::Counter});
    const Expr line = region_->read(counter);
    const Expr lane = (Polynomial(region_->read(loop_->counter)) - Polynomial(line)).expr();
    Stmt part = row_;
    Loop& inner = *part.as<Loop>();
    inner.first = line;
    inner.bound = offset_by(line, lanes_);
    const auto line_copy = [&](const Assign& copy, const std::string& function,
                               std::vector<Expr> arguments) {
      Loop loop{inner.counter, inner.first, inner.bound, inner.step, {{copy}}};
      loop.schedule.line_copy = call(function, int_type(), std::move(arguments));
      return clone(*region_, {{std::move(loop)}})[0];
    };
    for (const Expr& lead : traffic_->leads)
      if (choice_.prefetches && !(choice_.streams && lead == traffic_->last_store))
        for (std::int64_t offset = 0; offset < lanes_; offset += line_bits / lead->type.bits)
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
      body.push_back(line_copy({slot, element}, "stencil_shift_line",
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
          line_copy({std::exchange(target, slot), slot}, "stencil_store_line", {streams_}));
    }
    body.push_back(clone(*region_, {part})[0]);
    std::ranges::move(after, std::back_inserter(body));
    result_.push_back({Loop{counter, start, rest, integer(lanes_), std::move(body)}});
  }

  Region* region_;
  Stmt row_;
  Loop* loop_;
  const RowTraffic* traffic_;
  Choice choice_;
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

  // What is done once for a strip or a tile is not worth the longer code.
  const std::vector<Header> outer = loops(scope);
  const bool is_in_rows = !outer.empty() && (constant_value(outer.back().step) ||
                                             mentions(loop.first, outer.back().counter));
  return loop.schedule.simd && constant_value(loop.step) == 1 && !loop.body.empty() &&
         (loop.schedule.threads || is_in_rows) && has_signed_header(region, loop) &&
         !any(loop.first, is_element) && !any(loop.bound, is_element) &&
         statement_count(loop.body) <= most_statements;
}

void run_on_row(Region& region, Model& model, Context& context, Block& block, std::size_t n,
                const Scope& scope, bool in_tiles) {
  Loop& loop = *block[n].as<Loop>();
  const RowTraffic traffic = row_traffic(model, loop, inside(scope, block[n]));
  const Choice choice = choose(region, loop, traffic, in_tiles, context);
  std::vector<std::string> notes;
  if (choice.prefetches) notes.emplace_back("prefetching");
  if (choice.streams) notes.emplace_back("streaming stores on large domains");
  if (choice.shifts) notes.emplace_back("neighbours shifted in registers");
  if (notes.empty()) return;
  for (const std::string& note : notes) add_note(loop, note);
  context.applied(block[n].location,
                  fmt::format("the {} loop runs by cache lines: {}", region[loop.counter].name,
                              fmt::join(notes, ", ")));
  if (loop.schedule.threads) {
    block[n] = in_strips(region, model, std::move(block[n]), scope);
    Block& strip = block[n].as<Loop>()->body;
    strip = Builder(region, strip[0], traffic, choice).build();
  } else {
    replace(block, n, Builder(region, block[n], traffic, choice).build());
  }
}

// Skewed tiles find most of their rows in the cache. The plain loops beside them, which a setting
// chooses for small domains, find them all there, and stay as they are.
void run_on(Region& region, Model& model, Context& context, Block& block, const Scope& scope,
            bool in_tiles) {
  for (std::size_t n = block.size(); n-- > 0;) {
    Stmt& stmt = block[n];
    if (auto* branch = stmt.as<If>(); branch && reads_setting(region, branch->condition)) {
      run_on(region, model, context, branch->then_body, inside(scope, stmt), true);
    } else if (stmt.as<Loop>() && suits_lines(region, *stmt.as<Loop>(), scope)) {
      run_on_row(region, model, context, block, n, scope, in_tiles);
    } else {
      const auto inner = blocks(stmt);
      for (std::size_t side = 0; side < inner.size(); ++side)
        run_on(region, model, context, *inner[side], inside(scope, stmt, side), in_tiles);
    }
  }
}

void run(Region& region, Context& context) {
  Model model(region);
  run_on(region, model, context, region.body, nullptr, false);
}

const bool registered = add_pass(
    {"CacheLines",
     "Runs vector loops a cache line at a time, to prefetch, to stream and to shift in registers",
     Stage::Oir,
     {{"least_operations",
       6,
       0,
       1000000,
       "Operations for each field that make prefetching pay",
       {0, 1000}},
      {"most_rows", 12, 1, 1000, "The most rows that a loop may use at once", {32}},
      {"stream", 1, 0, 1, "Whether results may pass by the caches", {0}},
      {"most_shifts", 6, 0, 64, "The most neighbours that are shifted in registers", {0, 16}}},
     run,
     true});

}  // namespace
}  // namespace stencilcc::passes
