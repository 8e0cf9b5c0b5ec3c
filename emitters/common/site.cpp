#include "emitters/common/site.h"

#include <fmt/format.h>

#include <algorithm>

#include "emitters/common/arguments.h"
#include "emitters/common/name_lists.h"
#include "ir/identifiers.h"

namespace stencilcc::emitters {
using namespace ir;
namespace {

constexpr const char* done = "stencilcc_is_done";

// What one instance runs: the statements, and then the call, which says whether the work is done.
struct Attempt {
  std::string statements;
  std::string call;
  std::string after_refusal;

  bool operator==(const Attempt&) const = default;
};

class AttemptPrinter {
 public:
  AttemptPrinter(const Site& site, const Instance& instance, const SiteCalls& calls,
                 const SiteSetting& setting)
      : site_(&site),
        calls_(&calls),
        setting_(&setting),
        kernel_(c_string(calls.tuned->kernel)),
        arguments_(
            *calls.source, instance.facts, *setting.dialect,

            std::ranges::any_of(calls.tuned->premises, std::not_fn(&Premise::is_of_layout)) ||
                (!instance.condition.empty() && !setting.dialect->if_constexpr)) {
    if (setting.host_uses.of_pointers)
      arguments_.test_pointers([this](const std::string& pointer) {
        return host_use(pointer, pointer, "reads_through", 0);
      });
  }

  Attempt run() {
    std::vector<std::string> terms;
    std::string stand_in;
    for (const auto& [name, function] : calls_->functions) {
      const std::string call = arguments_.call(name, *function);
      if (function->purpose() == Purpose::AsWritten)
        stand_in = "stencilcc_is_loose() && " + call;
      else
        terms.push_back(call);
    }
    const std::string before = setting_->host_uses.of_statements ? statement_uses() : "";
    std::vector<std::string> tests = reference_uses();
    for (const Premise& premise : calls_->tuned->premises)
      tests.push_back(fmt::format("stencilcc_require({}, {}, {})", kernel_, premise.condition,
                                  c_string(premise.failure)));
    const std::string refusal = setting_->host_uses.of_original
                                    ? original_uses(!tests.empty() && !calls_->tuned->distribution)
                                    : "";
    if (!arguments_.condition().empty()) tests.push_back(arguments_.condition());
    std::string call = fmt::format("{}", fmt::join(terms, " && "));
    if (!stand_in.empty()) {
      std::string uses = refusal;
      std::ranges::replace(uses, ';', ',');
      call = fmt::format(fmt::runtime(terms.size() > 1 ? "(({}) || ({}{}))" : "({} || ({}{}))"),
                         call, uses, stand_in);
    }
    tests.push_back(call);
    // A recorder runs on the host, as the original code does.
    const bool records =
        calls_->tuned->on_device() && calls_->functions[0].function->purpose() == Purpose::Recorder;
    return {arguments_.prelude() + before + (records ? refusal : ""),
            fmt::format("{}", fmt::join(tests, " && ")), refusal};
  }

  // Those that can be named before any of the kernel has run.
  [[nodiscard]] std::string first_uses() const {
    std::string text = unsplit_use("; ");
    std::set<std::string> seen;
    for (const HostUse& use : site_->host_uses)
      if (!use.address.empty() && seen.insert(use.address).second)
        text += host_use(use.address, use.address, "passes_on", use.line) + "; ";
    return text;
  }

 private:
  [[nodiscard]] std::string host_use(const std::string& name, const std::string& address,
                                     const char* use, int line) const {
    // It may be a macro's argument.
    return fmt::format(
        "{}({}, {}, {}, stencilcc_{}, {})", setting_->host_function, kernel_, c_string(name),
        address.find(',') == std::string::npos ? address : "(" + address + ")", use, line);
  }

  // It is not known which arrays a nest uses that is left as written, and none may be a block.
  [[nodiscard]] std::string unsplit_use(const char* ending) const {
    return calls_->tuned->distribution && site_->unsplit_line > 0
               ? host_use("", "0", "falls_back", site_->unsplit_line) + ending
               : "";
  }

  // The region's own memory that a pointer can lead to.
  [[nodiscard]] std::vector<Symbol> shared() const {
    std::vector<Symbol> all;
    for (const KernelParameter& parameter : tuned().parameters)
      if (parameter.passing > Passing::Flag && parameter.passing != Passing::Unset &&
          parameter.source.sharing != Sharing::None)
        all.push_back(arguments_.as_written(tuned(), parameter));
    return all;
  }

  [[nodiscard]] const Kernel& tuned() const {
    return std::ranges::find(calls_->functions, Purpose::Tuned,
                             [](const NamedFunction& each) { return each.function->purpose(); })
        ->function->kernel();
  }

  std::string use_of(const Symbol& symbol, const char* use, int line) {
    return test_of(symbol, use, line) + ";\n";
  }

  std::string test_of(Symbol symbol, const char* use, int line) {
    if (symbol.is_pointee() && !symbol.is_field()) symbol.through.pop_back();
    arguments_.prepare(symbol);
    return host_use(symbol.name, arguments_.guarded(symbol.through, start_of(symbol)), use, line);
  }

  // A reference may be to an element of an array.
  std::vector<std::string> reference_uses() {
    std::vector<std::string> tests;
    for (const KernelParameter& parameter : tuned().parameters)
      if (const Symbol& scalar = parameter.source;
          setting_->host_uses.of_pointers && parameter.passing == Passing::Value &&
          scalar.through.empty() && scalar.sharing == Sharing::Any &&
          (!scalar.type.is_integer() || scalar.spelling == scalar.name) && !scalar.address.empty())
        tests.push_back(test_of(scalar, "reads_through", 0));
    return tests;
  }

  std::string statement_uses() {
    // A use that touches the array goes before one that only hands it on.
    std::vector<HostUse> uses = site_->host_uses;
    std::ranges::stable_partition(uses, &HostUse::is_direct);
    std::string text = site_->kernel_start ? "" : unsplit_use(";\n");
    std::set<std::string> seen;
    for (const HostUse& use : uses) {
      const char* how = use.is_direct && !use.array.empty() ? "touches" : "passes_on";
      if (!use.address.empty() && seen.insert(use.address).second)
        text += host_use(use.address, use.address, how, use.line) + ";\n";
      for (const KernelParameter& parameter : tuned().parameters)
        if (const Symbol& field = parameter.source;
            field.is_field() &&
            (use.array.empty() ||
             std::ranges::count(identifiers_in(field.spelling), use.array) > 0) &&
            seen.insert(field.address).second)
          text += use_of(field, how, use.line);
    }
    return text;
  }

  std::string original_uses(bool may_skip_the_call) {
    NameLists lines;
    for (const Symbol& symbol : shared())
      if (symbol.through.empty() && start_of(symbol) == symbol.name)
        lines.add_last("STENCILCC_FALLS_BACK", setting_->host_function + ", " + kernel_,
                       symbol.name);
      else
        lines.add(use_of(symbol, "falls_back", 0));
    const std::string text = lines.text();
    return may_skip_the_call ? text + host_use("", "0", "falls_back", -1) + ";\n" : text;
  }

  const Site* site_;
  const SiteCalls* calls_;
  const SiteSetting* setting_;
  std::string kernel_;
  SiteArguments arguments_;
};

std::string as_statements(const Attempt& attempt) {
  return fmt::format("{}{} = {};\n{}", attempt.statements, done, attempt.call,
                     attempt.after_refusal.empty()
                         ? ""
                         : fmt::format("if (!{}) {{\n{}}}\n", done, attempt.after_refusal));
}

}  // namespace

SiteCode print_site(const Site& site, const std::vector<SiteCalls>& calls,
                    const SiteSetting& setting) {
  SiteCode code;
  // Instantiations that give the same code share it.
  std::vector<std::pair<Attempt, std::vector<std::string>>> versions;
  for (std::size_t n = 0; n < calls.size(); ++n) {
    AttemptPrinter printer(site, site.instances[n], calls[n], setting);
    const Attempt attempt = printer.run();
    auto version =
        std::ranges::find(versions, attempt, [](const auto& each) { return each.first; });
    if (version == versions.end()) version = versions.insert(version, {attempt, {}});
    version->second.push_back(site.instances[n].condition);
    if (n == 0 && site.kernel_start && calls[n].tuned->distribution)
      code.at_kernel_start = printer.first_uses();
  }
  const Attempt& first = versions[0].first;
  const bool is_template = !site.instances[0].condition.empty();
  const std::string watch = calls[0].functions[0].function->is_watched()
                                ? fmt::format("STENCILCC_WATCH({});\n", watch_name)
                                : "";
  if (!is_template && site.conditions.empty() && !site.is_constexpr) {
    const bool has_braces = site.needs_braces || !watch.empty() || !first.statements.empty();
    const bool is_one_call =
        calls[0].tuned->premises.empty() && first.call.find(" && ") == std::string::npos;
    if (site.ends_function && !has_braces)
      return {fmt::format("if ({}) return;\n{}", first.call, first.after_refusal), "",
              code.at_kernel_start};
    code.opening = fmt::format(
        fmt::runtime(is_one_call ? "{}{}{}if (!{}) {{\n{}" : "{}{}{}if (!({})) {{\n{}"),
        has_braces ? "{\n" : "", watch, first.statements, first.call, first.after_refusal);
    code.closing = has_braces ? "}\n}" : "}";
    return code;
  }
  const auto refusal = [&](const std::string& cause) {
    const std::string kernel = c_string(calls[0].tuned->kernel);
    return fmt::format("stencilcc_require({}, 0, {});\n", kernel, c_string(cause)) +
           (setting.host_uses.of_original
                ? fmt::format("{}({}, \"\", 0, stencilcc_falls_back, -1);\n", setting.host_function,
                              kernel)
                : "");
  };
  std::string text = is_template ? "" : as_statements(first);
  for (auto& [attempt, conditions] : versions) {
    for (std::string& condition : conditions)
      if (conditions.size() > 1 && condition.find("&&") != std::string::npos)
        condition = "(" + condition + ")";
    if (is_template)
      text +=
          fmt::format("if {}({}) {{\n{}}} else ", setting.dialect->if_constexpr ? "constexpr " : "",
                      fmt::join(conditions, " || "), as_statements(attempt));
  }
  if (is_template)
    text +=
        "{\n" + (site.is_automatic ? "" : refusal("this instantiation was not translated")) + "}\n";
  if (!site.conditions.empty()) {
    const std::string all = site.conditions.size() == 1
                                ? site.conditions[0]
                                : fmt::format("({})", fmt::join(site.conditions, ") && ("));
    text = fmt::format("#if {}\n{}#else\n{}#endif\n", all, text,
                       refusal("it was translated for #if " + all));
  }
  if (site.is_constexpr) text = "if (!STENCILCC_IN_COMPILER()) {\n" + text + "}\n";
  code.opening = fmt::format("{{\n{}int {} = 0;\n{}if (!{}) {{\n", watch, done, text, done);
  code.closing = "}\n}";
  return code;
}

}  // namespace stencilcc::emitters
