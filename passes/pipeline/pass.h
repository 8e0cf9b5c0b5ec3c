// What a pass is, and the registry in which pipelines look for one.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "ir/region.h"

namespace stencilcc::passes {

// One sentence of `--explain`.
// What a remark is about, where other code acts on it.
enum class Topic : std::uint8_t { Other, Hint, SequentialLoop, Conflict };

struct Remark {
  ir::Stage stage = ir::Stage::Gtir;
  std::string pass;
  ir::Location location;
  bool applied = false;  // What was done, or else what was not and why.
  std::string text;
  bool is_warning = false;  // It is shown without being asked for.
  Topic topic = Topic::Other;
  bool operator==(const Remark&) const = default;
};

// An integer that a pipeline may set: `MapFusion: {max_fields: 8}`.
struct Option {
  std::string name;
  std::int64_t default_value = 0;
  std::int64_t least = 0;
  std::int64_t most = 0;
  std::string summary;
  std::vector<std::int64_t> worth_trying;  // What `--tune` tries beside the default.
};

// What a running pass is given beside the region.
class Context {
 public:
  Context(std::string pass, ir::Stage stage, std::map<std::string, std::int64_t> options,
          std::vector<Remark>& remarks);

  [[nodiscard]] std::int64_t option(const std::string& name) const { return options_.at(name); }
  // A pass reports each change that it makes, which is also what keeps a `repeat` going.
  void applied(ir::Location location, std::string text);
  void refused(ir::Location location, std::string text);
  void warn(ir::Location location, std::string text);
  // The last remark was about this.
  void about(Topic topic) { remarks_->back().topic = topic; }
  [[nodiscard]] bool changed() const { return changed_; }

 private:
  void add(ir::Location location, bool applied, std::string text, bool is_warning = false);

  std::string pass_;
  ir::Stage stage_;
  std::map<std::string, std::int64_t> options_;
  std::vector<Remark>* remarks_;
  bool changed_ = false;
};

// The platforms that a pass suits.
using Suits = std::set<ir::Platform>;
inline Suits any_platform() {
  return {ir::Platform::Host, ir::Platform::Device, ir::Platform::GridTools};
}

std::string platform_names(const Suits& platforms);

struct Pass {
  std::string name;
  std::string summary;
  // The first stage that it may run in. A GTIR pass may also run on OIR.
  ir::Stage stage = ir::Stage::Gtir;
  std::vector<Option> options;
  std::function<void(ir::Region&, Context&)> run;
  // A schedule is a claim about the loops as they are, which any later rewrite could break. So a
  // pass that gives loops their schedules runs once, after all others, wherever it is listed.
  bool schedules = false;
  Suits suits = {ir::Platform::Host};
  bool decides_at_run_time = false;  // So `--tune` does not try to do without it.
  // The passes that make what it works on. A pipeline may leave them out, but it is an error to
  // run one of them only after this pass.
  std::vector<std::string> needs;
  bool is_last = false;  // Of those that schedule, as no other could follow what it leaves.
};

// Runs a step, and verifies the region if it returns true. An ir::InputError is passed on. Any
// other failure becomes a std::logic_error that names the step.
void run_verified(const std::string& name, ir::Region& region, const std::function<bool()>& step);

// Returns true, so that a pass's own file can say `const bool tiling_added = add_pass(...)`.
bool add_pass(Pass pass);
const std::map<std::string, Pass>& registered_passes();

}  // namespace stencilcc::passes
