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
  std::string source_mark;  // The fingerprint that the source's Definition IR had.
  std::vector<ir::Region> regions;
  bool is_edited = false;
};

std::string fingerprint_of(const frontend::Source& source);
// `mark` is the fingerprint of the source before it was lowered.
std::string stage_text(const frontend::Source& lowered, const std::string& mark,
                       const Options& options);

// Nothing if the file is no such text. These two throw ir::InputError.
std::optional<StageInput> read_stage_text(const std::string& file);
void put_in_place(const StageInput& stages, frontend::Source& source, const Options& options);

}  // namespace stencilcc::cli
