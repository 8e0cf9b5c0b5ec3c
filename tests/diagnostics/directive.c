#pragma stencil kernel
void kernel(int n, double* a) {
  for (int i = 0; i < n; ++i) {
#include <stdbool.h>  // error: is inside the nest
    a[i] = 1;
  }
}
