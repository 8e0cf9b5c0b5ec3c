// The MPI target: in the place of each region, the OpenMP code for one rank's part of it.

#include <fmt/format.h>

#include <algorithm>

#include "emitters/common/emitter.h"
#include "emitters/common/entry_checks.h"
#include "emitters/common/site.h"
#include "emitters/common/work_space.h"
#include "emitters/cpu/flags.h"
#include "emitters/cpu/statements.h"
#include "emitters/mpi/messages.h"
#include "ir/walk.h"

namespace stencilcc::emitters::mpi {
using namespace ir;
namespace {

// Code that is not split would take a block for the whole field.
class BlockGuards {
 public:
  BlockGuards(const Region& region, const Dialect& dialect)
      : region_(&region), dialect_(&dialect), kernel_(c_string(region.kernel)) {}

  void add(const std::string& address, const std::string& cause) {
    if (!address.empty() && guarded_.insert(address).second)
      text += fmt::format("STENCIL_EXPECT_WHOLE({}, {}, {});\n", kernel_, address, c_string(cause));
  }

  void add(SymbolId id, const std::string& cause) {
    const Symbol& field = (*region_)[id];
    if (field.role != Role::External || !field.is_field() || field.sharing == Sharing::None ||
        field.sharing == Sharing::Object)
      return;
    const std::size_t length = text.size();
    add(start_of(field), cause);
    const std::vector<std::string> tests = has_plain_address(field) ? field.through : is_used(id);
    if (tests.empty() || text.size() == length) return;
    text.insert(length, fmt::format("if ({}) ", fmt::join(tests, " && ")));
  }

  std::string text;

 private:
  // An accessor may be asked for an element only if there is one.
  [[nodiscard]] std::vector<std::string> is_used(SymbolId id) const {
    Expr when = boolean(false);
    for (const auto& [view, boxes] : region_->extents)
      for (const Box& box : boxes)
        if (region_->owner(view) == region_->owner(id)) when = either(when, box.when);
    Names names(*dialect_);
    std::vector<std::string> tests = pointers_read_on_entry(*region_);
    tests.push_back("(" + ExpressionPrinter(*region_, *dialect_, names).condition(when) + ")");
    return tests;
  }

  const Region* region_;
  const Dialect* dialect_;
  std::string kernel_;
  std::set<std::string> guarded_;
};

std::string cause_of(const HostUse& use) {
  return fmt::format("line {} uses it outside the loop nests", use.line);
}

// For the arrays that can be named before any of the kernel has run.
BlockGuards first_guards(const Region& region, const Site& site, const Dialect& dialect) {
  BlockGuards guards(region, dialect);
  for (const HostUse& use : site.host_uses) guards.add(use.address, cause_of(use));
  return guards;
}

std::string print_guards(const Region& region, const Site& site, const Dialect& dialect) {
  BlockGuards guards = first_guards(region, site, dialect);
  if (site.kernel_start) guards.text.clear();
  for (const HostUse& use : site.host_uses) {
    const std::string cause = cause_of(use);
    for (const SymbolId id : region.ids()) {
      Names words(dialect);
      words.reserve(region[id].spelling);
      if (use.array.empty() || words.is_taken(use.array)) guards.add(id, cause);
    }
  }
  const Uses used = uses(region.body);
  for (const SymbolId id : region.ids())
    if (used.contains(id) && !region.distribution->parts.contains(region.owner(id)))
      guards.add(region.owner(id), "every rank needs all of it; --explain says why");
  return guards.text;
}

std::string print_region(const Region& region, const Site& site, const Dialect& dialect,
                         Names names, const std::string& entry) {
  const ExpressionPrinter print(region, dialect, names);
  std::string text = print_guards(region, site, dialect);
  if (region.shallow)
    text += fmt::format("stencil_original_if(&{}, {});\n", entry, print.condition(*region.shallow));
  Call call;
  text += print_split(region, print, names, entry, call);
  const Definitions values = define_values(region, print, names, call);
  const std::string checks = print_entry_checks(region, print, names, entry).text;
  const auto [reservations, spaces] = print_work_space(region, print, names, entry);
  const Definitions origins = define_origins(region, print, names, call);

  // The tuned code may hide what only the checks and the original refer to.
  Names inner(dialect);
  inner.inherit(names);
  inner.reserve(region);
  const ExpressionPrinter print_inner(region, dialect, inner);
  const std::string body = cpu::print_statements(
      region, dialect, inner, spaces, {},
      [&](const Stmt& stmt) { return print_on_ranks(region, print_inner, inner, call, stmt); });
  return text +
         with_those_used(
             values,
             fmt::format("{0}{1}if (stencil_all_ready(&{2})) {{\n{3}stencil_finish(&{2});\n}}",
                         checks, reservations, call.name, with_those_used(origins, body)));
}

Code emit(const Input& input) {
  Code code;
  for (const Site& site : input.sites) {
    Names names = names_at(site, input.dialect);
    SiteParts parts{.entry = names.fresh("entry")};
    for (const Instance& instance : site.instances)
      parts.tuned.push_back(print_region(instance.region, site, input.dialect, names, parts.entry));
    if (std::string first = first_guards(site.instances[0].region, site, input.dialect).text;
        site.kernel_start && !first.empty()) {
      first.pop_back();
      std::ranges::replace(first, '\n', ' ');
      code.insertions[*site.kernel_start] = first;
    }
    BlockGuards guards(site.instances[0].region, input.dialect);
    for (const SymbolId id : site.instances[0].region.ids())
      guards.add(id, "the original code would have to run");
    parts.before_original = guards.text;
    code.sites.push_back(print_site(site, input.dialect, parts));
  }
  return code;
}

const bool mpi_added =
    add_target({.name = "mpi",
                .summary = "The OpenMP code, with each rank of MPI on its own part",
                .header = "stencil/mpi.h",
                .cflags = cpu::compiler_flags(),
                .libs = {"-fopenmp", "-lm"},
                .emit = emit,
                .distributes = true});

}  // namespace
}  // namespace stencilcc::emitters::mpi
