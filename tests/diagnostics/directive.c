#pragma stencil kernel
void kernel(int n, double* a) {
  for (int i = 0; i < n; ++i) {
#define LEVEL 1  // error: '#define' is inside the nest
    a[i] = LEVEL;
  }
}
