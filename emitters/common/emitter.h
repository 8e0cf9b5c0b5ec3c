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

struct Input {
  std::string file;  // The source's name, without its folder.
  ir::Dialect dialect;
  std::vector<ir::Site> sites;                       // Their regions are lowered for the target.
  std::vector<std::optional<Profiling>> profilings;  // For each site.
};

// None of it is formatted.
struct Code {
  std::vector<std::string> sites;  // The statement that replaces each.
  std::string preamble;            // What goes before the source, after the run-time header.
  // If the source's language cannot hold all the code: the file that the source then calls into.
  std::optional<std::string> callee;
  std::map<std::size_t, std::string>
      insertions;  // Statements on one line, for offsets in the file.
};

struct Target {
  std::string name;  // Also that of its default pipeline.
  std::string summary;
  ir::Platform platform = ir::Platform::Host;
  std::string header;               // The run-time header, if it has one.
  std::string verify_header;        // What takes its place under `--verify`, if it has that.
  std::string profile_header;       // And under `--profile`.
  std::vector<std::string> cflags;  // Beside the include path.
  std::vector<std::string> libs;
  std::function<Code(const Input&)> emit;
  // The names in its headers that are set aside for them if the source has them as macros.
  std::vector<std::string> header_words;
  bool distributes = false;     // Its regions are split over MPI's ranks.
  bool calls_catalogs = false;  // It prints the kept calls that stand for a catalog's kernels.
};

// Tells a region what it is translated for.
void aim_at(const Target& target, ir::Region& region);

// Returns true, so that a target's own file can say `const bool cuda_added = add_target(...)`.
bool add_target(Target target);
const std::map<std::string, Target>& registered_targets();

}  // namespace stencilcc::emitters
