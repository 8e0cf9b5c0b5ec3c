// compare EXPECTED ACTUAL TOLERANCE   compares two texts, whose numbers may differ by that much
// compare --device                    fails unless there is a GPU

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <string>

namespace {

bool agree(const std::string& expected, const std::string& actual, double tolerance) {
  if (expected == actual) return true;
  char* end = nullptr;
  char* other_end = nullptr;
  const double wanted = std::strtod(expected.c_str(), &end);
  const double found = std::strtod(actual.c_str(), &other_end);
  return tolerance > 0 && !*end && !*other_end &&
         ((std::isnan(wanted) && std::isnan(found)) ||
          std::abs(wanted - found) <= tolerance * std::max(std::abs(wanted), 1.0));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status != cudaSuccess)
      std::cerr << "There is no GPU: " << cudaGetErrorString(status) << "\n";
    return status == cudaSuccess ? EXIT_SUCCESS : EXIT_FAILURE;
  }
  std::ifstream expected(argv[1]);
  std::ifstream actual(argv[2]);
  const double tolerance = std::strtod(argv[3], nullptr);
  for (long word = 1; expected || actual; ++word) {
    std::string wanted = "(nothing)";
    std::string found = wanted;
    expected >> wanted;
    actual >> found;
    if (agree(wanted, found, tolerance)) continue;
    std::cerr << argv[2] << ": word " << word << " is " << found << ", not " << wanted << "\n";
    return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}
