#include "cli/files.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

#include "ir/diagnostic.h"

namespace stencilcc::cli {

namespace fs = std::filesystem;

std::string contents_of(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file, std::ios::binary).rdbuf();
  return text.str();
}

TemporaryFolder::TemporaryFolder(const fs::path& prefix) {
  const char* system = std::getenv("TMPDIR");
  std::string name =
      fs::absolute((system && *system ? system : "/tmp") / prefix).string() + "-XXXXXX";
  if (!mkdtemp(name.data()))
    throw ir::InputError({}, std::string("cannot make a temporary folder: ") + std::strerror(errno),
                         fs::path(name).parent_path().string());
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace stencilcc::cli
