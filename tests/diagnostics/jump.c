#pragma stencil kernel
void kernel(int n, double* a) {
  for (int i = 0; i < n; ++i) {
    if (a[i] < 0) return;  // error: 'return' leaves the nest
    a[i] = 1;
  }
}
