// Loads an element once where a store stands between two reads of it, as it does in fused loops.
//
//   f[i] = h[i] * u[i];          const double h_here = h[i];
//   g[i] = h[i] * v[i];    =>    f[i] = h_here * u[i];
//                                g[i] = h_here * v[i];
//
// A compiler cannot, since for all it knows the store changes `h`. Legal when the first read is
// always made, and the entry checks already keep the two apart. In the same way, an element
// that several statements update is held in a scalar, and stored once. So is one that is clamped
// after its store, or stored in every arm of a branch, which would take masked stores. If the body
// has few stores, and no later statement reads them, they all wait until its end instead.

#include <fmt/format.h>

#include <algorithm>

#include "passes/cpu/share_loads.h"

#include "ir/analysis/extents.h"
#include "ir/analysis/lanes.h"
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

// The elements that the statement stores to, whichever way its branches go.
std::set<Expr> certain_stores(const Stmt& stmt) {
  if (const auto* store = stmt.as<Assign>(); store && !store->target->operands.empty())
    return {store->target};
  const auto* branch = stmt.as<If>();
  if (!branch) return {};
  const auto of_arm = [](const Block& arm) {
    std::set<Expr> all;
    for (const Stmt& inner : arm) all.merge(certain_stores(inner));
    return all;
  };
  std::set<Expr> common = of_arm(branch->then_body);
  const std::set<Expr> other = of_arm(branch->else_body);
  std::erase_if(common, [&](const Expr& element) { return !other.contains(element); });
  return common;
}

// Whether the statement does the same with a scalar in the element's place. Once `is_ahead`, the
// scalar may be newer than the memory, which nothing else may then read.
bool can_update_scalar(const Region& region, const Stmt& stmt, const Expr& element,
                       bool& is_ahead) {
  const auto is_harmless = [&](const Access& access) {
    if (access.symbol == element->symbol && access.index == element->operands) return true;
    if (!access.write && !is_ahead) return true;
    const auto moves_it = [&](const Expr& node) {
      return node->op == Op::Read && access.write &&
             !stay_apart(region, access.symbol, node->symbol);
    };
    return stay_apart(region, access.symbol, element->symbol) && !any(element, moves_it);
  };
  const auto* branch = stmt.as<If>();
  if (!std::ranges::all_of(branch ? reads(region, branch->condition, nullptr)
                                  : accesses(region, {&stmt, 1}, nullptr),
                           is_harmless))
    return false;
  const bool was_ahead = is_ahead;
  for (const Block* arm : blocks(stmt)) {
    bool in_arm = was_ahead;
    for (const Stmt& inner : *arm)
      if (!can_update_scalar(region, inner, element, in_arm)) return false;
    is_ahead = is_ahead || in_arm;
  }
  is_ahead = is_ahead || (stmt.as<Assign>() && stmt.as<Assign>()->target == element);
  return true;
}

// How many statements there are up to the last that can update the element in a scalar. The first
// certainly stores to it. None unless that spares a store, or takes one out of a branch.
std::size_t updating_statements(const Region& region, std::span<const Stmt> stmts,
                                const Expr& element) {
  const auto is_mentioned = [&](SymbolId id) { return mentions(element, id); };
  if (is_indirect(element) || std::ranges::any_of(declared(stmts.first(1)), is_mentioned)) return 0;
  std::size_t count = 0;
  bool is_ahead = false;
  for (std::size_t n = 0;
       n < stmts.size() && can_update_scalar(region, stmts[n], element, is_ahead); ++n)
    if ((n > 0 || stmts[n].as<If>()) && assigned(stmts.subspan(n, 1)).contains(element->symbol))
      count = n + 1;
  return count;
}

void hold_update(Region& region, Block& body, std::size_t first, std::size_t count,
                 const Expr& element) {
  const Expr scalar = add_scalar_for(region, element);
  const auto begin = body.begin() + static_cast<std::ptrdiff_t>(first);
  const auto end = begin + static_cast<std::ptrdiff_t>(count);
  Block held(begin, end);
  Stmt start = {Declare{scalar->symbol, std::nullopt}, begin->location,
                std::exchange(held[0].comment, {})};
  const auto is_old_value = [&](const Access& access) {
    return !access.write && access.symbol == element->symbol && access.index == element->operands;
  };
  if (const auto* store = begin->as<Assign>()) {
    start.as<Declare>()->value = store->value;
    held.erase(held.begin());
  } else if (std::ranges::any_of(accesses(region, {&*begin, 1}, nullptr), is_old_value)) {
    start.as<Declare>()->value = element;
  }
  replace_elements(held, {{element, scalar}});
  held.insert(held.begin(), std::move(start));
  held.push_back({Assign{element, scalar}, held.back().location});
  body.insert(body.erase(begin, end), held.begin(), held.end());
}

int hold_updates(Region& region, Loop& loop) {
  Block& body = loop.body;
  int held = 0;
  for (std::size_t n = 0; n < body.size(); ++n)
    for (const Expr& element : certain_stores(body[n])) {
      if (loop.schedule.in_lanes && !has_vectors(element->type)) continue;
      const std::size_t count = updating_statements(region, std::span(body).subspan(n), element);
      if (count == 0) continue;
      hold_update(region, body, n, count, element);
      ++held;
      break;  // A branch now comes next, with its other stores.
    }
  return held;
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
    if (!loop || (!loop->schedule.simd && !loop->schedule.in_lanes) || has_loop(loop->body)) return;
    const int held = hold_updates(region, *loop);
    const int delayed = loop->schedule.simd ? delay_stores(region, loop->body) : 0;
    const int shared = loop->schedule.simd ? share_loads(region, loop->body) : 0;
    if (const int count = held + delayed + shared; count > 0)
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

}  // namespace stencilcc::passes
