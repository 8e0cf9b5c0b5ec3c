// Lines from standard input, with editing, recall and completion if that is a terminal.
#pragma once

#include <cstdio>
#include <functional>
#include <memory>
#include <string>

#include "cli/process.h"

namespace stencilcc::cli {

class Prompt {
 public:
  // Is given what stands before the word that is being typed, and returns the words that may
  // follow.
  using Vocabulary = std::function<Words(const std::string&)>;

  Prompt(std::FILE* out, const Vocabulary& vocabulary);
  ~Prompt();
  Prompt(const Prompt&) = delete;
  Prompt& operator=(const Prompt&) = delete;

  // Without white space at its ends. Empty at the end of the input too.
  std::string ask();
  void say(const std::string& text) const;

 private:
  struct Terminal;
  std::FILE* out_;
  std::unique_ptr<Terminal> terminal_;
};

}  // namespace stencilcc::cli
