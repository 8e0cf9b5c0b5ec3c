#include "cli/viewing/dataflow.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "emitters/common/source_lines.h"
#include "ir/analysis/access.h"
#include "ir/analysis/work.h"
#include "ir/text/print.h"
#include "ir/text/syntax.h"
#include "ir/walk.h"

namespace stencilcc::cli {
namespace {

// A time loop, say: it moves neither a store nor a loop inside it.
bool only_repeats(const ir::Region& region, const ir::Loop& loop) {
  bool moves =
      std::abs(ir::constant_value(loop.step).value_or(0)) != 1 || loop.schedule != ir::Schedule();
  ir::visit(loop.body, [&](const ir::Stmt& stmt) {
    const auto* inner = stmt.as<ir::Loop>();
    const auto* store = stmt.as<ir::Assign>();
    moves = moves || (inner && ir::mentions(inner->first, loop.counter)) ||
            (store && region[store->target->symbol].is_field() &&
             ir::mentions(store->target, loop.counter));
  });
  return !moves && ir::has_loop(loop.body);
}

// The copies of a source loop, as for the edges of a row, count once, and so do unrolled bodies.
std::int64_t operations_of(const ir::Stmt& nest) {
  std::map<ir::Location, std::int64_t> loops;
  ir::visit(nest, [&](const ir::Stmt& stmt) {
    const bool is_innermost = stmt.as<ir::Loop>() ? !ir::has_loop(stmt.as<ir::Loop>()->body)
                                                  : &stmt == &nest && !ir::has_loop({&nest, 1});
    if (!is_innermost) return;
    std::int64_t count = 0;
    std::int64_t copies = 1;
    std::map<std::pair<ir::Location, ir::SymbolId>, std::int64_t> stores;
    ir::visit(stmt, [&](const ir::Stmt& part) {
      for (const ir::Expr* expr : ir::expressions(part)) count += ir::count_flops(*expr);
      if (const auto* store = part.as<ir::Assign>(); store && !store->target->operands.empty())
        copies = std::max(copies, ++stores[{part.location, store->target->symbol}]);
    });
    const std::int64_t step =
        stmt.as<ir::Loop>() ? std::abs(ir::constant_value(stmt.as<ir::Loop>()->step).value_or(1))
                            : 1;
    loops[stmt.location] = std::max(loops[stmt.location], count / std::min(copies, step));
  });
  std::int64_t total = 0;
  for (const auto& [location, count] : loops) total += count;
  return total;
}

std::string offsets_of(const std::vector<ir::Access>& all) {
  std::vector<std::string> axes;
  bool is_shifted = false;
  for (std::size_t axis = 0; axis < all[0].index.size(); ++axis) {
    std::set<std::int64_t> offsets;
    for (const ir::Access& access : all)
      if (axis < access.index.size())
        offsets.insert(ir::Polynomial(access.index[axis]).folded().constant_term());
    const std::int64_t least = *offsets.begin();
    const std::int64_t most = *offsets.rbegin();
    is_shifted = is_shifted || least != 0 || most != 0;
    axes.push_back(least == most ? std::to_string(least) : fmt::format("{}..{}", least, most));
  }
  return is_shifted ? fmt::format("{}", fmt::join(axes, ", ")) : "";
}

// The run-time header is asked where an element lies in its cache line, which does not read it.
ir::Block without_addresses(const ir::Stmt& nest) {
  ir::Block copy = {nest};
  ir::rewrite(copy, [](const ir::Expr& node) {
    const bool asks = node->op == ir::Op::Call && node->type.is_integer() &&
                      !ir::is_mathematical(node->intrinsic);
    return asks ? node.with({}) : node;
  });
  return copy;
}

class FlowFinder {
 public:
  explicit FlowFinder(const ir::Region& region) : region_(&region), flow_{region.kernel} {}

  Dataflow run() {
    add(region_->body);
    return std::move(flow_);
  }

 private:
  void add(const ir::Block& block) {
    for (const ir::Stmt& stmt : block) {
      const auto* loop = stmt.as<ir::Loop>();
      const bool is_nest =
          loop ? !only_repeats(*region_, *loop)
               : stmt.as<ir::Launch>() || stmt.as<ir::Computation>() || !ir::has_loop({&stmt, 1});
      if (is_nest) add_nest(stmt);
      if (!is_nest)
        for (const ir::Block* inner : ir::blocks(stmt)) add(*inner);
    }
  }

  [[nodiscard]] ir::SymbolId array_of(ir::SymbolId id) const {
    return region_->owner((*region_)[id].alias_of.value_or(id));
  }

  void add_nest(const ir::Stmt& stmt) {
    std::map<std::pair<ir::SymbolId, bool>, std::vector<ir::Access>> lists;
    for (ir::Access& access : ir::all_accesses(*region_, without_addresses(stmt), nullptr))
      if (!access.index.empty())
        lists[{array_of(access.symbol), access.write}].push_back(std::move(access));
    if (lists.empty()) return;
    const emitters::SourceLines lines(stmt);
    Dataflow::Nest nest{lines.title(),
                        loops_of(stmt),
                        {lines.all().begin(), lines.all().end()},
                        0,
                        operations_of(stmt)};
    const std::set<ir::SymbolId> own = ir::declared({&stmt, 1});
    std::size_t rank = 0;
    for (const auto& [key, list] : lists)
      if (!own.contains(key.first)) rank = std::max(rank, list[0].index.size());
    for (const auto& [key, list] : lists) {
      const auto& [id, stores] = key;
      nest.uses.push_back({number_of(id), stores, own.contains(id) ? "" : offsets_of(list)});
      const auto stored = lists.find({id, true});
      const bool is_fresh =
          !stores && stored != lists.end() && stored->second[0].order < list[0].order;
      if (!own.contains(id) && list[0].index.size() == rank && !is_fresh)
        nest.bytes += (*region_)[id].type.bits / 8;
    }
    flow_.nests.push_back(std::move(nest));
  }

  // The names of the deepest run of loops.
  [[nodiscard]] std::string loops_of(const ir::Stmt& stmt) const {
    std::string deepest;
    for (const ir::Block* block : ir::blocks(stmt))
      for (const ir::Stmt& inner : *block)
        if (std::string names = loops_of(inner);
            std::ranges::count(names, ' ') > std::ranges::count(deepest, ' '))
          deepest = std::move(names);
    return stmt.as<ir::Loop>() ? " " + (*region_)[stmt.as<ir::Loop>()->counter].name + deepest
                               : deepest;
  }

  [[nodiscard]] std::string extent_of(ir::SymbolId id) const {
    const ir::Symbol& field = (*region_)[id];
    const auto text = [&](const std::optional<ir::Expr>& expr) {
      return expr ? ir::print(*region_, *expr) : "?";
    };
    std::vector<std::string> boxes;
    for (const auto& [view, extent] : region_->extents) {
      if (region_->owner(view) != id) continue;
      for (const ir::Box& box : extent) {
        std::vector<std::string> ranges;
        ranges.reserve(box.ranges.size());
        for (const auto& range : box.ranges)
          ranges.push_back(range ? text(range->first) + " .. " + text(range->last) : "?");
        boxes.push_back(fmt::format("[{}]", fmt::join(ranges, ", ")));
      }
    }
    if (boxes.size() > 1) return fmt::format("{} and {} more", boxes[0], boxes.size() - 1);
    if (!boxes.empty()) return boxes[0];
    std::vector<std::string> lengths;
    lengths.reserve(field.axes.size());
    for (const ir::Axis& axis : field.axes) lengths.push_back(text(axis.extent));
    return fmt::format("size {}", fmt::join(lengths, " by "));
  }

  std::size_t number_of(ir::SymbolId id) {
    const auto [entry, is_new] = numbers_.try_emplace(id, flow_.arrays.size());
    if (!is_new) return entry->second;
    const ir::Symbol& field = (*region_)[id];
    std::string storage(ir::text::word(ir::text::storage_words, field.storage));
    if (field.storage == ir::Storage::Unplaced)
      storage = field.role == ir::Role::Local ? "temporary"
                : field.live_out              ? "the caller's"
                                              : "scratch";
    flow_.arrays.push_back(
        {field.name, field.type.spelling, extent_of(id), storage, field.is_temporary()});
    return entry->second;
  }

  const ir::Region* region_;
  Dataflow flow_;
  std::map<ir::SymbolId, std::size_t> numbers_;
};

}  // namespace

std::string Dataflow::Nest::work() const {
  return fmt::format("{} byte{} and {} operation{} a point", bytes, bytes == 1 ? "" : "s",
                     operations, operations == 1 ? "" : "s");
}

Dataflow dataflow_of(const ir::Region& region) { return FlowFinder(region).run(); }

}  // namespace stencilcc::cli
