// Writes out a short loop that takes its offsets from a constant table, so that the analyses see a
// stencil, and not subscripts that depend on data.
//
//   const int cx[] = {0, 1, -1};                     g[0, i] = f[0, i];
//   for (k = 0; k < 3; ++k)                    =>    g[1, i] = f[1, i - 1];
//     g[k, i] = f[k, i - cx[k]];                     g[2, i] = f[2, i + 1];
//
// The other loops over the same directions at that point are written out too, or they would be all
// that is left to vectorise. Legal as UnrollOffsets is.

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "ir/walk.h"
#include "passes/normalize/steps.h"
#include "passes/rewrites/fission.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

constexpr std::int64_t most_directions = 27;  // A point and its neighbours in three dimensions.
constexpr std::int64_t most_written_out = 600;

bool is_table_read(const Region& region, const Expr& node) {
  return node->op == Op::Read && !region[node->symbol].entries.empty();
}

Expr looked_up(const Region& region, const Expr& node) {
  if (!is_table_read(region, node)) return node;
  const Symbol& table = region[node->symbol];
  const auto count = std::ssize(table.entries);
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < table.axes.size(); ++axis) {
    const std::optional<Expr>& extent = table.axes[axis].extent;
    const std::int64_t length = extent ? constant_value(*extent).value_or(0) : count;
    const std::int64_t index = constant_value(node->operands[axis]).value_or(-1);
    if (index < 0 || index >= length || length > count) return node;
    offset = offset * length + index;
    if (offset >= count) return node;
  }
  return cast(integer(table.entries[static_cast<std::size_t>(offset)]), node->type);
}

// Where the entries that a loop's counter picks get to.
struct EntryUses {
  bool in_subscript = false;
  bool in_divisor = false;  // Or in a shift. A compiler would warn of a 0 that a condition guards.
};

EntryUses entry_uses(const Region& region, const Loop& loop) {
  std::set<SymbolId> holders;
  const auto has_entry = [&](const Expr& value) {
    const Expr& number = is_conversion(value) ? value->operands[0] : value;
    return number->type.is_integer() && any(number, [&](const Expr& node) {
             return is_table_read(region, node)
                        ? mentions(node, loop.counter)
                        : node->op == Op::Read && holders.contains(node->symbol);
           });
  };
  const auto note_store = [&](SymbolId id, const Expr& value) {
    if (!region[id].is_field() && value->type.is_integer() && has_entry(value)) holders.insert(id);
  };
  EntryUses found;
  const auto note_use = [&](const Expr& node) {
    if (node->op == Op::Read && !is_table_read(region, node))
      found.in_subscript |= std::ranges::any_of(node->operands, has_entry);
    if (is_partial(node)) found.in_divisor |= has_entry(node->operands[1]);
  };
  visit(loop.body, [&](const Stmt& stmt) {
    for (const Expr* expr : expressions(stmt)) visit(*expr, note_use);
    if (const auto* assign = stmt.as<Assign>()) note_store(assign->target->symbol, assign->value);
    if (const auto* declare = stmt.as<Declare>(); declare && declare->value)
      note_store(declare->symbol, *declare->value);
  });
  return found;
}

std::optional<std::int64_t> directions_of(const Region& region, const Stmt& stmt) {
  const auto* loop = stmt.as<Loop>();
  const auto trips = loop && loop->hints.empty() ? constant_trips(*loop) : std::nullopt;
  if (!trips || *trips > most_directions ||
      *trips * statement_count(loop->body) > most_written_out ||
      entry_uses(region, *loop).in_divisor)
    return std::nullopt;
  return trips;
}

class TableUnroller {
 public:
  TableUnroller(Region& region, Context& context) : region_(&region), context_(&context) {}

  void run(Block& block, std::set<std::int64_t> lengths) {
    visit_point(block, [&](const Stmt& stmt) {
      if (const auto trips = directions_of(*region_, stmt);
          trips && entry_uses(*region_, *stmt.as<Loop>()).in_subscript)
        lengths.insert(*trips);
    });
    for (std::size_t n = block.size(); n-- > 0;) {
      const auto* loop = block[n].as<Loop>();
      for (Block* body : blocks(block[n]))
        run(*body, block[n].as<If>() ? lengths : std::set<std::int64_t>());
      const auto trips = directions_of(*region_, block[n]);
      if (!trips || !lengths.contains(*trips) ||
          (has_loop(loop->body) && !entry_uses(*region_, *loop).in_subscript))
        continue;
      context_->applied(block[n].location,
                        fmt::format("the {} loop is written out, with the entries of its tables",
                                    (*region_)[loop->counter].name));
      Block copies = unrolled(*region_, block[n]);
      stored_.merge(assigned(copies));
      rewrite(copies, [&](const Expr& node) { return looked_up(*region_, node); });
      replace(block, n, std::move(copies));
    }
  }

  [[nodiscard]] const std::set<SymbolId>& stored() const { return stored_; }

 private:
  // The statements of the block and of its branches.
  static void visit_point(const Block& block, const std::function<void(const Stmt&)>& action) {
    for (const Stmt& stmt : block) {
      action(stmt);
      if (stmt.as<If>())
        for (const Block* body : blocks(stmt)) visit_point(*body, action);
    }
  }

  Region* region_;
  Context* context_;
  std::set<SymbolId> stored_;  // By the loops that are written out.
};

}  // namespace

void look_up_offsets(Region& region, Context& context) {
  if (std::ranges::all_of(region.symbols, [](const Symbol& each) { return each.entries.empty(); }))
    return;
  TableUnroller unroller(region, context);
  unroller.run(region.body, {});
  for (const SymbolId id : unroller.stored()) split_array(region, id);
  for (Symbol& symbol : region.symbols) symbol.entries.clear();  // A pass may reshape a table.
}

}  // namespace stencilcc::passes
