static double power(double x, int n) { return n == 0 ? 1 : x * power(x, n - 1); }

#pragma stencil kernel
void kernel(int n, double* a) {
  for (int i = 0; i < n; ++i) a[i] = 0;
  for (int i = 0; i < n; ++i) {
    a[i] = power(a[i], 3);  // error: 'power' is recursive
  }
}
