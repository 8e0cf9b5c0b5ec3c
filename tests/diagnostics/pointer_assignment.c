#pragma stencil kernel
void kernel(int n, double* a) {
  for (int i = 0; i < n; ++i) {
    *a++ = 0;  // error: a pointer is changed other than by a swap
  }
}
