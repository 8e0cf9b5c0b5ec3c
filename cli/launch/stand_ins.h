// The files that a compiler is given in the place of a source and of its headers.
//
// A translated header is only read if each file on the way to it names the translation. So those
// files have stand-ins too, which differ from them in their `#include` lines alone.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "frontend/frontend.h"

namespace stencilcc::cli {

class StandIns {
 public:
  // `texts` has the translation of each of the reading's sources. All is written into `folder`.
  StandIns(const frontend::Reading& reading, const std::vector<std::string>& texts,
           const std::filesystem::path& folder);

  // The file itself if it has none.
  [[nodiscard]] std::string of(const std::string& file) const;
  // For each path that the compiler now meets, the user's name for that file.
  [[nodiscard]] const std::map<std::string, std::string>& names() const { return names_; }
  // The folders in which a macro may name a header, as it stood beside its includer.
  [[nodiscard]] const std::vector<std::string>& folders() const { return folders_; }

 private:
  struct File {
    std::string name;
    std::string text;
    std::filesystem::path path;
  };
  std::string redirected(const File& file, const std::vector<frontend::Inclusion>& inclusions);

  std::map<std::filesystem::path, File> files_;  // By their canonical paths.
  std::map<std::string, std::string> names_;
  std::vector<std::string> folders_;
};

}  // namespace stencilcc::cli
