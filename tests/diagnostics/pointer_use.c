#pragma stencil kernel
void kernel(int n, double* a, double* b) {
  for (int i = 0; i < n; ++i) {
    (i % 2 ? a : b)[i] = 0;  // error: cannot be traced to one array
  }
}
