// A vector that the region swaps is also read under another name, which sees each swap.
// expect: fallback
#include <cstdio>
#include <vector>
struct Forcing { std::vector<double> now, next; };
#pragma stencil kernel
void by_reference(int n, Forcing& f, const std::vector<double>& now, double* out) {
  for (int t = 0; t < 4; ++t) {
    for (int i = 0; i < n; ++i) out[i] += now[i];
    f.now.swap(f.next);
  }
}
#pragma stencil kernel
void by_index(int n, std::vector<Forcing>& s, int a, int b, double* out) {
  for (int t = 0; t < 4; ++t) {
    for (int i = 0; i < n; ++i) out[i] += s[b].now[i];
    s[a].now.swap(s[a].next);
  }
}
int main() {
  std::vector<Forcing> s(1, {std::vector<double>(9, 1.), std::vector<double>(9, 3.)});
  double x[9] = {}, y[9] = {};
  by_reference(9, s[0], s[0].now, x);
  by_index(9, s, 0, 0, y);
  std::printf("%g\n%g\n", x[1], y[1]);
}
