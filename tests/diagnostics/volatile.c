volatile double level;

#pragma stencil kernel
void kernel(int n, double* a) {
  for (int i = 0; i < n; ++i) {
    a[i] = level;  // error: 'level' is volatile
  }
}
