#pragma stencil kernel scratch(work)  // error: 'work' names no parameter
void kernel(int n, double* a) {
  for (int i = 0; i < n; ++i) a[i] = 0;
}
