#include "cli/choosing/prompt.h"

#include <llvm/LineEditor/LineEditor.h>
#include <unistd.h>

#include <clocale>
#include <iostream>

#include "cli/files.h"

namespace stencilcc::cli {

struct Prompt::Terminal {
  explicit Terminal(std::FILE* out)
      : editor("stencilcc", (folder / "history").string(), stdin, out, out) {}

  // The editor always saves its lines, and would otherwise leave them in the user's home.
  TemporaryFolder folder{"stencilcc"};
  llvm::LineEditor editor;
};

Prompt::Prompt(std::FILE* out, const Vocabulary& vocabulary) : out_(out) {
  if (isatty(STDIN_FILENO) == 0 || isatty(fileno(out)) == 0) return;
  std::setlocale(LC_CTYPE, "");  // For accents in the names of files.
  terminal_ = std::make_unique<Terminal>(out);
  terminal_->editor.setListCompleter([vocabulary](llvm::StringRef line, std::size_t cursor) {
    line = line.take_front(cursor);
    const std::size_t start = line.find_last_of(" (,") + 1;
    std::vector<llvm::LineEditor::Completion> completions;
    for (const std::string& word : vocabulary(line.take_front(start).str()))
      if (word.starts_with(line.drop_front(start)))
        completions.emplace_back(word.substr(cursor - start), word);
    return completions;
  });
}

Prompt::~Prompt() { std::setlocale(LC_CTYPE, "C"); }

std::string Prompt::ask() {
  if (terminal_) {
    const std::optional<std::string> line = terminal_->editor.readLine();
    return llvm::StringRef(line.value_or("")).trim().str();
  }
  say("stencilcc> ");
  std::string line;
  std::getline(std::cin, line);
  llvm::StringRef text = line;
  text.consume_front("\xEF\xBB\xBF");
  // What came from a pipe is shown, so that the transcript can be read.
  if (isatty(STDIN_FILENO) == 0) say(text.trim().str() + '\n');
  return text.trim().str();
}

void Prompt::say(const std::string& text) const {
  std::fwrite(text.data(), 1, text.size(), out_);
  std::fflush(out_);
}

}  // namespace stencilcc::cli
