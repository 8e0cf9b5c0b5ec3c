// A file's IR as text: what `--emit` writes, and what may be given back in the file's place.
//
// The text holds only the regions. Its first line names the source, which is read again for all
// that stands around them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "frontend/frontend.h"

namespace stencilcc::cli {

struct Options;

struct StageInput {
  std::string file;
  std::string source;
  int format = 0;
  std::string source_mark;  // The source's, when the text was first written.
  std::vector<ir::Region> regions;
  bool is_edited = false;
};

// One fingerprint of its Definition IR, which outlives a comment, and one of its text, which
// outlives a release.
std::string mark_of_source(const frontend::Source& source);
// `mark` is that of the source before it was lowered.
std::string stage_text(const frontend::Source& lowered, const std::string& mark,
                       const Options& options);

// Nothing if the file is no such text. These two throw ir::InputError.
std::optional<StageInput> read_stage_text(const std::string& file);
// The lines of its regions, if it is from a release that drew other borders.
std::vector<ir::Location> old_borders(const StageInput& stages);
void put_in_place(const StageInput& stages, frontend::Source& source, const Options& options);

}  // namespace stencilcc::cli
