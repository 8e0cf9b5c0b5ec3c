#include "emitters/common/site.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "emitters/common/entry_checks.h"

namespace stencilcc::emitters {
using namespace ir;
namespace {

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
                     c_string("it was translated for #if " + all));
}

}  // namespace

Names names_at(const Site& site, const Dialect& dialect) {
  Names names(dialect);
  names.reserve(site.original);
  for (const Instance& instance : site.instances) {
    names.reserve(instance.condition);
    names.reserve(instance.region);
    for (const Symbol& symbol : instance.region.symbols) names.reserve(symbol.spelling);
  }
  return names;
}

std::string print_site(const Site& site, const Dialect& dialect, const SiteParts& parts) {
  std::vector<Version> versions;
  bool is_plain = site.conditions.empty();
  for (std::size_t n = 0; n < site.instances.size(); ++n) {
    const Instance& instance = site.instances[n];
    std::string code = parts.tuned[n];
    const std::vector<std::string> pointers = pointers_read_on_entry(instance.region);
    if (!pointers.empty())
      code = fmt::format("if ({}) {{\n{}\n}}", fmt::join(pointers, " && "), code);
    is_plain = is_plain && pointers.empty() && instance.condition.empty();
    auto version = std::ranges::find(versions, code, &Version::code);
    if (version == versions.end()) version = versions.insert(version, {code, {}});
    version->conditions.push_back(instance.condition);
  }

  std::string tuned = under_preprocessor(site, choose(versions, dialect, parts.entry), parts.entry);
  if (!parts.runs_both)
    tuned = is_plain ? versions[0].code + " else"
                     : fmt::format("{}if (!stencil_is_done(&{}))", tuned, parts.entry);
  return fmt::format(
      "{{\nstencil_entry {} = stencil_enter({});\n{}{} {{\n{}// The original code.\n{}\n}}\n}}",
      parts.entry, c_string(site.instances[0].region.kernel), parts.before, tuned,
      parts.before_original, site.original);
}

}  // namespace stencilcc::emitters
