#pragma stencil kernel
void kernel(int n, double* a) {
  double x = 0;
#pragma omp parallel for private(x)  // error: 'x' is private here but is read afterwards
  for (int i = 0; i < n; ++i) {
    x = a[i];
    a[i] = x * x;
  }
  a[0] = x;
}
