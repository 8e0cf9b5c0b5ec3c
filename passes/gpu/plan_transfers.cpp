// Decides what is copied to and from a device, for each field that the host holds.

#include <algorithm>

#include "ir/analysis/dependence.h"
#include "ir/analysis/extents.h"
#include "ir/walk.h"
#include "passes/gpu/steps.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// The elements that the stores reach, if they fill whole boxes whatever the data is.
std::optional<std::vector<StoredBox>> stored_boxes(Model& model, const std::vector<Access>& all) {
  std::map<SymbolId, std::vector<Access>> by_shape;
  for (const Access& store : all) by_shape[store.symbol].push_back(store);
  std::vector<StoredBox> result;
  for (const auto& [id, stores] : by_shape) {
    const Symbol& field = model.region()[id];
    if (!field.path.empty()) return std::nullopt;
    for (const Box& box : boxes_of(model, stores)) {
      if (!std::ranges::all_of(box.ranges, &std::optional<Range>::has_value) ||
          !is_filled(model, box, stores))
        return std::nullopt;
      StoredBox& stored = result.emplace_back(StoredBox{.when = box.when});
      for (std::size_t axis = 0; axis < box.ranges.size(); ++axis)
        stored.axes.push_back({*box.ranges[axis], *field.axes[axis].stride});
    }
  }
  return result;
}

Transfer plan(Dependences& dependences, const std::vector<Access>& own) {
  std::vector<Access> stores;
  std::vector<Access> loads;
  for (const Access& access : own) (access.write ? stores : loads).push_back(access);
  const Region& region = dependences.region();
  if (stores.empty()) return {.upload = true};
  // The same index is the same element, so this needs none of the answer's assumptions.
  const bool upload = !dependences.covers(stores, loads, nullptr);
  if (!region[region.owner(own[0].symbol)].live_out) return {.upload = upload};
  if (auto boxes = stored_boxes(dependences.model(), stores))
    return {upload, Download::Boxes, std::move(*boxes)};
  return {true, Download::Changes};
}

}  // namespace

void plan_transfers(Region& region) {
  std::map<SymbolId, std::vector<Access>> by_owner;
  for (const Access& access : accesses(region, region.body, nullptr))
    if (region[access.symbol].is_field()) by_owner[region.owner(access.symbol)].push_back(access);
  const std::set<SymbolId> moving = swapped(region.body);
  Dependences dependences(region);
  for (const auto& [id, own] : by_owner)
    region.transfers[id] =
        moving.contains(id) ? Transfer{true, Download::Changes} : plan(dependences, own);
}

}  // namespace stencilcc::passes
