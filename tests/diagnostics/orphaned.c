static void innermost(int n, double* a) {
#pragma omp for
  for (int i = 0; i < n; ++i) a[i] = 0;
}

#pragma stencil kernel
void caller(int steps, int n, double* a) {
  for (int step = 0; step < steps; ++step) innermost(n, a);  // warning: shared by the caller's team
}
