// Runs a vector loop over a large domain one cache line at a time, to prefetch and to stream.
//
//   for (i ...)  simd                    for (i_line ...; i_line += 8) {
//     out[j, i] = f(in[j + 1, i]);  =>     prefetch what lies ahead of in[j + 1, i_line]
//                                          for (i in line)  simd  out_line[i - i_line] = f(...);
//                                          copy out_line to out[j, i_line], past the caches
//                                        }
//                                        for (i in the rest of the row)  simd  ...
//
// Legal as the loop is parallel. Only its last store is streamed, as nothing in the iteration can
// read that. On a domain that fits the caches, the rest is the whole row.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ir/analysis/cost.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/pass.h"
#include "passes/shared/loops.h"
#include "passes/shared/tiles.h"
#include "passes/shared/windows.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

constexpr std::int64_t line_bits = 512;
constexpr std::int64_t most_statements = 80;

struct Traffic {
  std::vector<Expr> leads;  // For each field, the access that reaches new memory first.
  bool prefetches = false;
  bool may_stream = false;
};

// Whether the access walks through the whole field in the order of its memory.
bool is_stream(const Region& region, const Access& access, const std::vector<Header>& nest) {
  const Symbol& field = region[access.symbol];
  const std::size_t rank = access.index.size();
  const auto follows = [&](std::size_t from_end) {
    if (from_end > nest.size()) return false;
    const Header& loop = nest[nest.size() - from_end];
    return constant_value(loop.step) == 1 &&
           Polynomial(access.index[rank - from_end]).coefficient(loop.counter) == 1;
  };
  return rank > 0 && field.path.empty() &&
         region.extents.contains(field.alias_of.value_or(access.symbol)) &&
         (field.type.bits == 32 || field.type.bits == 64) && field.type.kind != Kind::Complex &&
         constant_value(*field.axes.back().stride) == 1 &&
         is_contiguous(access, nest.back().counter) && follows(1) && (rank == 1 || follows(2));
}

bool is_element(const Expr& node) { return node->op == Op::Read && !node->operands.empty(); }

std::vector<std::int64_t> offsets(const Expr& element) {
  std::vector<std::int64_t> result;
  for (const Expr& index : element->operands)
    result.push_back(Polynomial(index).folded().constant_term());
  return result;
}

Traffic traffic_of(Model& model, const Loop& loop, const Scope& body, const Context& context) {
  const Region& region = model.region();
  const std::vector<Header> nest = loops(body);
  std::vector<Access> streams = accesses(region, loop.body, body);
  std::erase_if(streams, [&](const Access& access) {
    return access.scope != body || !is_stream(region, access, nest) ||
           !std::ranges::all_of(access.index,
                                [&](const Expr& e) { return model.is_positional(e); });
  });
  std::size_t rank = 0;
  for (const Access& access : streams) rank = std::max(rank, access.index.size());
  std::map<SymbolId, Expr> leads;
  for (const Access& access : streams) {
    if (access.index.size() < rank) continue;
    const Expr element = region.read(access.symbol, access.index);
    Expr& lead = leads.try_emplace(access.symbol, element).first->second;
    if (offsets(lead) < offsets(element)) lead = element;
  }
  Traffic traffic;
  for (const auto& [field, lead] : leads) traffic.leads.push_back(lead);
  // The processor's own prefetcher keeps up with a loop that does little else.
  traffic.prefetches =
      rank > 1 && cost(loop.body) >= context.option("least_operations") * std::ssize(traffic.leads);
  // A row of a 3-D field is too short to stream, and a field that is read again should stay near.
  const auto* last = loop.body.back().as<Assign>();
  traffic.may_stream = context.option("stream") != 0 && last && rank <= 2 &&
                       std::ranges::count(traffic.leads, last->target) > 0 &&
                       region[last->target->symbol].role == Role::External &&
                       !uses(region.body).read.contains(last->target->symbol);
  if (traffic.may_stream && traffic.leads.size() == 1) traffic.prefetches = false;
  return traffic;
}

class Builder {
 public:
  Builder(Region& region, Stmt row, const Traffic& traffic)
      : region_(&region),
        row_(std::move(row)),
        loop_(row_.as<Loop>()),
        traffic_(&traffic),
        type_(region[loop_->counter].type),
        name_(region[loop_->counter].name) {
    for (const Expr& lead : traffic.leads) lanes_ = std::max(lanes_, line_bits / lead->type.bits);
    if (traffic.may_stream) lanes_ = line_bits / stored()->type.bits;
  }

  // `points` are those of the nest, and `length` those of a row.
  Block build(const Expr& points, const Expr& length) {
    std::int64_t bytes = 0;
    for (const auto& [id, boxes] : region_->extents)
      if (const Symbol& field = (*region_)[id];
          !field.is_temporary() && field.axes.size() == traffic_->leads[0]->operands.size())
        bytes += field.type.bits / 8;
    bytes = std::max<std::int64_t>(bytes, traffic_->leads[0]->type.bits / 8);
    Expr by_lines = boolean(false);
    if (traffic_->prefetches)
      by_lines = flag("prefetches", "stencil_worth_prefetching", {points, integer(bytes)});
    Expr start = loop_->first;
    if (traffic_->may_stream) {
      streams_ = flag("streams", "stencil_worth_streaming", {points, integer(bytes), length});
      by_lines = either(by_lines, *streams_);
      const Expr ahead = call("stencil_to_line", int_type(), {at(stored(), loop_->first)});
      const Expr aligned = binary(Op::Add, convert(loop_->first, wide_type()), ahead);
      start = declare("_aligned", select(*streams_, binary(Op::Min, aligned, loop_->bound), start));
    }
    const Expr left = (Polynomial(loop_->bound) - Polynomial(start)).expr(wide_type());
    const Expr end =
        binary(Op::Subtract, loop_->bound, binary(Op::Remainder, left, integer(lanes_)));
    const Expr rest = declare("_rest", select(by_lines, end, start));
    result_[0].comment = std::exchange(row_.comment, {});
    result_.push_back(lines(start, rest));
    if (!streams_) {
      loop_->first = rest;
      result_.push_back(std::move(row_));
      return result_;
    }
    const SymbolId side = region_->add({.name = "side", .role = Role::Counter});
    const Expr is_end = convert(region_->read(side), bool_type());
    loop_->first = select(is_end, rest, loop_->first);
    loop_->bound = select(is_end, loop_->bound, start);
    result_.push_back({Loop{side, integer(0), integer(2), integer(1), {std::move(row_)}},
                       {},
                       "What lies before and after the whole lines."});
    return result_;
  }

 private:
  [[nodiscard]] const Expr& stored() const { return loop_->body.back().as<Assign>()->target; }

  Expr flag(const std::string& name, const std::string& function, std::vector<Expr> arguments) {
    const Expr value = call(function, wide_type(), std::move(arguments));
    return convert(wide(add_setting(*region_, name, value)), bool_type());
  }

  Expr declare(const std::string& role, const Expr& value) {
    const SymbolId id = region_->add({.name = name_ + role, .type = type_});
    result_.push_back({Declare{id, convert(value, type_)}, row_.location});
    return region_->read(id);
  }

  [[nodiscard]] Expr at(const Expr& element, const Expr& position) const {
    Block holder = {{Assert{element}}};
    substitute_counters(holder, {{loop_->counter, position}});
    return holder[0].as<Assert>()->condition;
  }

  Stmt lines(const Expr& start, const Expr& rest) {
    const SymbolId counter =
        region_->add({.name = name_ + "_line", .type = type_, .role = Role::Counter});
    const Expr line = region_->read(counter);
    Stmt part = row_;
    Loop& inner = *part.as<Loop>();
    inner.first = line;
    inner.bound = offset_by(line, lanes_);
    for (const Expr& lead : traffic_->leads)
      if (traffic_->prefetches && !(streams_ && lead == stored()))
        for (std::int64_t lane = 0; lane < lanes_; lane += line_bits / lead->type.bits)
          inner.schedule.prefetch.push_back(at(lead, offset_by(line, lane)));
    Block body;
    if (streams_) {
      const Symbol& field = (*region_)[stored()->symbol];
      const SymbolId buffer =
          add_buffer(*region_, field.name + "_line", field.type, {integer(lanes_)});
      const Expr slot = region_->read(
          buffer, {(Polynomial(region_->read(inner.counter)) - Polynomial(line)).expr()});
      Loop copy{inner.counter, inner.first, inner.bound, inner.step, {{Assign{stored(), slot}}}};
      copy.schedule.streams = streams_;
      inner.body.back().as<Assign>()->target = slot;
      body = {{Declare{buffer, std::nullopt}},
              clone(*region_, {part})[0],
              clone(*region_, {{std::move(copy)}})[0]};
    } else {
      body = clone(*region_, {part});
    }
    return {Loop{counter, start, rest, integer(lanes_), std::move(body)}};
  }

  Region* region_;
  Stmt row_;
  Loop* loop_;
  const Traffic* traffic_;
  Type type_;
  std::string name_;
  std::int64_t lanes_ = 1;
  std::optional<Expr> streams_;
  Block result_;
};

// The elements in the largest part of a field that the region touches, and those of one row.
std::optional<std::pair<Expr, Expr>> size_of(const Region& region, SymbolId field) {
  const auto varying = [](const Box& box) {
    return std::ranges::count_if(box.ranges, [](const std::optional<Range>& range) {
      return range && !constant_difference(range->last, range->first);
    });
  };
  const std::vector<Box>& boxes = region.extents.at(region[field].alias_of.value_or(field));
  if (boxes.empty()) return std::nullopt;
  std::optional<Expr> points;
  Expr length;
  for (const auto& range : std::ranges::max_element(boxes, {}, varying)->ranges) {
    if (!range) return std::nullopt;
    // Without its halo, a nest has the same size as its neighbours.
    const Polynomial count = Polynomial(range->last) - Polynomial(range->first) + 1;
    length = (count.as_constant() ? count : count - count.constant_term()).expr(wide_type());
    points = points ? binary(Op::Multiply, *points, length) : length;
  }
  return std::pair(points.value(), length);
}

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

void run(Region& region, Context& context) {
  Model model(region);
  innermost_first(region.body, nullptr, [&](Block& block, const Scope& scope) {
    const std::vector<Header> outer = loops(scope);
    for (std::size_t n = block.size(); n-- > 0;) {
      const auto* loop = block[n].as<Loop>();
      if (!loop || !loop->schedule.simd || loop->body.empty() ||
          (outer.empty() && !loop->schedule.threads) || !has_signed_header(region, *loop) ||
          any(runs_at_all(header(*loop)), is_element) ||
          statement_count(loop->body) > most_statements)
        continue;
      const Scope body = inside(scope, block[n]);
      Traffic traffic = traffic_of(model, *loop, body, context);
      traffic.may_stream = traffic.may_stream && model.is_stable(trip_count(header(*loop)));
      if (!traffic.prefetches && !traffic.may_stream) continue;
      const auto size = size_of(region, traffic.leads.at(0)->symbol);
      if (!size) continue;

      std::vector<std::string> notes;
      if (traffic.prefetches) notes.emplace_back("prefetches");
      if (traffic.may_stream)
        notes.push_back("streams " + region[loop->body.back().as<Assign>()->target->symbol].name);
      const std::string note = fmt::format("{} on large domains", fmt::join(notes, " and "));
      context.applied(block[n].location,
                      fmt::format("the {} loop {}", region[loop->counter].name, note));
      Block* place = &block;
      std::size_t position = n;
      if (loop->schedule.threads) {
        block[n] = in_strips(region, model, std::move(block[n]), scope);
        place = &block[n].as<Loop>()->body;
        position = 0;
      }
      add_note(*(*place)[position].as<Loop>(), note);
      replace(*place, position,
              Builder(region, (*place)[position], traffic).build(size->first, size->second));
    }
  });
}

const bool registered = add_pass(
    {"CacheLines",
     "Prefetches in vector loops, and streams their results, on domains larger than the caches",
     Stage::Oir,
     {{"least_operations",
       6,
       0,
       1000000,
       "Operations for each field that make prefetching pay",
       {0}},
      {"stream", 1, 0, 1, "Whether results may pass by the caches", {0}}},
     run,
     true});

}  // namespace
}  // namespace stencilcc::passes
