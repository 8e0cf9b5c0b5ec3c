#include "passes/rewrites/sliding_windows.h"

#include <algorithm>
#include <map>

#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/rewrites/dead_code.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/tiles.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// The body with those values for some of its definitions, followed by the stores.
Block reading_back(const Region& region, Block body, const Substitution& loads,
                   const Block& stores) {
  for (Stmt& stmt : body)
    if (auto* declare = stmt.as<Declare>(); declare && loads.contains(declare->symbol))
      declare->value = loads.at(declare->symbol);
  std::ranges::copy(stores, std::back_inserter(body));
  remove_unused(region, body);
  return body;
}

// Whole cache lines, and an odd number of them.
Expr padded(const Polynomial& length, const Type& type) {
  return call(Intrinsic::RingRowLength, wide_type(),
              {length.expr(wide_type()), integer(lanes_of(type))});
}

class LineBufferBuilder {
 public:
  LineBufferBuilder(Region& region, Stmt inner)
      : region_(&region), inner_(std::move(inner)), loop_(*inner_.as<Loop>()) {}

  void add(const Reuse& reuse) {
    std::vector<Sample> all = reuse.buffered;
    all.push_back(reuse.lead);
    const auto [left, right] = std::ranges::minmax(all, {}, &Sample::column);
    const Expr origin = buffer_origin(offset_by(loop_.first, left.column - reuse.lead.column));
    // Positions are relative to the lead's, so that it is stored at the counter itself.
    const Polynomial shift = Polynomial(-reuse.lead.column) - Polynomial(origin);
    const Expr length = (Polynomial(loop_.bound) + shift + right.column).expr(wide_type());
    std::map<std::int64_t, SymbolId> rows;
    const auto slot = [&](const Sample& sample) {
      const Polynomial position = Polynomial(region_->read(loop_.counter)) + shift + sample.column;
      return region_->read(rows.at(sample.row), {position.expr()});
    };
    const auto store = [&](const Sample& sample) {
      return Stmt{Assign{slot(sample), region_->read(sample.name)}, inner_.location};
    };

    std::vector<Sample> column(reuse.behind.rbegin(), reuse.behind.rend());
    column.push_back(reuse.lead);
    for (const Sample& sample : column) {
      const Symbol& value = (*region_)[sample.name];
      rows[sample.row] = add_buffer(*region_, value.name + "_row", value.type, {length});
      buffers_.push_back({Declare{rows[sample.row], std::nullopt}, inner_.location});
      (sample.row == reuse.lead.row ? stores_ : warm_up_).push_back(store(sample));
      if (rows.size() > 1)
        rotation_.push_back({Swap{rows[sample.row - 1], rows[sample.row]}, inner_.location});
    }
    for (const Sample& sample : reuse.buffered) {
      loads_[sample.name] = slot(sample);
      if (const std::int64_t gap = gap_to_middle(reuse, sample); gap != 0)
        edges_[gap].push_back(store(sample));
    }
  }

  // What goes before the rows.
  Block warm_up(SymbolId rows, const Expr& first_row) {
    Block fill = {part(loop_.first, loop_.bound, warm_up_)};
    substitute_counters(fill, {{rows, first_row}});
    buffers_.push_back(std::move(fill[0]));
    buffers_.back().comment = "Fill the buffers for the first row.";
    return buffers_;
  }

  Block row() {
    Block result;
    for (const auto& [gap, stores] : edges_) {
      result.push_back(
          gap > 0
              ? part(loop_.first, binary(Op::Min, loop_.bound, offset_by(loop_.first, gap)), stores)
              : part(binary(Op::Max, loop_.first, offset_by(loop_.bound, gap)), loop_.bound,
                     stores));
    }
    if (!result.empty()) result[0].comment = "The row before did not reach these edge columns.";
    result.push_back(inner_);
    result.back().as<Loop>()->body = reading_back(*region_, loop_.body, loads_, stores_);
    std::ranges::copy(rotation_, std::back_inserter(result));
    return result;
  }

 private:
  // How many columns of its row the sample alone reads: positive on the left, negative on the
  // right.
  static std::int64_t gap_to_middle(const Reuse& reuse, const Sample& sample) {
    std::int64_t gap = reuse.lead.column - sample.column;
    for (const Sample& other : reuse.buffered) {
      const std::int64_t distance = other.column - sample.column;
      if (other.row == sample.row && distance * gap > 0 && std::abs(distance) < std::abs(gap))
        gap = distance;
    }
    return gap;
  }

  Stmt part(const Expr& first, const Expr& bound, const Block& stores) {
    Loop loop{loop_.counter, first, bound, loop_.step,
              with_definitions(*region_, loop_.body, stores)};
    return clone(*region_, {{std::move(loop), inner_.location}})[0];
  }

  Region* region_;
  Stmt inner_;
  Loop loop_;
  Block buffers_;
  Block warm_up_;
  Block stores_;
  Block rotation_;
  std::map<std::int64_t, Block> edges_;
  Substitution loads_;
};

}  // namespace

Block with_line_buffers(Region& region, Model& model, Stmt rows, const ReusePlan& plan) {
  Loop& loop = *rows.as<Loop>();
  const Expr has_columns = is_entered(model, header(*only_inner_loop(loop)));
  LineBufferBuilder builder(region, loop.body[0]);
  for (const Reuse& reuse : plan.reuses) builder.add(reuse);
  Block body = builder.warm_up(loop.counter, loop.first);
  loop.body = builder.row();
  loop.promised = false;
  const Location location = rows.location;
  body.push_back(std::move(rows));
  return {{If{has_columns, std::move(body), {}}, location}};
}

Stmt& add_plane_buffers(Region& region, Model& model, Stmt& nest, const ReusePlan& plan,
                        const Scope& scope, const std::vector<Header>& team) {
  const Header planes = header(*nest.as<Loop>());
  const Header rows = header(*only_inner_loop(*nest.as<Loop>()));
  Header columns = header(*only_inner_loop(*only_inner_loop(*nest.as<Loop>())));
  for (Expr* end : {&columns.first, &columns.bound}) *end = without_rim(*end);
  const Location location = nest.location;
  nest = strip_mine(region, std::move(nest), "strip");
  Loop& strips = *nest.as<Loop>();
  Stmt walk = std::move(strips.body[0]);
  strips.body = {strip_mine(region, std::move(walk.as<Loop>()->body[0]), "tile")};
  Loop& tiles = *strips.body[0].as<Loop>();
  walk.as<Loop>()->body = std::move(tiles.body);
  walk.as<Loop>()->promised = false;
  Loop& inner = *only_inner_loop(*only_inner_loop(*walk.as<Loop>()));

  const Expr origin = buffer_origin(columns.first);
  const std::vector<Expr> point = {
      (Polynomial(region.read(rows.counter)) - Polynomial(region.read(tiles.counter))).expr(),
      (Polynomial(region.read(columns.counter)) - Polynomial(origin)).expr()};
  Block warm_up;
  Block stores;
  Substitution loads;
  tiles.body.clear();
  for (const Reuse& reuse : plan.reuses) {
    Expr ahead = region.read(reuse.lead.name);
    for (const Sample& sample : reuse.behind) {
      const Symbol& value = region[sample.name];
      const SymbolId plane = add_buffer(
          region, value.name + "_plane", value.type,
          {tiles.step, padded(Polynomial(columns.bound) - Polynomial(origin), value.type)});
      const Expr slot = region.read(plane, point);
      tiles.body.push_back({Declare{plane, std::nullopt}, location});
      warm_up.push_back({Assign{slot, region.read(sample.name)}, location});
      stores.push_back({Assign{slot, std::exchange(ahead, region.read(sample.name))}, location});
      loads[sample.name] = slot;
      for (const Sample& other : reuse.buffered)
        if (other.row == sample.row) loads[other.name] = slot;
    }
  }
  Block fill = walk.as<Loop>()->body;
  only_inner_loop(*fill[0].as<Loop>())->body = with_definitions(region, inner.body, warm_up);
  substitute_counters(fill, {{planes.counter, region.read(strips.counter)}});
  modify(fill, [](Stmt& stmt) { stmt.comment.clear(); });
  fill[0].comment = "Fill the buffers for the first plane.";
  tiles.body.push_back(clone(region, std::move(fill))[0]);
  inner.body = reading_back(region, std::move(inner.body), loads, stores);

  const std::int64_t in_use = planes_in_use(accesses(region, inner.body, nullptr), planes.counter);
  region[strips.step->symbol].definition = tile_size(model, planes, scope, team, 8, std::nullopt);
  std::vector<Header> wider = team;
  wider.push_back(header(strips));
  region[tiles.step->symbol].definition =
      tile_size(model, rows, scope, wider, 8,
                cache_holds(Polynomial(trip_count(columns)) * (in_use + std::ssize(stores))));
  tiles.body.push_back(std::move(walk));
  return tiles.body.back().as<Loop>()->body[0];
}

Block with_row_buffers(Region& region, Stmt loop, const ReusePlan& plan, const Range& limits) {
  Loop& own = *loop.as<Loop>();
  const Expr origin = buffer_origin(limits.first);
  const Polynomial place = Polynomial(region.read(own.counter)) - Polynomial(origin);
  Block result;
  std::map<std::int64_t, Block> stores_by_span;
  Substitution loads;
  const std::vector<std::string> names = names_in(region, plan);
  for (std::size_t n = 0; n < names.size(); ++n) {
    const Reuse& reuse = plan.reuses[n];
    const std::int64_t span = reuse.buffered.back().column - reuse.lead.column;
    const Expr lead = region.read(reuse.lead.name);
    const SymbolId row =
        add_buffer(region, names[n] + "_row", lead->type,
                   {(Polynomial(limits.last) - Polynomial(origin) + span + 1).expr(wide_type())});
    result.push_back({Declare{row, std::nullopt}, loop.location});
    stores_by_span[span].push_back({Assign{region.read(row, {place.expr()}), lead}, loop.location});
    for (const Sample& sample : reuse.buffered)
      loads[sample.name] = region.read(row, {(place + (sample.column - reuse.lead.column)).expr()});
  }
  for (const auto& [span, stores] : stores_by_span) {
    // Wide, as it goes past the loop's own bound.
    const SymbolId counter =
        region.add({.name = region[own.counter].name, .type = wide_type(), .role = Role::Counter});
    Block body = clone(region, with_definitions(region, own.body, stores));
    substitute_counters(body, {{own.counter, region.read(counter)}});
    result.push_back({Loop{counter, own.first, (Polynomial(own.bound) + span).expr(wide_type()),
                           own.step, std::move(body)},
                      loop.location});
  }
  own.body = reading_back(region, std::move(own.body), loads, {});
  result.push_back(std::move(loop));
  return result;
}

}  // namespace stencilcc::passes
