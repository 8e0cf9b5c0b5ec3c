#include "cli/choosing/optimiser.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "cli/choosing/chooser.h"
#include "cli/choosing/prompt.h"
#include "cli/diff.h"
#include "cli/files.h"
#include "cli/installation.h"
#include "cli/output.h"
#include "cli/quoting.h"
#include "cli/translate.h"
#include "passes/pipeline/suggest.h"

namespace stencilcc::cli {
namespace {

constexpr std::string_view optimiser_help =
    R"(A choice is a match's number or a name, with any options in parentheses:
  3    MapTiling$0(tile_sizes=(32, 8))    StripMining@12    Vectorize@out.i    LineBuffers
  @ takes a line of the source or a loop, and Name(apply=everywhere) takes every match.
list             every legal match
why NAME         a transformation's options and matches, and what forbids those that it refuses
show [code|oir]  the loops as they are now; the output; the OIR behind it
diff [code|oir]  what the last choice changed in those
history          the choices so far
undo             takes the last one back
save FILE        writes a pipeline that replays them, for --pipeline
An empty line, or the end of the input, writes the output.
)";

const Words& command_names() {
  static const Words names = {"diff", "help", "history", "list", "save", "show", "undo", "why"};
  return names;
}

bool holds_pipeline(const std::string& file) {
  try {
    passes::load_pipeline(file, data_directory("pipelines"));
    return true;
  } catch (const ir::InputError&) {
    return contents_of(file).empty();
  }
}

class Optimiser {
 public:
  Optimiser(const Input& input, const Options& options)
      : input_(&input),
        options_(&options),
        states_{Chooser(input.source(), input.pipeline, options)},
        // Without -o, standard output is for the code.
        prompt_(options.output.empty() ? stderr : stdout,
                [this](const std::string& line) { return words_after(line); }) {}

  passes::Pipeline run() {
    prompt_.say(new_warnings(states_.back()) + states_.back().shortlist() +
                "Choose a number or a name, or type 'help'. An empty line finishes.\n");
    for (std::string line; !(line = prompt_.ask()).empty();) {
      try {
        prompt_.say(answer_to(line));
      } catch (const ir::InputError& error) {
        prompt_.say(fmt::format("error: {}{}\n", error.file.empty() ? "" : error.file + ": ",
                                error.what()));
      } catch (const UsageError& error) {
        prompt_.say(fmt::format("error: {}\n", error.what()));
      }
    }
    return states_.back().pipeline();
  }

 private:
  std::string answer_to(const std::string& line) {
    const auto [first, rest] = llvm::getToken(line);
    const std::string argument = rest.trim().str();
    Chooser& now = states_.back();
    if (first == "why" && !argument.empty())
      return now.why(argument.substr(0, argument.find_first_of("$@(")));
    if (first == "save" && !argument.empty())
      return save(split_words(argument).size() == 1 ? split_words(argument)[0] : argument);
    if (first == "why" || first == "save")
      throw UsageError(first == "why" ? "write 'why NAME'" : "write 'save FILE'");
    if (first == "show") return view(now, argument);
    if (first == "diff") return last_change(argument);
    if (first == "help") return std::string(optimiser_help);
    if (line == "list") return now.listing(false);
    if (line == "history") return history();
    if (line == "undo") return undo();
    if (first == "quit" || first == "exit")
      throw UsageError("an empty line finishes; Ctrl-C leaves without writing");
    if (std::ranges::count(command_names(), first.str()) > 0)
      throw UsageError(fmt::format("nothing may follow '{}'", first.str()));
    const Words known = words_after("");
    if (std::ranges::all_of(first, llvm::isAlpha) && std::ranges::count(known, first.str()) == 0)
      throw UsageError(passes::unknown_name("command or transformation", first.str(), known));

    Chooser next = now;
    std::string said = next.choose(line);
    said += new_warnings(next);
    return said + states_.emplace_back(std::move(next)).shortlist();
  }

  [[nodiscard]] Translation translated(const Chooser& state, std::optional<ir::Stage> stage,
                                       std::ostream& messages) const {
    Options options = *options_;
    options.emit = stage;
    options.explain.clear();
    options.explain_kernels = false;
    return translate(input_->source(), state.pipeline(), options, messages);
  }

  // Takes the state all the way to code, so that a choice which cannot be printed is refused now.
  std::string new_warnings(const Chooser& state) {
    std::stringstream messages;
    static_cast<void>(translated(state, std::nullopt, messages));
    std::string text;
    for (std::string line; std::getline(messages, line);)
      if (warned_.insert(line).second) text += line + '\n';
    return text;
  }

  [[nodiscard]] std::string view(const Chooser& state, const std::string& what) const {
    if (what.empty()) return state.text();
    if (what != "code" && what != "oir")
      throw UsageError(passes::unknown_name("view", what, {"code", "oir"}));
    std::ostringstream unread;
    return translated(state, what == "oir" ? std::optional(ir::Stage::Oir) : std::nullopt, unread)
        .text;
  }

  // The state before a choice that came with the pipeline is worked out when it is needed.
  bool has_earlier_state() {
    if (passes::Pipeline pipeline = states_[0].pipeline();
        states_.size() == 1 && !pipeline.choices.empty()) {
      pipeline.choices.pop_back();
      states_.emplace(states_.begin(), input_->source(), std::move(pipeline), *options_);
    }
    return states_.size() > 1;
  }

  std::string last_change(const std::string& what) {
    if (!has_earlier_state()) throw UsageError("no choice has been made");
    const std::string text =
        difference(view(states_[states_.size() - 2], what), view(states_.back(), what));
    return text.empty() ? "The last choice changed nothing there.\n" : text;
  }

  [[nodiscard]] std::string history() const {
    std::string text;
    int number = 0;
    for (const passes::Step& step : states_.back().pipeline().choices)
      text += fmt::format("{:>4}. {}\n", ++number, passes::step_text(step));
    return text.empty() ? "No choice has been made.\n" : text;
  }

  std::string undo() {
    if (!has_earlier_state()) throw UsageError("there is nothing to undo");
    const std::string undone = passes::step_text(states_.back().pipeline().choices.back());
    states_.pop_back();
    warned_.clear();
    return fmt::format("Undone: {}\n{}{}", undone, new_warnings(states_.back()),
                       states_.back().shortlist());
  }

  [[nodiscard]] std::string save(const std::string& file) const {
    namespace fs = std::filesystem;
    std::error_code ignored;
    const auto is_file = [&](const std::string& other) {
      return !other.empty() && (fs::equivalent(file, other, ignored) ||
                                fs::weakly_canonical(fs::absolute(file), ignored) ==
                                    fs::weakly_canonical(fs::absolute(other), ignored));
    };
    if (is_file(options_->output) || (fs::is_regular_file(file, ignored) && !holds_pipeline(file)))
      throw UsageError(
          fmt::format("'{}' is the output, or holds something else; choose another file", file));
    write_file(file, passes::pipeline_text(states_.back().pipeline(), file));
    const bool is_path = file.find_first_of("/.") != std::string::npos;
    return fmt::format("Saved; replay it with --pipeline {}\n",
                       for_shell(is_path ? file : "./" + file));
  }

  // What may follow the start of a line.
  [[nodiscard]] Words words_after(const std::string& start) const {
    const auto transformations = states_.back().pipeline().transformations();
    Words words;
    if (const std::size_t open = start.find('('); open != std::string::npos) {
      const auto what = transformations.find(start.substr(0, start.find_first_of("$@(")));
      if (what != transformations.end())
        for (const passes::Parameter& parameter : what->second->parameters)
          words.push_back(parameter.name + "=");
      return words;
    }
    if (start == "show " || start == "diff ") return {"code", "oir"};
    if (!start.empty() && start != "why ") return {};
    words = passes::keys_of(transformations);
    for (const auto& [name, pass] : passes::registered_passes())
      if (start.empty() && !transformations.contains(name)) words.push_back(name);
    if (start.empty()) llvm::append_range(words, command_names());
    return words;
  }

  const Input* input_;
  const Options* options_;
  std::vector<Chooser> states_;  // Before each choice, and now.
  Prompt prompt_;
  std::set<std::string> warned_;
};

}  // namespace

passes::Pipeline optimise_interactively(const Input& input, const Options& options) {
  return Optimiser(input, options).run();
}

}  // namespace stencilcc::cli
