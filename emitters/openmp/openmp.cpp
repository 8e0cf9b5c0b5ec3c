// The OpenMP target: in the place of each region, its entry checks, its tuned code and the
// original.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "emitters/emitter.h"
#include "emitters/expressions.h"
#include "emitters/openmp/rows.h"
#include "emitters/openmp/statements.h"
#include "emitters/openmp/timers.h"
#include "emitters/openmp/watches.h"
#include "ir/path.h"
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
    std::string result = checks() + overlaps();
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
  std::string require(const std::string& condition, const std::string& failure) const {
    return fmt::format("stencil_require(&{}, {}, {});\n", entry_, condition, quoted(failure));
  }

  std::string checks() const {
    std::string text;
    for (const Premise& premise : region_->premises)
      text += require(premise.condition, premise.failure);
    for (const Check& check : region_->checks)
      text += require(print_.condition(check.condition), check.failure);
    return text;
  }

  std::string span(const Symbol& symbol, const Span& part) const {
    return fmt::format("STENCIL_SPAN({}, {}, {}, {})", symbol.address, print_.condition(part.when),
                       print_.assigned(part.offsets.first), print_.assigned(part.offsets.last));
  }

  std::string overlaps() {
    std::string text;
    std::map<SymbolId, std::string> names;
    for (const auto& [id, parts] : region_->spans) {
      const Symbol& symbol = (*region_)[id];
      std::string whole = span(symbol, parts.empty() ? Span{boolean(false), {}} : parts[0]);
      for (std::size_t n = 1; n < parts.size(); ++n)
        whole = fmt::format("stencil_hull({}, {})", whole, span(symbol, parts[n]));
      names[id] = names_.fresh(symbol.name + "_span");
      text += fmt::format("const stencil_span {} = {};\n", names[id], whole);
    }
    for (const Overlap& overlap : region_->overlaps) {
      std::vector<std::string> arguments = {"&" + entry_};
      const auto same = constant_value(overlap.same_layout);
      if (!same) arguments.push_back(print_.condition(overlap.same_layout));
      const auto has_span = [&](SymbolId id) { return table_axes((*region_)[id]) == 0; };
      if (!has_span(overlap.symbol) || std::ranges::none_of(overlap.others, has_span)) continue;
      arguments.push_back(names.at(overlap.symbol));
      for (const SymbolId other : overlap.others)
        if (has_span(other)) arguments.push_back(names.at(other));
      const char* variant = same == 0 ? "" : "_OR_SAME";
      text += fmt::format("STENCIL_APART{}{}({});\n", variant, same ? "" : "_IF",
                          fmt::join(arguments, ", "));
    }
    return text + print_row_checks(*region_, print_, names_, entry_, names);
  }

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

// The entry checks read through these, though the source might not.
std::vector<std::string> pointers_read_on_entry(const Region& region) {
  std::vector<std::string> pointers;
  for (const Symbol& symbol : region.symbols)
    for (const std::string& pointer : symbol.through)
      if (std::ranges::count(pointers, pointer) == 0) pointers.push_back(pointer);
  return pointers;
}

// The tuned code of the instantiations for which it is the same.
struct Version {
  std::string code;
  std::vector<std::string> conditions;
};

std::string choose(const std::vector<Version>& versions, const Dialect& dialect,
                   const std::string& entry) {
  if (versions[0].conditions[0].empty()) return versions[0].code + "\n";
  std::string text;
  for (const Version& version : versions) {
    std::vector<std::string> conditions = version.conditions;
    for (std::string& condition : conditions)
      if (conditions.size() > 1 && condition.find("&&") != std::string::npos)
        condition = fmt::format("({})", condition);
    text += fmt::format("if {}({}) {{\n{}\n}} else ", dialect.if_constexpr ? "constexpr " : "",
                        fmt::join(conditions, " || "), version.code);
  }
  return text +
         fmt::format(
             "{{\nstencil_require(&{}, false, \"this instantiation was not translated\");\n}}\n",
             entry);
}

std::string under_preprocessor(const Site& site, const std::string& code,
                               const std::string& entry) {
  if (site.conditions.empty()) return code;
  const std::string all = site.conditions.size() == 1
                              ? site.conditions[0]
                              : fmt::format("({})", fmt::join(site.conditions, ") && ("));
  return fmt::format("#if {}\n{}#else\nstencil_require(&{}, 0, {});\n#endif\n", all, code, entry,
                     quoted("it was translated for #if " + all));
}

std::string emit(const Site& site, const Dialect& dialect,
                 const std::optional<Profiling>& profiling) {
  Names names(dialect);
  names.reserve(site.original);
  for (const Instance& instance : site.instances) {
    names.reserve(instance.condition);
    names.reserve(instance.region);
    for (const Symbol& symbol : instance.region.symbols) names.reserve(symbol.spelling);
  }
  const std::string entry = names.fresh("entry");
  const bool verifies = site.instances[0].region.verification.has_value();
  const std::string trial = verifies ? names.fresh("trial") : "";
  const std::string profile = profiling ? names.fresh("profile") : "";

  std::vector<Version> versions;
  bool is_plain = site.conditions.empty();
  for (std::size_t n = 0; n < site.instances.size(); ++n) {
    const auto& [condition, region, threaded] = site.instances[n];
    std::string code = RegionPrinter(region, dialect, names, entry, trial)
                           .text(profiling ? &profiling->sources[n] : nullptr, profile);
    const std::vector<std::string> pointers = pointers_read_on_entry(region);
    if (!pointers.empty())
      code = fmt::format("if ({}) {{\n{}\n}}", fmt::join(pointers, " && "), code);
    is_plain = is_plain && pointers.empty() && condition.empty();
    auto version = std::ranges::find(versions, code, &Version::code);
    if (version == versions.end()) version = versions.insert(version, {code, {}});
    version->conditions.push_back(condition);
  }

  std::string tuned = under_preprocessor(site, choose(versions, dialect, entry), entry);
  if (verifies)
    tuned = fmt::format("STENCIL_TRIAL({}, &{});\n{}", trial, entry, tuned);
  else if (is_plain)
    tuned = versions[0].code + " else";
  else
    tuned += fmt::format("if (!stencil_is_done(&{}))", entry);
  if (profiling)
    tuned = print_region_timer(profiling->sources[0], profiling->file, profile, entry) + tuned;
  return fmt::format(
      "{{\nstencil_entry {} = stencil_enter({});\n{} {{\n// The original code.\n{}\n}}\n}}", entry,
      quoted(site.instances[0].region.kernel), tuned, site.original);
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

const bool registered = add_target({"openmp",
                                    "C or C++ with OpenMP, in the place of the source's loops",
                                    "stencil/runtime.h",
                                    "stencil/verify.h",
                                    "stencil/profile.h",
                                    compiler_flags(),
                                    {"-fopenmp"},
                                    emit});

}  // namespace
}  // namespace stencilcc::emitters::openmp
