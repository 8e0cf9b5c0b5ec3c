#include "passes/pipeline/custom_schedules.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "ir/calls.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/pipeline/transformation.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

bool is_plain_array(const Symbol& symbol) {
  return symbol.is_field() && !symbol.alias_of && symbol.storage == Storage::Unplaced;
}

std::vector<Place> unnamed_arrays(Region& region) {
  std::vector<Place> places = all_temporaries(region);
  std::erase_if(places, [&](const Place& place) {
    const Symbol& field = region[*place.variable];
    return field.role != Role::Local || !is_plain_array(field) || !field.storage_kind.empty();
  });
  return places;
}

// What the nearest loop around that names one gives as its default.
std::string default_in(const Region& region, const Scope& scope, std::string ScheduleKind::* what) {
  const std::vector<Header> around = loops(scope);
  for (const Header& loop : around | std::views::reverse)
    if (const std::string& name = region[loop.counter].wish.kind; !name.empty())
      if (const std::string& own = schedule_kinds().entries().at(name).*what; !own.empty())
        return own;
  return "";
}

bool is_row(const Region& region, const Expr& element, SymbolId counter) {
  if (element->op != Op::Read || element->operands.empty()) return false;
  const Symbol& field = region[element->symbol];
  return field.path.empty() && constant_value(*field.axes.back().stride) == 1 &&
         is_contiguous({element->symbol, element->operands}, counter) &&
         Polynomial(element->operands.back()).coefficient(counter) == 1;
}

bool has_workers_around(const Region& region, const Cursor& at) {
  return at.in_threads || std::ranges::any_of(loops(at.scope), [&](const Header& loop) {
           const ScheduleRequest& wish = region[loop.counter].wish;
           return wish.run == ScheduleRequest::For::Threads ||
                  (!wish.kind.empty() && schedule_kinds().entries().at(wish.kind).starts_threads);
         });
}

// The function that may do the loop's work, or nothing. A name that is `swapped` may stand for
// another storage's memory.
std::string copier_of(const Region& region, const Model& model, const Loop& loop,
                      const std::set<SymbolId>& swapped) {
  // It is collapsed into the loop around it.
  if (region[loop.counter].wish.run == ScheduleRequest::For::Threads) return "";
  const auto* copy = loop.body.size() == 1 ? loop.body[0].as<Assign>() : nullptr;
  if (!copy || !has_plain_header(model, loop) || loop.schedule != Schedule() ||
      constant_value(loop.step) != 1 || !is_row(region, copy->target, loop.counter) ||
      !is_row(region, copy->value, loop.counter))
    return "";
  const auto function = [&](const Expr& element, std::string StorageKind::* which) {
    const std::string& name = region[region.owner(element->symbol)].storage_kind;
    return name.empty() ? "" : storage_kinds().entries().at(name).*which;
  };
  const auto is_positional = [&](const Expr& index) { return model.is_positional(index); };
  const auto wanders = [&](const Expr& element) {
    const SymbolId owner = region.owner(element->symbol);
    return region[owner].alias_of ||
           (swapped.contains(owner) && !region[owner].storage_kind.empty());
  };
  if (may_overlap(region, copy->target->symbol, copy->value->symbol) || wanders(copy->target) ||
      wanders(copy->value) || !std::ranges::all_of(copy->target->operands, is_positional) ||
      !std::ranges::all_of(copy->value->operands, is_positional))
    return "";
  const std::string inward = function(copy->target, &StorageKind::copy_in);
  return inward.empty() ? function(copy->value, &StorageKind::copy_out) : inward;
}

}  // namespace

Verdict may_have_schedule(Dependences& dependences, const ScheduleKind& kind, const Loop& loop,
                          const Scope& scope) {
  if (!constant_value(loop.step)) return Verdict::no("its step is chosen at run time");
  if (loop.schedule != Schedule()) return Verdict::no("it already has its schedule");
  if (kind.starts_threads && (dependences.region().in_team || has_threads(loop.body)))
    return Verdict::no("other threads are running around it or inside it");
  const auto independent = [&] {
    return loop.promised ? dependences.is_parallel(loop, scope)
                         : dependences.is_provably_parallel(loop, scope);
  };
  Verdict verdict = kind.allows ? kind.allows(dependences, loop, scope) : independent();
  return verdict && kind.allows && kind.starts_threads ? verdict &= independent() : verdict;
}

bool add_schedule(ScheduleKind kind) {
  const std::string name = kind.name;
  const auto find = [name](Region& region) {
    return loops_where(region, [&](const Cursor& at) {
      return region[at.loop().counter].wish.kind != name && !at.loop().schedule.threads;
    });
  };
  const auto rewrite = [name](Edit& edit, const Place& place) {
    const Cursor at = edit.at(place);
    const ScheduleKind& chosen = schedule_kinds().entries().at(name);
    if (chosen.starts_threads && has_workers_around(edit.region, at))
      return Verdict::no("a loop around it has threads");
    ScheduleRequest& wish = edit.region[at.loop().counter].wish;
    wish = {};
    Verdict verdict = may_have_schedule(edit.dependences, chosen, at.loop(), at.scope);
    wish = {.run = ScheduleRequest::For::Order, .kind = name};
    return verdict;
  };
  return add_transformation({name, kind.summary, {}, find, rewrite, {Platform::Host}}) &&
         schedule_kinds().add(std::move(kind));
}

bool add_storage(StorageKind kind) {
  const auto rewrite = [name = kind.name](Edit& edit, const Place& place) {
    edit.region[*place.variable].storage_kind = name;
    return Verdict();
  };
  return add_transformation(
             {kind.name, kind.summary, {}, unnamed_arrays, rewrite, {Platform::Host}}) &&
         storage_kinds().add(std::move(kind));
}

void hand_down_defaults(Region& region) {
  for (const Place& place : all_loops(region)) {
    const Cursor at = locate(region, place);
    const std::string name = default_in(region, at.scope, &ScheduleKind::inner_schedule);
    if (name.empty() || region[at.loop().counter].wish != ScheduleRequest()) continue;
    const Transformation& schedule = registered_transformations().at(name);
    if (std::ranges::count(schedule.find(region), place) == 0) continue;
    auto result = schedule.attempt(region, place, {});
    // Only the wishes are taken, so that the places stay good.
    if (auto* edited = std::get_if<Edited>(&result))
      for (const SymbolId id : region.ids()) region[id].wish = edited->region[id].wish;
  }
  for_each_place(region, [&](const Cursor& at) {
    const auto* declare = at.stmt().as<Declare>();
    if (!declare) return;
    if (Symbol& array = region[declare->symbol];
        is_plain_array(array) && array.storage_kind.empty())
      array.storage_kind = default_in(region, at.scope, &ScheduleKind::inner_storage);
  });
}

void call_storage_copies(Region& region, Context& context) {
  const Model model(region);
  const std::set<SymbolId> interchanged = swapped(region.body);
  innermost_first(region.body, nullptr, [&](Block& block, const Scope&) {
    for (Stmt& stmt : block) {
      const auto* loop = stmt.as<Loop>();
      const std::string function = loop ? copier_of(region, model, *loop, interchanged) : "";
      if (function.empty()) continue;
      context.applied(stmt.location, fmt::format("the {} loop is done by {}",
                                                 region[loop->counter].name, function));
      region[loop->counter].wish = {ScheduleRequest::For::Order};
      const auto [target, source] = *loop->body[0].as<Assign>();
      const auto start = [&](const Expr& element) {
        return slice(element_at(element, loop->counter, loop->first), 0);
      };
      const Expr bytes = binary(Op::Multiply, convert(trip_count(header(*loop)), wide_type()),
                                integer(target->type.bits / 8));
      const Expr is_entered = runs_at_all(header(*loop));
      const Stmt call = {
          Call{ir::call(function, int_type(), {start(target), start(source), bytes}), {stmt}},
          stmt.location};
      stmt.node = If{is_entered, {call}, {}};
    }
  });
}

}  // namespace stencilcc::passes
