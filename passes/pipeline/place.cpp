#include "passes/pipeline/place.h"

#include <algorithm>

#include "ir/analysis/lifetimes.h"
#include "ir/calls.h"
#include "ir/walk.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

Cursor enter(const Cursor& outer, std::size_t side, std::size_t index) {
  Stmt& stmt = outer.stmt();
  Place place{outer.place.path};
  place.path.insert(place.path.end(), {side, index});
  return {std::move(place), blocks(stmt).at(side), index, inside(outer.scope, stmt, side),
          outer.in_threads || (stmt.as<Loop>() && stmt.as<Loop>()->schedule.threads)};
}

void visit_places(Cursor at, const std::function<void(const Cursor&)>& action) {
  for (; at.index < at.block->size(); at.place.path.back() = ++at.index) {
    if (at.stmt().as<Call>()) continue;
    action(at);
    for (std::size_t side = 0; side < blocks(at.stmt()).size(); ++side)
      visit_places(enter(at, side, 0), action);
  }
}

}  // namespace

Place Place::inner(std::size_t index) const {
  Place result{path};
  result.path.insert(result.path.end(), {0, index});
  return result;
}

Place Place::after(std::size_t statements) const {
  Place result{path};
  result.path.back() += statements;
  return result;
}

Cursor locate(Region& region, const Place& place) {
  if (place.path.empty()) return {{.count = region.body.size()}, &region.body};
  Cursor at{{{place.path[0]}}, &region.body, place.path[0]};
  for (std::size_t n = 1; n < place.path.size(); n += 2)
    at = enter(at, place.path[n], place.path[n + 1]);
  at.place = place;
  return at;
}

void for_each_place(Region& region, const std::function<void(const Cursor&)>& action) {
  visit_places({{{0}}, &region.body}, action);
}

std::vector<Place> loops_where(Region& region, const std::function<bool(const Cursor&)>& test) {
  std::vector<Place> found;
  for_each_place(region, [&](const Cursor& at) {
    if (at.stmt().as<Loop>() && test(at)) found.push_back(at.place);
  });
  return found;
}

std::vector<Place> all_loops(Region& region) {
  return loops_where(region, [](const Cursor&) { return true; });
}

std::vector<Place> all_temporaries(Region& region) {
  std::vector<SymbolId> fields = temporary_fields(region);
  std::vector<Place> found;
  for_each_place(region, [&](const Cursor& at) {
    const std::set<SymbolId> own = declared(at.statements());
    for (const SymbolId id : assigned(at.statements()))
      if (!own.contains(id) && std::erase(fields, id) > 0) found.push_back({at.place.path, 1, id});
  });
  return found;
}

}  // namespace stencilcc::passes
