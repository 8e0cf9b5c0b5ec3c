#include "passes/pipeline/pass.h"

#include <fmt/format.h>

#include <array>
#include <stdexcept>
#include <utility>

#include "ir/registry.h"
#include "ir/verify.h"

namespace stencilcc::passes {
namespace {

ir::Registry<Pass>& registry() {
  static ir::Registry<Pass> passes("pass");
  return passes;
}

}  // namespace

Context::Context(std::string pass, ir::Stage stage, std::map<std::string, std::int64_t> options,
                 std::vector<Remark>& remarks)
    : pass_(std::move(pass)), stage_(stage), options_(std::move(options)), remarks_(&remarks) {}

void Context::applied(ir::Location location, std::string text) {
  changed_ = true;
  add(location, true, std::move(text));
}

void Context::refused(ir::Location location, std::string text) {
  add(location, false, std::move(text));
}

void Context::warn(ir::Location location, std::string text) {
  add(location, false, std::move(text), true);
}

void Context::add(ir::Location location, bool applied, std::string text, bool is_warning) {
  Remark remark{stage_, pass_, location, applied, std::move(text), is_warning};
  // The later of two equal remarks is kept, so that the order tells what a pass said last.
  std::erase_if(*remarks_, [&](Remark old) {
    old.topic = remark.topic;
    return old == remark;
  });
  remarks_->push_back(std::move(remark));
}

std::string platform_names(const Suits& platforms) {
  constexpr std::array names = {"a CPU", "a GPU", "GridTools"};
  std::string text;
  for (const ir::Platform platform : platforms)
    text += fmt::format("{}{}", text.empty() ? "" : " or ",
                        names.at(static_cast<std::size_t>(platform)));
  return text;
}

void run_verified(const std::string& name, ir::Region& region, const std::function<bool()>& step) {
  try {
    if (step()) ir::verify(region);
  } catch (const ir::InputError&) {
    throw;
  } catch (const std::exception& error) {
    throw std::logic_error(
        fmt::format("{} failed on kernel '{}': {}", name, region.kernel, error.what()));
  }
}

bool add_pass(Pass pass) { return registry().add(std::move(pass)); }

const std::map<std::string, Pass>& registered_passes() { return registry().entries(); }

}  // namespace stencilcc::passes
