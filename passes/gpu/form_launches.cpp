// Divides a region between the host and the device.
//
// The host runs the loops and conditions around launches, the swaps, and whatever needs only its
// own scalars. All else that uses a field goes into a launch of one thread. A scalar that a launch
// sets stays on the device, so that the host waits only where one of its conditions reads it.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ir/analysis/dependence.h"
#include "ir/calls.h"
#include "ir/walk.h"
#include "passes/gpu/contributions.h"
#include "passes/gpu/steps.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// Whether the statement holds a launch, a library node or a use of MPI, or swaps fields from
// outside itself.
bool needs_host(const Stmt& stmt) {
  return has_launch({&stmt, 1}) || has_library_node({&stmt, 1}) || has_communication({&stmt, 1}) ||
         has_contribution({&stmt, 1}) ||
         !std::ranges::includes(declared({&stmt, 1}), swapped({&stmt, 1}));
}

class Divider {
 public:
  Divider(Region& region, Context& context) : region_(&region), context_(&context) {}

  void run() {
    for (const SymbolId id : region_->ids())
      if (const Symbol& scalar = (*region_)[id];
          scalar.may_change && !scalar.address.empty() && scalar.type.kind != Kind::Pointer)
        on_device_.insert(id);
    for (std::size_t known = on_device_.size() + 1;
         std::exchange(known, on_device_.size()) != on_device_.size();) {
      find_device_scalars(region_->body);
      keep_host_scalars_apart();
    }
    divide(region_->body);
    place();
  }

 private:
  bool is_for_device(const Stmt& stmt) const {
    const auto* declare = stmt.as<Declare>();
    if (needs_host(stmt) || (declare && (*region_)[declare->symbol].is_field())) return false;
    const Uses used = uses(stmt);
    const auto is_there = [&](SymbolId id) {
      return (*region_)[id].is_field() || on_device_.contains(id);
    };
    return std::ranges::any_of(used.read, is_there) || std::ranges::any_of(used.written, is_there);
  }

  void find_device_scalars(const Block& block) {
    for (const Stmt& stmt : block) {
      if (is_library_node(stmt)) continue;
      if (stmt.as<Launch>() && has_library_node({&stmt, 1}))
        throw InputError(stmt.location, "a launch cannot call a catalog's kernel");
      if (!stmt.as<Launch>() && !is_for_device(stmt)) {
        for (const Block* inner : blocks(stmt)) find_device_scalars(*inner);
        continue;
      }
      if (const auto* declare = stmt.as<Declare>()) on_device_.insert(declare->symbol);
      const std::set<SymbolId> own = declared({&stmt, 1});
      for (const SymbolId id : assigned({&stmt, 1}))
        if (!(*region_)[id].is_field() && !own.contains(id)) on_device_.insert(id);
    }
  }

  // A scalar that the host sets must not be part of what the device has a copy of.
  void keep_host_scalars_apart() {
    Dependences dependences(*region_);
    for (const SymbolId id : assigned(region_->body)) {
      if ((*region_)[id].is_field() || on_device_.contains(id)) continue;
      Verdict verdict;
      for (const auto& [field, transfer] : region_->transfers)
        verdict &= dependences.separate(id, field);
      for (const SymbolId other : on_device_) verdict &= dependences.separate(id, other);
      if (verdict)
        region_->assumptions.add(verdict.assumptions);
      else
        on_device_.insert(id);
    }
  }

  void divide(Block& block) {
    Block result;
    for (std::size_t begin = 0, end = 0; begin < block.size(); begin = end) {
      while (end < block.size() && is_for_device(block[end])) ++end;
      if (end > begin) {
        launch(std::span(block).subspan(begin, end - begin), std::span(block).subspan(end), result);
        continue;
      }
      Stmt& stmt = block[end++];
      if (!stmt.as<Launch>() && !is_library_node(stmt))
        for (Block* inner : blocks(stmt)) divide(*inner);
      result.push_back(std::move(stmt));
    }
    block = std::move(result);
  }

  void launch(std::span<Stmt> stmts, std::span<const Stmt> later, Block& result) {
    const Location location = {stmts[0].location.line, stmts[0].location.column,
                               stmts.back().location.last_line};
    Launch launch;
    for (Stmt& stmt : stmts) {
      if (has_loop({&stmt, 1}))
        context_->refused(stmt.location,
                          "one GPU thread runs all of this, far more slowly than a CPU");
      if (const auto* declare = stmt.as<Declare>()) {
        const SymbolId id = declare->symbol;
        if (std::ranges::none_of(later, [&](const Stmt& other) { return touches(other, id); })) {
          on_device_.erase(id);
        } else {
          result.push_back({Declare{id, std::nullopt}, stmt.location});
          if (!declare->value) continue;
          stmt.node = Assign{region_->read(id), *declare->value};
        }
      }
      launch.body.push_back(std::move(stmt));
    }
    if (!launch.body.empty()) result.push_back({std::move(launch), location});
  }

  void place() {
    std::set<SymbolId> used;
    const Uses all = uses(region_->body);
    for (const auto* ids : {&all.read, &all.written})
      for (const SymbolId id : *ids) used.insert(region_->owner(id));
    std::erase_if(region_->transfers,
                  [&](const auto& entry) { return !used.contains(entry.first); });
    std::erase_if(on_device_, [&](SymbolId id) { return !used.contains(id); });
    for (const SymbolId id : on_device_) {
      Symbol& scalar = (*region_)[id];
      scalar.storage = Storage::Device;
      if (scalar.role != Role::External) continue;
      if (scalar.address.empty()) scalar.address = "&" + scalar.spelling;
      region_->transfers[id] = {true,
                                all.written.contains(id) ? Download::Changes : Download::None};
    }
    for (const auto& [id, transfer] : region_->transfers) (*region_)[id].storage = Storage::Device;
    if (region_->distribution)
      for (const auto& [id, part] : region_->distribution->parts)
        if (used.contains(id)) (*region_)[id].storage = Storage::Device;
  }

  Region* region_;
  Context* context_;
  std::set<SymbolId> on_device_;  // Scalars.
};

}  // namespace

void form_launches(Region& region, Context& context) { Divider(region, context).run(); }

}  // namespace stencilcc::passes
