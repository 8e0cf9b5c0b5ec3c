// Each iteration reads what the one before it wrote, though the loop is marked `map`.
#include <numeric>
#include <vector>

#pragma stencil kernel
void pass_on(int n, const std::vector<int>& to, std::vector<int>& value) {
#pragma stencil map
  for (int i = 0; i < n; ++i) value[to[i + 1]] = value[to[i]] + 1;
}

int main() {
  constexpr int n = 1000000;
  std::vector<int> to(n + 1);
  std::iota(to.begin(), to.end(), 0);
  // The threads could happen to run one after the other, but not every time.
  for (int attempt = 0; attempt < 100; ++attempt) {
    std::vector<int> value(n + 1);
    pass_on(n, to, value);
  }
}
