// Places in the user's file, and faults in the input that are found after parsing.
#pragma once

#include <compare>
#include <stdexcept>
#include <string>

namespace stencilcc::ir {

// A place in the main file. Inlined code has the place of its call. Line 0 is "nowhere".
struct Location {
  int line = 0;
  int column = 0;
  int last_line = 0;  // Where the statement ends.
  auto operator<=>(const Location&) const = default;
  // Whether the other starts on one of its lines.
  [[nodiscard]] bool holds(const Location& other) const {
    return line <= other.line && other.line <= last_line;
  }
};

// A fault in the user's input. The driver prints it in Clang's format and exits with status 1.
class InputError : public std::runtime_error {
 public:
  // An empty `file` is the source that is being translated.
  InputError(Location location, const std::string& message, std::string file = "")
      : std::runtime_error(message), location(location), file(std::move(file)) {}
  Location location;
  std::string file;
};

}  // namespace stencilcc::ir
