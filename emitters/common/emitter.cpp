#include "emitters/common/emitter.h"

#include <utility>

#include "ir/registry.h"

namespace stencilcc::emitters {
namespace {

ir::Registry<Target>& registry() {
  static ir::Registry<Target> targets("target");
  return targets;
}

}  // namespace

void aim_at(const Target& target, ir::Region& region) {
  region.platform = target.platform;
  if (target.distributes && !region.distribution) region.distribution.emplace();
}

bool add_target(Target target) { return registry().add(std::move(target)); }

const std::map<std::string, Target>& registered_targets() { return registry().entries(); }

}  // namespace stencilcc::emitters
