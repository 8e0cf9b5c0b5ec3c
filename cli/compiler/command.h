// A command line of GCC, Clang or a wrapper of either, taken apart.
#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <string>
#include <vector>

#include "cli/process.h"

namespace stencilcc::cli {

enum class Role : std::uint8_t {
  Source,      // C or C++.
  OtherInput,  // An object, a library, or a source in another language.
  Output,
  Stop,    // -c, -S
  NoCode,  // -E, -M and others after which nothing is compiled.
  Depfile,
  Parsing,       // It bears on how a source is read, and Clang knows it.
  ForcedHeader,  // It is read before the source.
  Linking,

  Other,
};

struct Argument {
  Role role = Role::Other;
  std::string flag;  // `-I` for `-Idir`, the whole of one with no value, or empty for an input.
  std::string value;
  Words words;           // As it was given.
  std::string language;  // For an input, what `-x` said of it, if anything.
};

struct Command {
  Command() = default;
  // Response files are read. With a `folder`, relative paths are taken to start there.
  explicit Command(const Words& words, const std::filesystem::path& folder = {});

  [[nodiscard]] bool has(Role role) const;
  [[nodiscard]] const Argument* last(const std::string& flag) const;
  [[nodiscard]] Command without(std::initializer_list<Role> roles) const;
  // `c` or `c++`.
  [[nodiscard]] std::string language_of(const Argument& source) const;
  void add(const Words& more);
  void add_first(const Words& more);
  void add_input(const std::string& file, const std::string& language = "");
  [[nodiscard]] Words words() const;

  Words compiler;  // `gcc`, or `ccache gcc`.
  std::vector<Argument> arguments;
};

// As a shell would split it, with no expansions.
Words split_words(const std::string& text);

}  // namespace stencilcc::cli
