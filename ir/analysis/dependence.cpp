#include "ir/analysis/dependence.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "ir/analysis/extents.h"
#include "ir/path.h"
#include "ir/walk.h"

namespace stencilcc::ir {
namespace {

// A subscript as slope * counter + rest + offset, where the rest is fixed within the question.
struct Line {
  std::size_t order;
  std::size_t axis;
  std::int64_t slope;
  Polynomial rest;
  std::int64_t offset;
};

struct Probe {
  const Access* access;
  std::vector<Line> lines;
  mutable std::optional<Set> points;  // Worked out when first needed.
};

// The accesses to each symbol, without repeats. `side` picks Order::first or Order::second.
std::map<SymbolId, std::vector<Probe>> probes(Model& model, const std::vector<Access>& accesses,
                                              const std::vector<Order>& orders,
                                              Header Order::* side,
                                              const std::function<bool(SymbolId)>& is_fixed) {
  const auto fixed = [&](const Polynomial& rest) {
    return std::ranges::all_of(rest.terms(), [&](const auto& term) {
      return std::ranges::all_of(term.first, [&](const Expr& atom) {
        return model.is_stable(atom) || (atom->op == Op::Read && is_fixed(atom->symbol));
      });
    });
  };
  std::map<SymbolId, std::vector<Probe>> result;
  for (const Access& access : accesses) {
    auto& known = result[access.symbol];
    if (std::ranges::any_of(known, [&](const Probe& probe) {
          const Access& other = *probe.access;
          return other.write == access.write && other.scope == access.scope &&
                 other.index == access.index;
        }))
      continue;
    Probe& probe = known.emplace_back(Probe{&access, {}});
    for (std::size_t axis = 0; axis < access.index.size(); ++axis) {
      for (std::size_t order = 0; order < orders.size(); ++order) {
        const SymbolId counter = (orders[order].*side).counter;
        if (!mentions(access.index[axis], counter)) continue;
        const Polynomial index = Polynomial(access.index[axis]).folded();
        const auto coefficient = index.coefficient(counter);
        const std::int64_t slope = coefficient ? coefficient->as_constant().value_or(0) : 0;
        const Polynomial rest =
            index - Polynomial(model.region().read(counter)) * slope - index.constant_term();
        if (slope != 0 && fixed(rest))
          probe.lines.push_back({order, axis, slope, rest, index.constant_term()});
      }
    }
  }
  return result;
}

// Settles most questions without isl: equal subscripts fix a distance that the orders rule out.
bool distance_is_ruled_out(const Probe& a, const Probe& b, const std::vector<Order>& orders) {
  for (const Line& one : a.lines) {
    for (const Line& other : b.lines) {
      if (std::tie(one.order, one.axis, one.slope, one.rest) !=
          std::tie(other.order, other.axis, other.slope, other.rest))
        continue;
      if ((one.offset - other.offset) % one.slope != 0) return true;
      const Order& order = orders[one.order];
      const std::int64_t ahead =
          (one.offset - other.offset) / one.slope * (runs_backward(order.first.step) ? -1 : 1);
      if (order.first.counter == order.second.counter &&
          ahead % constant_value(order.first.step).value_or(1) != 0 &&
          constant_value(order.first.first))
        return true;
      using enum Order::Is;
      if (order.is != (ahead == 0 ? Same : ahead > 0 ? Later : Earlier)) return true;
    }
  }
  return false;
}

// It spares isl most pairs, in a field with many components.
bool differ_in_a_constant(const Access& a, const Access& b) {
  for (std::size_t axis = 0; axis < std::min(a.index.size(), b.index.size()); ++axis) {
    const auto one = constant_value(a.index[axis]);
    const auto other = constant_value(b.index[axis]);
    if (one && other && one != other) return true;
  }
  return false;
}

bool is_swap(const Region& region, const Access& access) {
  return access.write && access.index.empty() && region[access.symbol].is_field();
}

std::string conflict_text(const Region& region, const Access& a, const Access& b) {
  const Access& write = a.write ? a : b;
  const Access& other = a.write ? b : a;
  if (a.index.empty() && b.index.empty() && !region[a.symbol].is_field())
    return fmt::format("{} (line {}) is shared between iterations", region[a.symbol].name,
                       write.location.line);
  if (write.index.empty()) return fmt::format("{} is swapped", region[write.symbol].name);
  return fmt::format("the store to {} (line {}) may meet the {} {} (line {})",
                     describe(region, write), write.location.line,
                     other.write ? "store to" : "read of", describe(region, other),
                     other.location.line);
}

// The ways in which `write` can run before `read`. An empty `orders` is any time at all.
std::vector<std::vector<Order>> ways_to_precede(const Access& write, const Access& read,
                                                const Scope& shared, bool certainly) {
  std::vector<std::vector<Order>> ways;
  std::vector<Order> same;
  const auto a = levels(write.scope, shared);
  const auto b = levels(read.scope, shared);
  for (std::size_t n = 0; n < std::min(a.size(), b.size()) && a[n] == b[n]; ++n) {
    if (!a[n]->repeats) continue;
    if (a[n]->loop) {
      ways.push_back(same);
      ways.back().push_back({*a[n]->loop, *a[n]->loop, Order::Is::Later});
      same.push_back({*a[n]->loop, *a[n]->loop, Order::Is::Same});
    } else if (!certainly) {
      ways.push_back(same);
    }
  }
  if (write.order < read.order) ways.push_back(same);
  return ways;
}

// Whether some data would make the statements crash, or never end.
bool may_fault(Model& model, const Block& block, const Scope& scope) {
  const auto divides = [](const Expr& node) {
    return (node->op == Op::Divide || node->op == Op::Remainder) && node->type.is_integer() &&
           !constant_value(node->operands[1]);
  };
  bool found = false;
  visit(block, [&](const Stmt& stmt) {
    found = found || stmt.as<While>() || (stmt.as<Assert>() && !stmt.as<Assert>()->exit);
    for (const Expr* expr : expressions(stmt))
      found = found || any(*expr, divides) || (stmt.as<Loop>() && !model.is_positional(*expr));
  });
  return found || !std::ranges::all_of(
                      all_accesses(model.region(), block, scope), [&](const Access& access) {
                        return std::ranges::all_of(access.index, [&](const Expr& index) {
                          return model.is_positional(index);
                        });
                      });
}

Scope common_scope(const Scope& a, const Scope& b) {
  const auto other = levels(b);
  Scope scope = a;
  while (scope && std::ranges::find(other, scope.get()) == other.end()) scope = scope->outer;
  return scope;
}

}  // namespace

Verdict& Verdict::operator&=(const Verdict& other) {
  if (!refusal) refusal = other.refusal;
  assumptions.add(other.assumptions);
  return *this;
}

bool is_promised(const Region& region, const Loop& loop, const Access& access) {
  const Symbol& field = region[region.owner(access.symbol)];
  return loop.promised && !access.index.empty() &&
         (loop.directive == Directive::None || (field.role != Role::Local && !field.is_private));
}

bool may_overlap(const Region& region, SymbolId a, SymbolId b) {
  if (region.owner(a) == region.owner(b)) return true;
  const Symbol& one = region[region.owner(a)];
  const Symbol& other = region[region.owner(b)];
  if (one.sharing == Sharing::None || other.sharing == Sharing::None) return false;
  if (one.sharing == Sharing::Object && other.sharing == Sharing::Object) return false;
  if (one.spelling == other.spelling && are_other_members(one, other)) return false;
  return (one.is_field() && other.is_field()) || may_share_type(region, a, b);
}

bool may_share_type(const Region& region, SymbolId a, SymbolId b) {
  const Symbol& one = region[region.owner(a)];
  const Symbol& other = region[region.owner(b)];
  if (region.ignores_types) return true;
  // A number is only ever reached through its own type, its parts' or a character type.
  const auto family = [](const Type& type) {
    if (type.kind == Kind::Complex) return std::pair(Kind::Floating, type.bits / 2);
    return std::pair(type.is_integer() ? Kind::Signed : type.kind, type.bits);
  };
  const auto is_bytes = [](const Symbol& symbol) {
    return symbol.is_field() && symbol.type.is_integer() && symbol.type.bits == 8;
  };
  return family(one.type) == family(other.type) || is_bytes(one) || is_bytes(other);
}

bool are_known_apart(const Region& region, SymbolId a, SymbolId b) {
  const auto known = region.assumptions.separate.find(std::minmax(a, b));
  return !may_overlap(region, a, b) ||
         (known != region.assumptions.separate.end() && known->second == Separation::Apart &&
          is_bounded(region, a) && is_bounded(region, b));
}

bool Dependences::bounded(SymbolId id) {
  const auto [entry, is_new] = bounded_.try_emplace(region().owner(id));
  if (is_new) entry->second = is_bounded(region(), id);
  return entry->second;
}

// Whether the guard sees all that these accesses touch of the symbol.
bool Dependences::is_checkable(SymbolId id, const std::vector<Access>& accesses) {
  if (bounded(id)) return true;
  const Region& all = region();
  const auto is_plain = [&](const Access& access) {
    return access.symbol != id || has_known_index(model_, access);
  };
  return all.platform == Platform::Host && std::ranges::all_of(accesses, is_plain) &&
         !all.distribution && all[id].path.empty() && swap_group(all, id).size() == 1 &&
         std::ranges::all_of(accesses, [&](const Access& access) {
           return access.symbol != id || is_in_known_boxes(model_, access);
         });
}

Verdict Dependences::separate(SymbolId a, SymbolId b, Separation separation) {
  const Region& all = region();
  if (all.owner(a) == all.owner(b))
    return Verdict::no(fmt::format("{} is used in two shapes", all[a].name));
  if (!may_overlap(all, a, b)) return {};
  if (are_other_members(all[a], all[b])) separation = Separation::ApartOrSame;
  if (!bounded(a) || !bounded(b)) {
    if (all[a].sharing == Sharing::Restrict || all[b].sharing == Sharing::Restrict) return {};
    const Symbol& open = all[bounded(a) ? b : a];
    return Verdict::no(fmt::format(
        "{} may overlap {}, and how far it extends is not known; `{}` would settle that", open.name,
        all[bounded(a) ? a : b].name, table_axes(open) > 0 ? "map" : "restrict"));
  }
  Verdict verdict;
  const bool views = all[a].view_of || all[b].view_of;
  verdict.assumptions.require(all.owner(a), all.owner(b), views ? Separation::Apart : separation);
  return verdict;
}

Verdict Dependences::separate_from_all(SymbolId id) {
  Verdict verdict;
  if (region()[id].sharing == Sharing::None) return verdict;
  for (const SymbolId other : region().ids())
    if (region().owner(other) != region().owner(id) && region()[other].role == Role::External &&
        (!region()[other].is_field() || region().extents.contains(other)))
      verdict &= separate(id, other);
  return verdict;
}

Verdict Dependences::distinct_elements(SymbolId field) {
  // A field with no extents is one of our own, whose layout was made to fit.
  if (region()[field].axes.size() < 2 || !region().extents.contains(field)) return {};
  if (may_share_rows(region()[field]) && !bounded(field))
    return Verdict::no(fmt::format(
        "the rows of {} may overlap, and which are used is not known; `map` would settle that",
        region()[field].name));
  const auto [entry, is_new] = rows_can_fit_.try_emplace(field);
  if (is_new)
    entry->second = region().assumptions.rows_fit.contains(field) ||
                    rows_fit(model_, region()[field], region().extents.at(field), /*tightly=*/false)
                        .has_value();
  if (!entry->second)
    return Verdict::no(fmt::format("the rows of {} may run into each other", region()[field].name));
  Verdict verdict;
  verdict.assumptions.rows_fit.insert(field);
  return verdict;
}

Set Dependences::ordered(const std::vector<Order>& orders) {
  Set result = Set::everything();
  for (const Order& order : orders) {
    const Value first = Value::variable(Model::counter(order.first.counter));
    const Value second = Value::variable(Model::primed(Model::counter(order.second.counter)));
    const Value ahead = runs_backward(order.first.step) ? first - second : second - first;
    // Iterations of one loop are a whole step apart, which the domain cannot say of a Setting.
    const bool by_setting =
        order.first.counter == order.second.counter && !constant_value(order.first.step);
    const Value gap = by_setting ? model_.value(order.first.step).value_or(1) : 1;
    if (order.is == Order::Is::Same)
      result = result & equal(ahead, 0);
    else
      result = result & (order.is == Order::Is::Later ? ahead >= gap : ahead + gap <= 0);
  }
  return result;
}

// As touched(), with primes on the counters inside `shared`.
Set Dependences::touched_by_other(const Access& access, const Scope& shared) {
  std::set<Variable> own;
  for (const Header& loop : loops(access.scope, shared)) own.insert(Model::counter(loop.counter));
  return touched(model_, access).renamed([&](const Variable& variable) {
    return own.contains(variable) ? Model::primed(variable) : variable;
  });
}

Verdict Dependences::no_conflict(const std::vector<Access>& first,
                                 const std::vector<Access>& second, const Scope& shared,
                                 const std::vector<Order>& orders) {
  std::set<SymbolId> outer;
  for (const Header& loop : loops(shared)) outer.insert(loop.counter);
  const auto is_fixed = [&](SymbolId id) { return outer.contains(id); };
  const auto firsts = probes(model_, first, orders, &Order::first, is_fixed);
  const auto seconds = probes(model_, second, orders, &Order::second, is_fixed);
  std::optional<Set> in_order;
  // As u[next] and u[now] may, which spares isl a question for each of a stencil's points.
  std::map<std::pair<Expr, Expr>, bool> levels_differ;
  const auto differ_in_level = [&](const Access& a, const Access& b) {
    if (a.index.size() < 2 || b.index.empty() || a.index[0] == b.index[0] ||
        !model_.is_stable(a.index[0]) || !model_.is_stable(b.index[0]))
      return false;
    const auto [known, is_new] = levels_differ.try_emplace({a.index[0], b.index[0]});
    if (is_new) known->second = model_.proves(shared, binary(Op::NotEqual, a.index[0], b.index[0]));
    return known->second;
  };

  Verdict verdict;
  for (const auto& [a, a_probes] : firsts) {
    for (const auto& [b, b_probes] : seconds) {
      if (!may_overlap(region(), a, b)) continue;
      bool writes = false;
      std::vector<std::pair<const Probe*, const Probe*>> open;
      for (const Probe& one : a_probes) {
        for (const Probe& other : b_probes) {
          if (!one.access->write && !other.access->write) continue;
          writes = true;
          if (!distance_is_ruled_out(one, other, orders)) open.emplace_back(&one, &other);
        }
      }
      if (!writes) continue;
      // For two fields, the question is whether they could be one and the same.
      const bool alike = region()[a].type == region()[b].type &&
                         region()[a].axes.size() == region()[b].axes.size() &&
                         are_same_member(region()[a], region()[b]);
      const auto meeting = std::ranges::find_if(open, [&](const auto& probed) {
        const auto& [one, other] = probed;
        const std::pair pair(one->access, other->access);
        if (a != b && (!alike || pair.first->index != pair.second->index)) return true;
        // Even a swap that only one iteration makes is kept in order: a worker's would be its own.
        if (is_swap(region(), *pair.first) && is_swap(region(), *pair.second)) return true;
        if (differ_in_a_constant(*pair.first, *pair.second) ||
            differ_in_level(*pair.first, *pair.second))
          return false;
        if (!in_order) in_order = ordered(orders);
        if (!one->points) one->points = touched(model_, *pair.first) & *in_order;
        if (!other->points) other->points = touched_by_other(*pair.second, shared);
        return !(*one->points & *other->points).is_empty();
      });
      if (a != b) {
        const auto separation =
            alike && meeting == open.end() ? Separation::ApartOrSame : Separation::Apart;
        // Another nest's unknown subscripts are no concern of these.
        if (const Verdict apart = separate(a, b, separation);
            apart || region()[a].view_of || region()[b].view_of || !is_checkable(a, first) ||
            !is_checkable(b, second))
          verdict &= apart;
        else
          verdict.assumptions.require(a, b, separation);
      } else if (meeting != open.end())
        return Verdict::no(
            conflict_text(region(), *meeting->first->access, *meeting->second->access));
      else
        verdict &= distinct_elements(a);
      if (!verdict) return verdict;
    }
  }
  return verdict;
}

Verdict Dependences::is_parallel(const Loop& loop, const Scope& scope) {
  if (loop.schedule.threads) return {};
  if (region()[loop.counter].wish.run == ScheduleRequest::For::Order)
    return Verdict::no("that was chosen");
  // Tiles that are independent say so. The order of the others is the point of them.
  const auto is_setting = [&](const Expr& node) {
    return node->op == Op::Read && region()[node->symbol].role == Role::Setting;
  };
  if (!loop.promised && any(loop.step, is_setting)) return Verdict::no("its tiles run in order");
  if (!loop.promised) return is_provably_parallel(loop, scope);
  if (has_communication(loop.body)) return Verdict::no("the ranks meet in it");
  std::vector<Access> rest = accesses(region(), loop.body, inside(scope, header(loop)));
  std::erase_if(rest, [&](const Access& access) { return is_promised(region(), loop, access); });
  return no_conflict(rest, rest, scope, {{header(loop), header(loop), Order::Is::Later}});
}

Verdict Dependences::is_provably_parallel(const Loop& loop, const Scope& scope) {
  if (has_communication(loop.body)) return Verdict::no("the ranks meet in it");
  const Scope body = inside(scope, header(loop));
  // Iterations after the one that ends the program must neither end it otherwise, nor fault.
  if (const std::size_t ways = exits(loop.body).size();
      ways > 1 || (ways == 1 && may_fault(model_, loop.body, body)))
    return Verdict::no("a check that ends the program must come before later iterations");
  std::vector<Access> inner = accesses(region(), loop.body, body);
  Verdict verdict =
      no_conflict(inner, inner, scope, {{header(loop), header(loop), Order::Is::Later}});
  return verdict ? verdict &= keeps_its_bounds(loop, scope, inner) : verdict;
}

// The source reads the bound again after each iteration.
Verdict Dependences::keeps_its_bounds(const Loop& loop, const Scope& scope,
                                      const std::vector<Access>& body) {
  if (model_.is_positional(loop.bound) && model_.is_positional(loop.first)) return {};
  return no_conflict(body, reads(region(), binary(Op::Less, loop.first, loop.bound), scope), scope,
                     {});
}

std::optional<std::string> Dependences::certain_conflict(const Loop& loop, const Scope& scope,
                                                         std::vector<Access> certain) {
  std::erase_if(certain, [&](const Access& access) {
    return !has_known_index(model_, access) || !model_.is_exact(access.scope, scope);
  });
  const auto offsets_only = [&](const Access& a, const Access& b) {
    return std::ranges::equal(a.index, b.index, [](const Expr& one, const Expr& other) {
      return constant_difference(one, other).has_value();
    });
  };
  for (const Access& a : certain)
    for (const Access& b : certain)
      if (a.symbol == b.symbol && (a.write || b.write) && !differ_in_a_constant(a, b) &&
          offsets_only(a, b) && meetings(loop, scope, a, b).is_inhabited())
        return conflict_text(region(), a, b);
  return std::nullopt;
}

Verdict Dependences::no_flow(const std::vector<Access>& writes, const std::vector<Access>& reads,
                             const Scope& shared) {
  Verdict verdict;
  for (const Access& write : writes) {
    // Reads that stand alike to the write are asked about together.
    std::map<std::pair<Scope, bool>, std::size_t> group_of;
    std::vector<std::vector<Access>> groups;
    for (const Access& read : reads) {
      if (!may_overlap(region(), write.symbol, read.symbol)) continue;
      const auto [entry, is_new] = group_of.try_emplace(
          {common_scope(write.scope, read.scope), write.order < read.order}, groups.size());
      if (is_new) groups.emplace_back();
      groups[entry->second].push_back(read);
    }
    for (const auto& group : groups)
      for (const auto& orders : ways_to_precede(write, group[0], shared, false))
        verdict &= no_conflict({write}, group, shared, orders);
    if (!verdict) return verdict;
  }
  return verdict;
}

Set Dependences::meetings(const Loop& loop, const Scope& scope, const Access& first,
                          const Access& second) {
  return touched(model_, first) & ordered({{header(loop), header(loop), Order::Is::Later}}) &
         touched_by_other(second, scope);
}

Set Dependences::uncovered(const std::vector<Access>& writes, const Access& read,
                           const Scope& shared) {
  // Most small arrays are read where they have just been stored, which needs no isl.
  const std::vector<const Enclosing*> around = levels(read.scope);
  const auto has_just_stored = [&](const Access& write) {
    return write.symbol == read.symbol && write.order < read.order && write.index == read.index &&
           (!write.scope || std::ranges::count(around, write.scope.get()) > 0) &&
           has_known_index(model_, write);
  };
  if (std::ranges::any_of(writes, has_just_stored)) return Set::nothing();
  // Here the read has the primes, so that it is the second of each order.
  Set missing = touched_by_other(read, shared);
  for (const Access& write : writes) {
    if (write.symbol != read.symbol || differ_in_a_constant(write, read) ||
        !has_known_index(model_, write) ||
        !model_.is_exact(write.scope, common_scope(write.scope, read.scope)))
      continue;
    std::set<Variable> own;
    for (const Header& loop : loops(write.scope, shared)) own.insert(Model::counter(loop.counter));
    const Set stored = touched(model_, write);
    for (const auto& orders : ways_to_precede(write, read, shared, true)) {
      // An earlier iteration is only known to have stored if it is known to have run.
      // What is around its loop held for it, as it holds for the read.
      if (!orders.empty() && orders.back().is == Order::Is::Later) {
        Scope loop = write.scope;
        while (!loop->loop || loop->loop->counter != orders.back().first.counter)
          loop = loop->outer;
        if (!model_.is_exact(write.scope, loop->outer)) continue;
      }
      missing = missing - (stored & ordered(orders)).exists([&](const Variable& variable) {
        return own.contains(variable);
      });
    }
    if (missing.is_empty()) break;
  }
  return missing;
}

Verdict Dependences::covers(const std::vector<Access>& writes, const std::vector<Access>& reads,
                            const Scope& shared) {
  Verdict verdict;
  std::vector<const Access*> done;
  for (const Access& read : reads) {
    if (std::ranges::any_of(done, [&](const Access* earlier) {
          return earlier->scope == read.scope && earlier->index == read.index &&
                 earlier->order < read.order;
        }))
      continue;
    done.push_back(&read);
    if (!uncovered(writes, read, shared).is_empty())
      return Verdict::no(fmt::format("{} (line {}) may read a value from before",
                                     describe(region(), read), read.location.line));
    verdict &= distinct_elements(read.symbol);
  }
  return verdict;
}

std::optional<std::string> forbids_working_in_place(const Region& region, const Verdict& verdict,
                                                    const std::vector<Access>& first,
                                                    const std::vector<Access>& second) {
  std::map<SymbolId, std::set<std::vector<std::int64_t>>> offsets;
  for (const auto* list : {&first, &second}) {
    for (const Access& access : *list) {
      std::vector<std::int64_t> offset;
      offset.reserve(access.index.size());
      for (const Expr& index : access.index)
        offset.push_back(Polynomial(index).folded().constant_term());
      offsets[access.symbol].insert(offset);
    }
  }
  for (const auto& [pair, separation] : verdict.assumptions.separate) {
    const auto& [a, b] = pair;
    const auto known = region.assumptions.separate.find(pair);
    const bool is_new = known == region.assumptions.separate.end() || known->second != separation;
    if (separation == Separation::Apart && is_new && region[a].is_field() &&
        region[a].type == region[b].type && are_same_member(region[a], region[b]) &&
        region[a].live_out && region[b].live_out && region[a].sharing != Sharing::Restrict &&
        region[b].sharing != Sharing::Restrict && offsets[a].size() == 1 &&
        offsets[a] == offsets[b])
      return fmt::format("{} and {}", region[a].name, region[b].name);
  }
  return std::nullopt;
}

std::set<SymbolId> parallel_counters(const Region& region) {
  std::set<SymbolId> counters;
  if (region.stage == Stage::Definition) return counters;
  Dependences dependences(region);
  Block body = region.body;
  outermost_first(body, nullptr, [&](Block& block, const Scope& scope) {
    for (const Stmt& stmt : block)
      if (const auto* loop = stmt.as<Loop>(); loop && dependences.is_parallel(*loop, scope))
        counters.insert(loop->counter);
  });
  return counters;
}

}  // namespace stencilcc::ir
