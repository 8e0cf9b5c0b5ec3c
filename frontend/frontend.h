// The frontend: from a C or C++ file to Definition IR, and from new code back into that file.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "frontend/outline.h"
#include "ir/interface.h"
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
  bool for_device = false;  // The arrays may be where statements outside the sites cannot reach.
  // The kernels run on the host's own threads, where they may end the program as the source does.
  bool for_host = false;
  std::string resources;  // The folder above Clang's own headers.
  // What the compiler of the output predefines, if that is known.
  std::map<std::string, std::string> compiler_macros;
  bool has_openmp = true;  // False if its directives are known to be dormant.
  // If not empty, the only runs of statements that may be regions: those of IR text from a release
  // that drew other borders.
  std::vector<ir::Location> only_regions;
  // The file is any of a build's. So the kernels in its headers are translated too, and it is no
  // error if there are none, or if Clang cannot parse it.
  bool is_any_file = false;
  // Each function is a kernel. What cannot be translated in those that are not annotated is left
  // silently, and it is no error if Clang cannot parse the file.
  bool is_automatic = false;
  // Functions may run on a device, or without the C library, so none is taken unasked.
  bool is_restricted = false;
  bool with_outline = false;
  bool with_interfaces = false;
  std::vector<std::string> catalog_kernels;  // The names that `use` may give.
};

// Bytes of the file, from `begin` up to `end`.
struct Stretch {
  std::size_t begin = 0;
  std::size_t end = 0;
};

// Why a statement with a loop is left as written.
struct Obstacle {
  ir::Location statement;
  ir::Location place;
  std::string text;  // The cause, and the way out.
  std::string kind;  // The same without the names.
};

// A function that is taken as a kernel.
struct Function {
  std::string name;
  int line = 0;
  Stretch text;
  bool is_automatic = false;
  std::vector<Obstacle> obstacles;  // Those of statements around sites too.
};

struct Source {
  std::string file;
  std::string text;
  ir::Dialect dialect;
  std::vector<ir::Site> sites;   // In the order of the file. Only inner ones overlap others.
  std::vector<Stretch> pragmas;  // Our own.
  std::vector<Function> functions;
  std::vector<ir::Interface> interfaces;
  std::multimap<std::size_t, std::string> insertions;  // Text for the kernels' own lines.
  std::set<std::string> early_macros;  // Those that a flag or a forced header defines.
  std::string
      library_settings;  // Its own `#define _GNU_SOURCE` and such, before any system header.
  std::set<std::string> identifiers;  // All that the file and its headers use.
  // The user's own with the run-time headers' prefix, and whether each is declared at file scope.
  std::map<std::string, bool> clashing_names;
  bool reads_line_numbers = false;  // As with __LINE__.
  std::string text_mark;            // A hash of the file, the user's headers and the -D flags.
};

// An `#include` that was carried out, or passed over because it had been.
struct Inclusion {
  std::string includer;  // Empty for the command line.
  std::string name;      // As it is written.
  std::string file;
  Stretch place;  // Of the name with its quotes, or of the macro that gives it.
  bool is_system = false;
};

struct Reading {
  std::vector<Source> sources;  // The file's own, and then those of its headers with kernels.
  std::vector<Inclusion> inclusions;
  Outline outline;
  std::string failure;  // Clang's first error, if that is why there are no sources.
};

// The user's last word on the language decides, and otherwise the file's extension.
bool is_c(const Options& options);

// Diagnostics go to standard error. After an error there is no result.
std::optional<Reading> parse(const Options& options);

// The file with each site's code around its statements, without our pragmas, and with `preamble` as
// its first lines. If the dialect marks lines, each line is tied to its origin.
std::string splice(const Source& source, const std::vector<ir::SiteCode>& sites,
                   const std::string& preamble);

// Lays out declarations that were made from the source.
std::string format_file(const Source& source, const std::string& code);

}  // namespace stencilcc::frontend
