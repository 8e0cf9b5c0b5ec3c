// Gives each iteration its own copy of a scalar that it sets before it reads it.
//
//   double flux;                          for (i ...) {
//   for (i ...) {                           const double flux = a[i + 1] - a[i];
//     flux = a[i + 1] - a[i];      =>       out[i] = flux * flux;
//     out[i] = flux * flux;               }
//   }
//
// Legal when nothing reads the value after the block. If something does, and every iteration of a
// rectangular nest sets it, the last iteration alone also stores to the shared scalar. A global
// must then be apart from all else, which the caller sees to once the extents are known.

#include <fmt/format.h>

#include <algorithm>

#include "ir/analysis/liveness.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/normalize/steps.h"
#include "passes/rewrites/dead_code.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

class Privatizer {
 public:
  Privatizer(Region& region, Context& context)
      : region_(&region), context_(&context), model_(region) {}

  void run(Block& block, const std::set<SymbolId>& live_after) {
    std::set<SymbolId> live = live_after;
    for (std::size_t n = block.size(); n-- > 0;) {
      Stmt& stmt = block[n];
      if (auto* loop = stmt.as<Loop>())
        for (const SymbolId id : assigned(loop->body))
          if ((is_candidate(id) || is_global(id)) && live.contains(id)) store_last_value(stmt, id);
      const std::set<SymbolId> before = live_before({&stmt, 1}, live);
      for (Block* inner : blocks(stmt)) run(*inner, stmt.as<If>() ? live : before);
      live = before;
    }

    const ScalarFlow flow = scalar_flow(block);
    std::set<SymbolId> declared;
    visit(block, [&](const Stmt& stmt) {
      if (const auto* declare = stmt.as<Declare>()) declared.insert(declare->symbol);
    });
    for (const SymbolId id : assigned(block))
      if (is_candidate(id) && !declared.contains(id) && !flow.exposed.contains(id) &&
          !live_after.contains(id))
        make_private(block, id);
    join_declarations(*region_, block);
  }

  std::set<SymbolId> globals;

 private:
  bool is_global(SymbolId id) const {
    const Symbol& symbol = (*region_)[id];
    return !symbol.is_field() && symbol.sharing == Sharing::Object && !symbol.may_change &&
           region_->platform == Platform::Host && !region_->distribution;
  }

  bool is_candidate(SymbolId id) const {
    const Symbol& symbol = (*region_)[id];
    return !symbol.is_field() && (symbol.sharing == Sharing::None || !symbol.live_out);
  }

  SymbolId make_private(Block& block, SymbolId id) {
    const SymbolId copy = region_->add({.name = (*region_)[id].name, .type = (*region_)[id].type});
    rename(block, {{id, copy}});
    block.insert(block.begin(), {Declare{copy, std::nullopt}, block[0].location});
    return copy;
  }

  void store_last_value(Stmt& nest, SymbolId id) {
    Expr is_last = boolean(true);
    Loop* loop = nest.as<Loop>();
    while (true) {
      if (std::abs(constant_value(loop->step).value_or(0)) != 1 ||
          !model_.is_stable(runs_at_all(header(*loop))))
        return;
      is_last =
          both(is_last, binary(Op::Equal, region_->read(loop->counter), last_value(header(*loop))));
      const auto has_it = [&](const Stmt& stmt) { return touches(stmt, id); };
      auto* inner = std::ranges::find_if(loop->body, has_it)->as<Loop>();
      if (!inner || std::ranges::count_if(loop->body, has_it) > 1) break;
      loop = inner;
    }
    const ScalarFlow flow = scalar_flow(loop->body);
    if (flow.exposed.contains(id) || !flow.defined.contains(id)) return;
    if (!is_candidate(id)) globals.insert(id);
    const Location where = loop->body.back().location;
    const SymbolId copy = make_private(loop->body, id);
    const Block store = {{Assign{region_->read(id), region_->read(copy)}, where}};
    loop->body.push_back({If{is_last, store, {}}, where});
    context_->applied(nest.location,
                      fmt::format("{} is private to each iteration; the last one stores it",
                                  (*region_)[id].name));
  }

  Region* region_;
  Context* context_;
  Model model_;
};

}  // namespace

std::set<SymbolId> privatize_scalars(Region& region, Context& context) {
  std::set<SymbolId> live;
  for (const SymbolId id : region.ids())
    if (region[id].role == Role::External && region[id].live_out) live.insert(id);
  Privatizer privatizer(region, context);
  privatizer.run(region.body, live);
  return privatizer.globals;
}

}  // namespace stencilcc::passes
