// What has been built, by the contents of all that went into it.
//
//   CACHE/REQUEST/ENTRY/   has the products, the compiler's log, and `inputs`
//
// The request's name is a hash of what is known without a compiler. Its entries differ in the
// compiler and in the headers and libraries that were found. An entry appears in one step, and is
// never changed.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace stencilcc::cli {

// Lists of texts that differ have hashes that differ.
std::string hash_of(const std::vector<std::string>& texts);

struct Dependencies {
  std::vector<std::string> read;
  std::vector<std::string> missing;  // Each would have been read, had it been there.
};

class Cache {
 public:
  explicit Cache(const std::string& request);

  // The entry last used whose inputs are as they were. With no `compiler`, the system's files do
  // not count, nor do any that this machine lacks.
  [[nodiscard]] std::optional<std::filesystem::path> find(
      const std::optional<std::string>& compiler) const;

  // Unless `reuse` finds one, has `build` fill a folder and say what it read. Of several processes
  // with one request, one builds while the others wait.
  using Builder = std::function<Dependencies(const std::filesystem::path&)>;
  [[nodiscard]] std::filesystem::path get(const std::string& compiler, bool reuse,
                                          const Builder& build) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace stencilcc::cli
