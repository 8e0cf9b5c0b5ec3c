// Reads what `stencilcc --emit` wrote, from a file or standard input. Parses, verifies and prints
// each region, and copies the lines between them, so the output should equal the input.
#include <exception>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>

#include "ir/text/annotate.h"
#include "ir/text/parse.h"
#include "ir/text/print.h"
#include "ir/verify.h"

namespace {

using namespace stencilcc;

void round_trip(std::istream& input) {
  if (!input) throw std::runtime_error("cannot read the input");
  std::string text;
  int line_number = 0;
  int regions = 0;
  for (std::string line; std::getline(input, line); ++line_number) {
    if (text.empty() &&
        (line.empty() || line.starts_with('#') || line.starts_with("stencil_source "))) {
      std::cout << line << '\n';
      continue;
    }
    // Blank lines stand for what came before, so that an error has the input's line number.
    if (text.empty()) text.assign(line_number, '\n');
    text += line + '\n';
    if (line != "}") continue;
    const ir::Region region = ir::parse(text);
    ir::verify(region);
    std::cout << ir::print(region, ir::loop_orders(region));
    text.clear();
    ++regions;
  }
  if (!text.empty() || regions == 0) throw std::runtime_error("the input ends too early");
}

}  // namespace

int main(int argc, char** argv) {
  try {
    std::ifstream file;
    if (argc > 1) file.open(argv[1]);
    round_trip(argc > 1 ? file : std::cin);
    return 0;
  } catch (const ir::InputError& error) {
    std::cerr << error.location.line << ':' << error.location.column << ": error: " << error.what()
              << '\n';
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
  }
  return 1;
}
