#pragma stencil kernel
void kernel(int n, double* a) {
#pragma omp for  // warning: is shared by the caller's team
  for (int i = 0; i < n; ++i) a[i] = 0;
}
