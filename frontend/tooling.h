// What Clang's libraries can tell of a build without parsing it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/frontend.h"

namespace stencilcc::frontend {

struct IncludeLine {
  std::string name;  // Empty if a macro gives it.
  bool is_quoted = false;
  Stretch place;                // Of the name with its quotes.
  std::optional<Stretch> next;  // Of the word `include_next`, if it is that.
};

// Those of every branch, but none in a comment or a string.
std::vector<IncludeLine> include_lines(std::string_view text);

struct RecordedCommand {
  std::string folder;
  std::vector<std::string> words;  // The compiler first.
};

// The absolute paths in the folder's compile_commands.json, in order. Throws ir::InputError.
std::vector<std::string> recorded_files(const std::string& folder);
// From the folder's compile_commands.json or compile_flags.txt. A file that is not listed gets the
// command of the most similar one. Throws ir::InputError.
RecordedCommand recorded_command(const std::string& folder, const std::string& file);

}  // namespace stencilcc::frontend
