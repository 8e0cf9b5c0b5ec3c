// The index that picks a field keeps its conversion to unsigned.
#include <cstdio>
#include <vector>
struct Field { std::vector<double> d; };
#pragma stencil kernel
void step(Field* ring, int t, int n) {
  for (int i = 0; i < n; ++i) ring[t % 2u].d[i] = ring[(t - 1) % 2u].d[i];
}
int main() {
  Field all[3] = {{{1, 1}}, {{2, 2}}, {{3, 3}}};
  step(all + 1, 0, 2);
  std::printf("%g\n", all[1].d[0]);
}
