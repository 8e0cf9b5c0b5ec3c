// What an emitter is, and the registry of targets.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ir/site.h"

namespace stencilcc::emitters {

// What `--profile` needs to know of a site.
struct Profiling {
  std::string file;                 // As the report names it.
  std::vector<ir::Region> sources;  // For each instance, its GTIR before any pass.
};

struct Target {
  std::string name;  // Also that of its default pipeline.
  std::string summary;
  std::string header;               // The run-time header, under share/include.
  std::string verify_header;        // What takes its place under `--verify`.
  std::string profile_header;       // And under `--profile`.
  std::vector<std::string> cflags;  // Beside the include path.
  std::vector<std::string> libs;
  // The statement that replaces a site, whose regions are lowered for the target. Not formatted.
  std::function<std::string(const ir::Site&, const ir::Dialect&, const std::optional<Profiling>&)>
      emit;
};

// Returns true, so that a target's own file can say `const bool registered = add_target(...)`.
bool add_target(Target target);
const std::map<std::string, Target>& registered_targets();

}  // namespace stencilcc::emitters
