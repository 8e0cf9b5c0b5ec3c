// The OpenMP target: in the place of each region, its entry checks, its tuned code and the
// original.

#include <fmt/format.h>

#include <utility>

#include "emitters/common/emitter.h"
#include "emitters/common/entry_checks.h"
#include "emitters/common/site.h"
#include "emitters/common/work_space.h"
#include "emitters/cpu/flags.h"
#include "emitters/cpu/statements.h"
#include "emitters/cpu/timers.h"
#include "emitters/cpu/watches.h"

namespace stencilcc::emitters::cpu {
using namespace ir;
namespace {

// Prints one region from its entry checks to the end of its tuned code.
class RegionPrinter {
 public:
  RegionPrinter(const Region& region, const Dialect& dialect, Names names, std::string entry,
                std::string trial)
      : region_(&region),
        dialect_(&dialect),
        names_(std::move(names)),
        entry_(std::move(entry)),
        trial_(std::move(trial)),
        print_(region, dialect, names_) {}

  // With a `source`, the nests are timed by the variable `profile`.
  std::string text(const Region* source, const std::string& profile) {
    const std::optional<Verification>& verification = region_->verification;
    if (verification && !verification->refusal.empty())
      return "// Not verified: " + verification->refusal + ".\n";
    std::string result = print_entry_checks(*region_, print_, names_, entry_).text;
    if (region_->small)
      result +=
          fmt::format("stencil_skip_if(&{}, {});\n", entry_, print_.condition(*region_->small));
    const auto [reservations, spaces] = print_work_space(*region_, print_, names_, entry_);
    result += reservations;
    if (verification) result += print_watches(*region_, print_, trial_);
    // The tuned code may hide what only the checks and the original refer to.
    Names inner(*dialect_);
    inner.inherit(names_);
    inner.reserve(*region_);
    std::string body =
        source ? print_timed_statements(*region_, *dialect_, inner, spaces, *source, profile)
               : print_statements(*region_, *dialect_, inner, spaces);
    if (verification) body += fmt::format("stencil_set_aside(&{});\n", trial_);
    return result +
           fmt::format("if (stencil_ready(&{0})) {{\n{1}stencil_leave(&{0});\n}}", entry_, body);
  }

 private:
  const Region* region_;
  const Dialect* dialect_;
  Names names_;
  std::string entry_;
  std::string trial_;
  ExpressionPrinter print_;
};

std::string emit_site(const Site& site, const Dialect& dialect,
                      const std::optional<Profiling>& profiling) {
  Names names = names_at(site, dialect);
  SiteParts parts{.entry = names.fresh("entry"),
                  .runs_both = site.instances[0].region.verification.has_value()};
  const std::string trial = parts.runs_both ? names.fresh("trial") : "";
  const std::string profile = profiling ? names.fresh("profile") : "";
  if (profiling)
    parts.before = print_region_timer(profiling->sources[0], profiling->file, profile, parts.entry);
  if (parts.runs_both) parts.before += fmt::format("STENCIL_TRIAL({}, &{});\n", trial, parts.entry);
  for (std::size_t n = 0; n < site.instances.size(); ++n)
    parts.tuned.push_back(
        RegionPrinter(site.instances[n].region, dialect, names, parts.entry, trial)
            .text(profiling ? &profiling->sources[n] : nullptr, profile));
  return print_site(site, dialect, parts);
}

Code emit(const Input& input) {
  Code code;
  for (std::size_t n = 0; n < input.sites.size(); ++n)
    code.sites.push_back(emit_site(input.sites[n], input.dialect, input.profilings[n]));
  return code;
}

const bool openmp_added =
    add_target({.name = "openmp",
                .summary = "C or C++ with OpenMP, in the place of the source's loops",
                .header = "stencil/runtime.h",
                .verify_header = "stencil/verify.h",
                .profile_header = "stencil/profile.h",
                .cflags = compiler_flags(),
                .libs = {"-fopenmp"},
                .emit = emit,
                .calls_catalogs = true});

}  // namespace
}  // namespace stencilcc::emitters::cpu
