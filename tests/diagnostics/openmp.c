#pragma stencil kernel
void kernel(int n, double* a) {
#pragma omp taskloop  // error: 'omp taskloop' is not supported
  for (int i = 0; i < n; ++i) a[i] = 0;
}
