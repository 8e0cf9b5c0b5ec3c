// What an emitter is, and the registry of targets.
//
// Each region has become a kernel function (ir/kernel.h). Its signature, its guard and its call are
// the same for every target, which gives only the parts of its body.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "emitters/common/names.h"
#include "ir/kernel.h"
#include "ir/site.h"

namespace stencilcc::emitters {

// What `--profile` needs to know of a kernel.
struct Profiling {
  std::string file;   // As the report names it.
  ir::Region source;  // Its GTIR before any pass.
};

struct Function {
  const ir::Kernel* kernel = nullptr;
  Names names;  // Those of its parameters and constants are taken, and so is `entry`.
  const Profiling* profiling = nullptr;
};

struct Input {
  std::string unit;     // A name for the file's other functions, which no other file has.
  ir::Dialect dialect;  // Of the kernels.
  std::vector<Function> functions;
};

// In the order in which they run. `entry` is the function's `stencil_entry`.
struct Body {
  std::string before_guard;
  std::string after_guard;  // Obtains the work space.
  std::string is_ready = "stencil_ready(&entry)";
  std::string on_refusal;
  std::string statements;
  std::string leave = "stencil_leave(&entry);\n";
  std::string summary;  // For the function's comment, if it is one nest with none of its own.
  bool leave_gives_one = false;  // `leave` is one call, whose value the function may return.
  std::string enter;             // Takes the place of STENCIL_ENTER, for a tuned function.
};

// None of it is formatted.
struct Code {
  std::vector<Body> bodies;  // For each function.
  std::string definitions;   // What they call, which goes before them.
};

// What a target's `stencil_host_uses` is told, as its arrays may be where the host cannot reach
// them.
struct HostUses {
  bool of_pointers = false;    // Those through which a kernel's arguments are read.
  bool of_statements = false;  // The arrays of the kernel's statements that are in no region.
  bool of_original = false;    // A region's arrays, before its original code runs.
};

struct Target {
  std::string name;  // Also that of its default pipeline.
  std::string summary;
  ir::Platform platform = ir::Platform::Host;
  std::string header = "stencil/runtime.h";  // The run-time header.
  std::string verify_header;        // What takes its place under `--verify`, if it has that.
  std::string profile_header;       // And under `--profile`.
  std::vector<std::string> cflags;  // Beside the include path.
  std::vector<std::string> libs;
  std::function<Code(Input&)> emit;
  // The names in its headers that are set aside for them if the source has them as macros.
  std::vector<std::string> header_words;
  bool writes_cplusplus = false;  // Even for a C source, which then gives two files.
  HostUses host_uses;
  bool distributes = false;     // Its regions are split over MPI's ranks.
  bool calls_catalogs = false;  // It prints the calls that stand for a catalog's kernels.
};

// Tells a region what it is translated for.
void aim_at(const Target& target, ir::Region& region);

// Returns true, so that a target's own file can say `const bool cuda_added = add_target(...)`.
bool add_target(Target target);
const std::map<std::string, Target>& registered_targets();

}  // namespace stencilcc::emitters
