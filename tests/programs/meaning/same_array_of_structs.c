// Two parameters may be one array of structs, and the compiler must know that.
#include <stdio.h>
typedef struct { double x, v; } P;
#pragma stencil kernel
void push(int n, const P* in, P* out) {
  for (int i = 0; i < n; ++i) {
    out[i].v = in[i].v + 1;
    out[i].x = in[i].x + in[i].v;
    if (out[i].x > 100) break;
  }
}
int main(void) {
  static P p[200000];
  push(200000, p, p);
  printf("%g %g\n", p[5].x, p[5].v);
}
