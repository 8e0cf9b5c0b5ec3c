// The OpenMP target: in the place of each region, its entry checks, its tuned code and the
// original.

#include <fmt/format.h>

#include <algorithm>

#include "emitters/emitter.h"
#include "emitters/entry_checks.h"
#include "emitters/openmp/statements.h"
#include "emitters/openmp/timers.h"
#include "emitters/openmp/watches.h"
#include "emitters/site.h"
#include "ir/walk.h"

namespace stencilcc::emitters::openmp {
using namespace ir;
namespace {

// Those that the statements read, or that the shapes of their arrays and other settings do.
std::set<SymbolId> settings_for(const Region& region, const Uses& used) {
  std::set<SymbolId> seen;
  std::function<void(SymbolId)> need;
  const auto need_reads = [&](const std::optional<Expr>& expr) {
    visit(expr.value_or(Expr()), [&](const Expr& node) {
      if (node->op == Op::Read) need(node->symbol);
    });
  };
  need = [&](SymbolId id) {
    if (!seen.insert(id).second) return;
    need_reads(region[id].definition);
    need_reads(region[id].size);
    for (const Axis& axis : region[id].axes) need_reads(axis.stride);
  };
  std::ranges::for_each(used.read, need);
  std::ranges::for_each(used.written, need);
  std::erase_if(seen, [&](SymbolId id) { return region[id].role != Role::Setting; });
  return seen;
}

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
    result += work_space();
    if (verification) result += print_watches(*region_, print_, trial_);
    // The tuned code may hide what only the checks and the original refer to.
    Names inner(*dialect_);
    inner.inherit(names_);
    inner.reserve(*region_);
    std::string body =
        source ? print_timed_statements(*region_, *dialect_, inner, spaces_, *source, profile)
               : print_statements(*region_, *dialect_, inner, spaces_);
    if (verification) body += fmt::format("stencil_set_aside(&{});\n", trial_);
    return result +
           fmt::format("if (stencil_ready(&{0})) {{\n{1}stencil_leave(&{0});\n}}", entry_, body);
  }

 private:
  std::string work_space() {
    std::string text;
    const Uses used = uses(region_->body);
    for (const SymbolId id : settings_for(*region_, used)) {
      const Symbol& symbol = (*region_)[id];
      text += fmt::format("const long {} = {};\n", names_.declare(*region_, id),
                          print_.assigned(*symbol.definition));
    }
    for (const SymbolId id : used.written) {
      const Symbol& symbol = (*region_)[id];
      if (symbol.view_of ||
          (symbol.storage != Storage::Heap && symbol.storage != Storage::PerThread))
        continue;
      spaces_[id] = names_.fresh(symbol.name + "_space");
      text += fmt::format("const stencil_space {} = stencil_reserve{}(&{}, {}, sizeof({}));\n",
                          spaces_[id], symbol.storage == Storage::PerThread ? "_per_thread" : "",
                          entry_, print_.assigned(*symbol.size), print_.type(symbol.type));
    }
    return text;
  }

  const Region* region_;
  const Dialect* dialect_;
  Names names_;
  std::string entry_;
  std::string trial_;
  ExpressionPrinter print_;
  std::map<SymbolId, std::string> spaces_;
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

// Only the first two bear on results. Without the rest g++ vectorises neither a floating ?: on AVX2
// nor a square root, a short loop's speed depends on where its code happens to lie, and both
// compilers use half of each vector on Intel's processors with AVX-512.
std::vector<std::string> compiler_flags() {
  return {"-fopenmp",
          "-ffp-contract=off",
          "-fno-trapping-math",
          "-fno-math-errno",
          "-falign-loops=32",
#ifdef __x86_64__
          "-mprefer-vector-width=512"
#endif
  };
}

const bool openmp_added = add_target({"openmp",
                                      "C or C++ with OpenMP, in the place of the source's loops",
                                      Platform::Host,
                                      "stencil/runtime.h",
                                      "stencil/verify.h",
                                      "stencil/profile.h",
                                      compiler_flags(),
                                      {"-fopenmp"},
                                      emit});

}  // namespace
}  // namespace stencilcc::emitters::openmp
