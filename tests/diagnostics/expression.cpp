#pragma stencil kernel
void kernel(int n, double* a) {
  for (int i = 0; i < n; ++i) {
    a[i] = *new double(1);  // error: allocation is not supported
  }
}
