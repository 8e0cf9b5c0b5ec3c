#include "emitters/emitter.h"

#include <utility>

namespace stencilcc::emitters {
namespace {

std::map<std::string, Target>& registry() {
  static std::map<std::string, Target> targets;
  return targets;
}

}  // namespace

bool add_target(Target target) {
  const std::string name = target.name;
  return registry().emplace(name, std::move(target)).second;
}

const std::map<std::string, Target>& registered_targets() { return registry(); }

}  // namespace stencilcc::emitters
