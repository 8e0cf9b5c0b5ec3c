#include "cli/plugins.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <llvm/Object/ELFObjectFile.h>
#include <stencilcc/version.h>

#include <algorithm>
#include <span>

#include "cli/installation.h"
#include "emitters/common/emitter.h"
#include "ir/custom_schedules.h"
#include "ir/text/syntax.h"
#include "passes/pipeline/loaded_plugins.h"
#include "passes/pipeline/pipeline.h"

namespace stencilcc::cli {
namespace {

namespace fs = std::filesystem;

class PluginLoader {
 public:
  explicit PluginLoader(fs::path file) : file_(std::move(file)) {}

  void run() const {
    check_interface();
    const std::size_t before = ir::registrations().size();
    // Without a slash, the system would search its own folders.
    if (!dlopen(fs::absolute(file_).c_str(), RTLD_NOW | RTLD_LOCAL))
      fail(fmt::format("cannot load the plug-in: {}", dlerror()));
    const std::span all(ir::registrations());
    for (const ir::Registration& added : all.subspan(before)) {
      check_name(added, all.first(before));
      check_parts(added);
    }
    if (all.size() > before) passes::loaded_plugins().push_back(fs::absolute(file_));
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw ir::InputError({}, cause, file_.string());
  }

  // From the file itself, as code for other headers must not even start.
  void check_interface() const {
    auto library = llvm::object::ObjectFile::createObjectFile(file_.string());
    if (!library) fail("cannot load the plug-in: " + llvm::toString(library.takeError()));
    constexpr llvm::StringLiteral prefix = "stencilcc_interface_";
    bool is_marked = false;
    if (const auto* elf = llvm::dyn_cast<llvm::object::ELFObjectFileBase>(library->getBinary())) {
      for (const llvm::object::ELFSymbolRef& symbol : elf->getDynamicSymbolIterators()) {
        llvm::StringRef name = llvm::expectedToStdOptional(symbol.getName()).value_or("");
        if (!name.consume_front(prefix)) continue;
        is_marked = true;
        if (name != STENCILCC_INTERFACE)
          fail(
              fmt::format("the plug-in was built for interface version {}, and this stencilcc has "
                          "version {}; build it again with this one's headers",
                          name.str(), STENCILCC_INTERFACE));
      }
    }
    if (!is_marked)
      fail("this is not a plug-in: that is a shared library that includes <stencilcc/plugin.h>");
  }

  void check_name(const ir::Registration& added, std::span<const ir::Registration> earlier) const {
    const auto& [kind, name, is_new] = added;
    if (!ir::text::is_name(name) || name.find(':') != std::string::npos)
      fail(fmt::format("the name of the plug-in's {} '{}' must be made of letters, digits and '_'",
                       kind, name));
    // A pipeline's items have one set of names.
    const auto is_step = [](const std::string& what) {
      return what == "pass" || what == "transformation";
    };
    const bool hides_step =
        is_step(kind) && (name == "repeat" || name == "choices" ||
                          std::ranges::any_of(earlier, [&](const ir::Registration& other) {
                            return is_step(other.kind) && other.name == added.name;
                          }));
    const bool hides_file =
        kind == "pipeline" && fs::exists(data_directory("pipelines") / (name + ".yaml"));
    if (!is_new || hides_step || hides_file)
      fail(fmt::format("the plug-in adds the {} '{}', but that name is taken", kind, name));
  }

  void check_parts(const ir::Registration& added) const {
    const std::string& name = added.name;
    const auto require = [&](bool holds, const std::string& fault) {
      if (!holds) fail(fmt::format("the plug-in's {} '{}' {}", added.kind, name, fault));
    };
    const auto& transformations = passes::registered_transformations();
    if (added.kind == "pass") {
      require(bool(passes::registered_passes().at(name).run), "has no 'run'");
    } else if (added.kind == "transformation") {
      require(transformations.at(name).find && transformations.at(name).rewrite,
              "needs both 'find' and 'rewrite'");
    } else if (added.kind == "target") {
      require(bool(emitters::registered_targets().at(name).emit), "has no 'emit'");
      require(std::ranges::count(passes::built_in_pipelines(data_directory("pipelines")), name) > 0,
              "has no pipeline of its name; call add_pipeline");
    } else if (added.kind == "schedule") {
      const ir::ScheduleKind& kind = ir::schedule_kinds().entries().at(name);
      require(bool(kind.write), "has no 'write'");
      require(kind.inner_schedule.empty() || transformations.contains(kind.inner_schedule),
              fmt::format("names the unknown schedule '{}'", kind.inner_schedule));
      require(
          kind.inner_storage.empty() || ir::storage_kinds().entries().contains(kind.inner_storage),
          fmt::format("names the unknown storage '{}'", kind.inner_storage));
    } else if (added.kind == "storage") {
      const ir::StorageKind& kind = ir::storage_kinds().entries().at(name);
      require(!kind.allocate.empty() && !kind.release.empty(),
              "needs both 'allocate' and 'release'");
    }
  }

  fs::path file_;
};

}  // namespace

void load_plugin(const fs::path& file) { PluginLoader(file).run(); }

}  // namespace stencilcc::cli
