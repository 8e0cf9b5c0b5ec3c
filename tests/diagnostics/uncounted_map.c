#pragma stencil kernel
void kernel(int n, double* a) {
#pragma stencil map
  for (int i = 1; i < n; i *= 2) a[i] = 0;  // error: must count by a constant step
}
