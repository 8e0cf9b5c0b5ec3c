// Loads an element once where a store stands between two reads of it, as it does in fused loops.
//
//   f[i] = h[i] * u[i];          const double h_here = h[i];
//   g[i] = h[i] * v[i];    =>    f[i] = h_here * u[i];
//                                g[i] = h_here * v[i];
//
// A compiler cannot, since for all it knows the store changes `h`. Legal when the first read is
// always made, and the entry checks already keep the two apart. In the same way, an element
// that several statements update is held in a scalar, and stored once. If the body has few stores,
// and no later statement reads them, they all wait until its end instead.

#include <fmt/format.h>

#include <algorithm>

#include "ir/analysis/extents.h"
#include "ir/walk.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/tiles.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// A copy of a swapped field stands for any field of its group, and never for the same as another.
bool stay_apart(const Region& region, SymbolId a, SymbolId b) {
  const auto names = [&](SymbolId id) {
    return swap_group(region, region[id].alias_of.value_or(id));
  };
  if (!region[a].alias_of && !region[b].alias_of) return are_known_apart(region, a, b);
  const bool are_copies = a != b && region[a].alias_of && region[b].alias_of;
  return std::ranges::all_of(names(a), [&](SymbolId one) {
    return std::ranges::all_of(names(b), [&](SymbolId other) {
      return (are_copies && one == other) || are_known_apart(region, one, other);
    });
  });
}

// The elements that a definition or a store is sure to read.
std::vector<Expr> certain_loads(const Region& region, const Stmt& stmt) {
  std::vector<Expr> found;
  if (!stmt.as<Declare>() && !stmt.as<Assign>()) return found;
  for (const Access& access : accesses(region, {&stmt, 1}, nullptr))
    if (!access.write && !access.scope && !access.index.empty())
      found.push_back(region.read(access.symbol, access.index));
  return found;
}

bool reads_element(const Stmt& outer, const Expr& element) {
  bool found = false;
  visit(outer, [&](const Stmt& stmt) {
    for (const Expr* expr : expressions(stmt))
      found = found || any(*expr, [&](const Expr& node) { return node == element; });
  });
  return found;
}

// How many statements from the first on can share the load. None unless that spares one.
std::size_t sharing_statements(const Region& region, std::span<const Stmt> stmts,
                               const Expr& element) {
  std::size_t count = 0;
  bool is_past_store = false;
  for (std::size_t n = 0; n < stmts.size(); ++n) {
    const std::set<SymbolId> stored = assigned(stmts.subspan(n, 1));
    const auto may_change = [&](SymbolId id) {
      return any(element, [&](const Expr& node) {
        return node->op == Op::Read && !stay_apart(region, id, node->symbol);
      });
    };
    if (std::ranges::any_of(stored, may_change) || stmts[n].as<Call>()) break;
    if (is_past_store && reads_element(stmts[n], element)) count = n + 1;
    is_past_store = is_past_store || std::ranges::any_of(stored, [&](SymbolId id) {
                      return region[id].is_field() && region[id].type == element->type;
                    });
  }
  return count;
}

Expr add_scalar_for(Region& region, const Expr& element) {
  const std::string own = region[region[element->symbol].alias_of.value_or(element->symbol)].name;
  const std::string name = name_at(region, own, element->operands);
  return region.read(
      region.add({.name = name == own ? own + "_here" : name, .type = element->type}));
}

// Whether a subscript of the element reads a field.
bool is_indirect(const Expr& element) {
  return std::ranges::any_of(element->operands, [](const Expr& index) {
    return any(index,
               [](const Expr& node) { return node->op == Op::Read && !node->operands.empty(); });
  });
}

// How many statements there are up to the last that can update the first one's target in a scalar.
std::size_t updating_statements(const Region& region, std::span<const Stmt> stmts) {
  const Expr& element = stmts[0].as<Assign>()->target;
  const auto is_harmless = [&](const Access& access) {
    if (access.symbol == element->symbol) return access.index == element->operands;
    const auto moves_it = [&](const Expr& node) {
      return node->op == Op::Read && access.write &&
             !stay_apart(region, access.symbol, node->symbol);
    };
    return stay_apart(region, access.symbol, element->symbol) && !any(element, moves_it);
  };
  if (is_indirect(element)) return 0;
  std::size_t count = 0;
  for (std::size_t n = 1; n < stmts.size(); ++n) {
    if (!std::ranges::all_of(accesses(region, stmts.subspan(n, 1), nullptr), is_harmless)) break;
    if (const auto* store = stmts[n].as<Assign>(); store && store->target == element) count = n + 1;
  }
  return count;
}

int hold_updates(Region& region, Block& body) {
  int held = 0;
  for (std::size_t n = 0; n < body.size(); ++n) {
    const auto* store = body[n].as<Assign>();
    if (!store || store->target->operands.empty()) continue;
    const std::size_t count = updating_statements(region, std::span(body).subspan(n));
    if (count == 0) continue;
    const Assign first = *store;
    const Expr scalar = add_scalar_for(region, first.target);
    const auto begin = body.begin() + static_cast<std::ptrdiff_t>(n);
    const auto end = begin + static_cast<std::ptrdiff_t>(count);
    Block later(begin + 1, end);
    replace_elements(later, {{first.target, scalar}});
    std::ranges::move(later, begin + 1);
    begin->node = Declare{scalar->symbol, first.value};
    body.insert(end, {Assign{first.target, scalar}, std::prev(end)->location});
    ++held;
  }
  return held;
}

int share_loads(Region& region, Block& body) {
  int shared = 0;
  for (std::size_t n = 0; n < body.size(); ++n) {
    for (const Expr& element : certain_loads(region, body[n])) {
      const std::size_t count = sharing_statements(region, std::span(body).subspan(n), element);
      if (count == 0 || !reads_element(body[n], element)) continue;
      const SymbolId id = add_scalar_for(region, element)->symbol;
      const auto first = body.begin() + static_cast<std::ptrdiff_t>(n);
      Block users(first, first + static_cast<std::ptrdiff_t>(count));
      replace_elements(users, {{element, region.read(id)}});
      std::ranges::move(users, first);
      Stmt load = {Declare{id, element}, first->location, std::exchange(first->comment, {})};
      body.insert(first, std::move(load));
      ++n, ++shared;
    }
  }
  return shared;
}

// A load stalls behind a store to the same place in another page. Returns how many stores it has
// moved to the end of the body, past the loads of later statements.
int delay_stores(Region& region, Block& body) {
  constexpr std::ptrdiff_t most_stores = 4;  // Each holds a register meanwhile.
  const auto is_store = [](const Stmt& stmt) {
    return stmt.as<Assign>() && !stmt.as<Assign>()->target->operands.empty();
  };

  if (std::ranges::count_if(body, is_store) > most_stores ||
      !std::ranges::all_of(body, [&](const Stmt& s) { return is_store(s) || s.as<Declare>(); }))
    return 0;
  const auto first = static_cast<std::size_t>(std::ranges::find_if(body, is_store) - body.begin());
  bool loads_later = false;
  for (std::size_t n = first; n < body.size(); ++n) {
    if (!is_store(body[n])) continue;
    const Expr& target = body[n].as<Assign>()->target;
    if (is_indirect(target)) return 0;
    for (const Access& later : accesses(region, std::span(body).subspan(n + 1), nullptr)) {
      if (later.write) continue;
      if (!stay_apart(region, target->symbol, later.symbol)) return 0;
      loads_later = loads_later || (!later.index.empty() && !is_our_array(region, target));
    }
  }
  if (!loads_later) return 0;
  Block stores;
  for (Stmt& stmt : body) {
    if (!is_store(stmt)) continue;
    const Assign store = *stmt.as<Assign>();
    const Expr result = add_scalar_for(region, store.target);
    stmt.node = Declare{result->symbol, store.value};
    stores.push_back({Assign{store.target, result}, stmt.location});
  }
  const int count = static_cast<int>(stores.size());
  std::ranges::move(stores, std::back_inserter(body));
  return count;
}

void run_share_loads(Region& region, Context& context) {
  modify(region.body, [&](Stmt& stmt) {
    auto* loop = stmt.as<Loop>();
    if (!loop || !loop->schedule.simd || has_loop(loop->body)) return;
    const int held = hold_updates(region, loop->body);
    const int delayed = delay_stores(region, loop->body);
    if (const int count = held + delayed + share_loads(region, loop->body); count > 0)
      context.applied(stmt.location,
                      fmt::format("the {} loop keeps {} element{} in registers across its stores",
                                  region[loop->counter].name, count, count == 1 ? "" : "s"));
  });
}

const bool share_loads_added =
    add_pass({"ShareLoads",
              "Loads an element once where a vector loop reads it on both sides of a store",
              Stage::Oir,
              {},
              run_share_loads,
              true,
              {Platform::Host},
              false,
              {"Vectorize"}});

}  // namespace
}  // namespace stencilcc::passes
