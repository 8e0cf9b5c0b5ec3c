// The frontend: from a C or C++ file to Definition IR, and from new code back into that file.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "ir/site.h"

namespace stencilcc::frontend {

// Functions to treat as annotated: `NAME CLAUSES` on each line, and comments after `#`.
struct KernelList {
  std::string origin;  // What diagnostics call it.
  std::string text;
};

struct Options {
  std::string file;
  std::vector<std::string> clang_flags;  // -I, -D, -std and whatever follows `--`.
  bool warnings_are_errors = false;      // Ours, not Clang's.
  std::vector<KernelList> kernels;
  bool for_device =
      false;  // The arrays may be where the statements outside the sites cannot reach.
};

// Bytes of the file, from `begin` up to `end`.
struct Stretch {
  std::size_t begin = 0;
  std::size_t end = 0;
};

struct Source {
  std::string text;
  ir::Dialect dialect;
  std::vector<ir::Site> sites;   // In the order of the file; none overlap.
  std::vector<Stretch> pragmas;  // Our own, outside the sites.
};

// Diagnostics go to standard error. After an error there is no result.
std::optional<Source> parse(const Options& options);

// The file with each site replaced by its formatted code, without our pragmas, and with
// `preamble` as its first lines.
std::string splice(const Source& source, const std::vector<std::string>& replacements,
                   const std::string& preamble);

// Lays out declarations.
std::string format_file(const std::string& code);

}  // namespace stencilcc::frontend
