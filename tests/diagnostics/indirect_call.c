#pragma stencil kernel
void kernel(int n, double* a, double (*f)(double)) {
  for (int i = 0; i < n; ++i) {
    a[i] = f(a[i]);  // error: known only at run time
  }
}
