// Translates a file, and compiles and links the result.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "cli/building/cache.h"
#include "cli/compiler/view.h"
#include "cli/files.h"
#include "cli/options.h"

namespace stencilcc::cli {

class Builder {
 public:
  explicit Builder(const Options& options);

  // It differs if the compiler or stencilcc could build something else from the same files.
  [[nodiscard]] std::string tools_hash() const;
  // False with a source in another language, such as Fortran, whose modules are not followed.
  [[nodiscard]] bool knows_its_inputs() const;
  // Writes `product`, `log` and `bindings/` into the folder.
  Dependencies fill(const std::filesystem::path& entry);

 private:
  [[nodiscard]] Command compile_command(bool is_c) const;
  std::string compile(const std::filesystem::path& file, bool is_c, Part part,
                      const TemporaryFolder& work);
  void note_missing_headers(const Command& command, const std::filesystem::path& depfile);
  void link(const Words& objects, const Words& libraries, const std::filesystem::path& product,
            const TemporaryFolder& work);
  void run(const Command& command, const std::filesystem::path& depfile);

  const Options* options_;
  bool is_c_;
  bool with_nvcc_;
  Command flags_;  // Those of --compile-flags and --link-flags, with the compiler.
  View view_;
  std::set<std::string> read_;
  std::set<std::string> missing_;
  std::string log_;
  int objects_ = 0;
};

}  // namespace stencilcc::cli
