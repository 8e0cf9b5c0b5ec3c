// Turns every outcome into a message and an exit status.
#include <exception>
#include <iostream>

#include "cli/messages.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/questions.h"
#include "cli/translate.h"

namespace stencilcc::cli {
namespace {

constexpr int success = 0;
constexpr int bad_input = 1;
constexpr int bad_usage = 2;

int run(const std::vector<std::string>& arguments) {
  Options options;
  try {
    options = parse_options(arguments);
    if (!options.has_question()) return translate(options) ? success : bad_input;
    write_standard_output(answer(options));
    return success;
  } catch (const UsageError& error) {
    std::cerr << message("stencilcc", {}, "error", error.what())
              << message("stencilcc", {}, "note", "'stencilcc --help' lists the options");
    return bad_usage;
  } catch (const ir::InputError& error) {
    const std::string& file = error.file.empty() ? options.file : error.file;
    std::cerr << message(file, error.location, "error", error.what());
  } catch (const std::exception& error) {
    std::cerr << message("stencilcc", {}, "internal error", error.what())
              << message("stencilcc", {}, "note",
                         "this is a fault in stencilcc; please report it, with the input file");
  }
  return bad_input;
}

}  // namespace
}  // namespace stencilcc::cli

int main(int argc, char** argv) { return stencilcc::cli::run({argv + 1, argv + argc}); }
