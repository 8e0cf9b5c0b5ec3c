// Reading files, and a place for those that nobody keeps.
#pragma once

#include <filesystem>
#include <string>

namespace stencilcc::cli {

// Empty if it cannot be read.
std::string contents_of(const std::filesystem::path& file);

// Goes, with all that is in it, when this does.
class TemporaryFolder {
 public:
  // A relative `prefix` is within the system's temporary folder.
  explicit TemporaryFolder(const std::filesystem::path& prefix);
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace stencilcc::cli
