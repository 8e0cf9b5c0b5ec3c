// Not annotated.
void kernel(int n, double* a) {
#pragma stencil map  // error: is outside any kernel
  for (int i = 0; i < n; ++i) a[i] = 0;
}
