#include "emitters/common/unit.h"

#include <fmt/format.h>

#include <deque>
#include <filesystem>
#include <regex>

#include <algorithm>
#include <cctype>
#include "emitters/common/as_written.h"
#include "emitters/common/definitions.h"
#include "emitters/common/site.h"
#include "emitters/common/source_lines.h"
#include "ir/identifiers.h"

namespace stencilcc::emitters {
using namespace ir;
namespace {

class UnitPrinter {
 public:
  UnitPrinter(const Target& target, const UnitSetting& setting)
      : target_(&target),
        setting_(&setting),
        dialect_(setting.dialect),
        // A header may be included twice, and beside any other.
        is_shared_(setting.is_apart ||
                   std::filesystem::path(setting.file).extension().string().starts_with(".h")) {
    dialect_.cplusplus = dialect_.cplusplus || target.writes_cplusplus;
  }

  Unit run(const std::vector<Site>& sites, std::vector<std::vector<Outlined>> outlined) {
    Input input{.dialect = dialect_};
    std::vector<std::vector<SiteCalls>> calls(sites.size());
    std::map<const KernelFunction*, Body> bodies;
    std::vector<const KernelFunction*> tuned;
    for (std::size_t n = 0; n < sites.size(); ++n) {
      for (std::size_t instance = 0; instance < outlined[n].size(); ++instance) {
        Outlined& each = outlined[n][instance];
        SiteCalls& own =
            calls[n].emplace_back(SiteCalls{each.source, &sites[n].instances[instance].region});
        const auto add = [&](Kernel& kernel, Purpose purpose, bool is_watched) {
          needs_.add(kernel.region);
          return own.functions
              .emplace_back(NamedFunction{
                  "", &functions_.emplace_back(std::move(kernel), dialect_, purpose, is_watched)})
              .function;
        };
        for (auto& [kernel, inexact] : each.recorders) {
          const KernelFunction* recorder = add(kernel, Purpose::Recorder, true);
          bodies[recorder] = print_recorder(*recorder, dialect_, inexact);
        }
        tuned.push_back(add(each.tuned, Purpose::Tuned, each.profiling || !each.recorders.empty()));
        input.functions.push_back({&tuned.back()->kernel(), tuned.back()->names(),
                                   each.profiling ? &*each.profiling : nullptr});
        if (!each.as_written) continue;
        const KernelFunction* plain = add(*each.as_written, Purpose::AsWritten, false);
        bodies[plain] = print_as_written(*plain, dialect_);
      }
    }
    const Code code = emit(input);
    for (std::size_t n = 0; n < tuned.size(); ++n) bodies[tuned[n]] = code.bodies.at(n);
    unit_ = {needs_.includes(), needs_.text(), code.definitions};
    unit_.has_assertions = needs_.has_assertions;
    const SiteSetting setting{&setting_->dialect, target_->host_uses, define_host_function()};
    for (std::size_t n = 0; n < sites.size(); ++n) {
      for (SiteCalls& own : calls[n])
        for (NamedFunction& each : own.functions)
          each.name = define(*each.function, bodies.at(each.function),
                             own.functions[0].function->purpose() == Purpose::Recorder);
      unit_.sites.push_back(print_site(sites[n], calls[n], setting));
    }
    if (is_shared_ && !setting_->is_apart)
      unit_.kernels = fmt::format("#ifndef {0}\n#define {0}\n{1}#endif\n",
                                  marked_name("STENCILCC_KERNELS", unit_.kernels), unit_.kernels);
    return std::move(unit_);
  }

 private:
  Code emit(Input input) {
    input.unit = in_ascii("stencilcc_" + std::filesystem::path(setting_->file).stem().string());
    Input first = input;
    Code code = target_->emit(first);
    mark_ = dialect_.build_mark + code.definitions;
    if (!is_shared_ || code.definitions.empty()) return code;
    input.unit = marked_name(input.unit, mark_);
    return target_->emit(input);
  }

  // `text` tells the function from others with that hint.
  std::string name_for(const std::string& hint, const std::string& text) {
    const std::string name =
        is_shared_ ? marked_name(in_ascii("stencilcc_" + hint), mark_ + setting_->file + text)
                   : unused_name(hint, [&](const std::string& each) {
                       return setting_->identifiers->contains(each) ||
                              dialect_.macros.contains(each) || taken_.contains(each);
                     });
    return *taken_.insert(name).first;
  }

  [[nodiscard]] const char* linkage() const {
    return setting_->is_apart ? "STENCIL_EXPORTED" : "static";
  }

  std::string add_function(const std::string& hint, const std::string& attributes,
                           const std::string& comment,
                           const std::pair<std::string, std::string>& parameters,
                           const std::string& body) {
    const auto [entry, is_new] = names_.try_emplace(hint + parameters.first + body);
    if (!is_new) return entry->second;
    entry->second = name_for(hint, comment + entry->first);
    unit_.kernels += fmt::format("\n{}{} {}int {}{} {}", comment, linkage(), attributes,
                                 entry->second, parameters.first, body);
    unit_.declarations +=
        fmt::format("STENCILCC_KERNEL int {}{};\n", entry->second, parameters.second);
    return entry->second;
  }

  std::string define(const KernelFunction& function, const Body& parts, bool is_verified) {
    static const std::map<Purpose, std::pair<const char*, const char*>> words = {
        {Purpose::Tuned, {"_tuned", ""}},
        {Purpose::AsWritten,
         {"_as_written", ", for a compiler that would fuse or regroup their arithmetic"}},
        {Purpose::Recorder, {"_noted", ", to note what they store to"}}};
    const Region& region = function.kernel().region;
    const bool is_tuned = function.purpose() == Purpose::Tuned;
    const auto& [ending, reason] = words.at(function.purpose());
    const std::string name =
        std::ranges::none_of(
            region.kernel,
            [](char c) {
              return c != '_' && (c == ' ' || std::ispunct(static_cast<unsigned char>(c)) != 0);
            })
            ? region.kernel
            : in_ascii(region.kernel);
    return add_function(
        name + ending, is_tuned ? "STENCIL_TUNED " : "STENCIL_AS_WRITTEN ",
        comment(fmt::format("{} of {}{}.", SourceLines(region.location).title(), setting_->file,
                            parts.summary.empty() ? reason : ": " + parts.summary)) +
            (dialect_.marks_lines ? fmt::format("#line {}\n", region.location.line) : ""),
        {function.parameters(dialect_), function.parameters(setting_->dialect)},
        function.body(parts, is_tuned && is_verified));
  }

  std::string define_host_function() {
    const HostUses& uses = target_->host_uses;
    if (!uses.of_pointers && !uses.of_statements && !uses.of_original) return "";
    if (!setting_->is_apart) return "STENCIL_HOST_USES";
    std::string name = name_for(
        in_ascii("in_" + std::filesystem::path(setting_->file).stem().string()) + "_host_uses", "");
    unit_.kernels += fmt::format("\n{} STENCIL_DEFINE_HOST_USES({});\n", linkage(), name);
    unit_.declarations += fmt::format("STENCILCC_KERNEL STENCILCC_HOST_USES({});\n", name);
    return name;
  }

  const Target* target_;
  const UnitSetting* setting_;
  Dialect dialect_;  // Of the kernels.
  bool is_shared_;
  std::deque<KernelFunction> functions_;
  Prerequisites needs_;
  std::string mark_;
  std::map<std::string, std::string> names_;  // By the text.
  std::set<std::string> taken_;
  Unit unit_;
};

}  // namespace

std::string in_ascii(const std::string& name) {
  static const std::regex others("[^A-Za-z0-9]+");
  return std::regex_replace(name, others, "_");
}

std::string marked_name(const std::string& name, const std::string& text) {
  return fmt::format("{}_{:08x}", name, static_cast<std::uint32_t>(std::hash<std::string>()(text)));
}

Unit print_unit(const Target& target, const std::vector<Site>& sites,
                std::vector<std::vector<Outlined>> outlined, const UnitSetting& setting) {
  return UnitPrinter(target, setting).run(sites, std::move(outlined));
}

}  // namespace stencilcc::emitters
