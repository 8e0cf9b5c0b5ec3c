// Nothing says how long `out` is.
#include <stdio.h>

#pragma stencil kernel
void scatter(int n, const int* to, int* out) {
#pragma stencil map
  for (int i = 0; i < n; ++i) out[to[i]] += i + 1;
}

int main(void) {
  const int to[3] = {2, 0, 1};
  int out[3] = {0};
  scatter(3, to, out);
  printf("%d %d %d\n", out[0], out[1], out[2]);
}
