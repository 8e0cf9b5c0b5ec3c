#pragma stencil kernel use(gemm)  // error: no catalog has a kernel named 'gemm'
void kernel(int n, double* a) {
  for (int i = 0; i < n; ++i) a[i] = 0;
}
