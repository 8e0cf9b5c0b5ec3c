// Reads what the command line names.
#pragma once

#include "cli/compiler/view.h"
#include "cli/options.h"
#include "frontend/frontend.h"
#include "passes/pipeline/pipeline.h"

namespace stencilcc::cli {

struct Input {
  passes::Pipeline pipeline;
  frontend::Reading reading;

  [[nodiscard]] const frontend::Source& source() const { return reading.sources.front(); }
};

// The frontend has reported errors, and there is no more to say.
struct Reported {};

// That of -p and --parse-as. It is empty without them.
View stated_view(const Options& options);

// Faults are thrown, among them an output that would overwrite an input. Without a view, that of -p
// or --parse-as is taken.
Input read_input(const Options& options);
Input read_input(const Options& options, const View& view);

// Every file that the translation was made from, the source first.
std::vector<std::string> files_read(const Input& input, const Options& options);

std::vector<frontend::KernelList> kernel_lists(const Options& options);
// `c` or `c++`.
std::string language_of(const Options& options);

// These throw.
void check_input(const std::string& file);
void check_outputs(const Options& options, const std::filesystem::path& input);

// The file beside the output for a source that calls into it: `model.host.c` for `model.cu`.
// Throws UsageError if there can be none.
std::string caller_file(const Options& options);
std::string beside_output(const Options& options, const std::string& name);

}  // namespace stencilcc::cli
