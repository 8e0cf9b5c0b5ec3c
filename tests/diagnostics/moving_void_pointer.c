#pragma stencil kernel
void kernel(int n, double* a, double* b) {
  for (int j = 0; j < n; ++j) {
    void* bytes = a;  // error: a pointer is changed other than by a swap
    bytes += 8;
    b[j] = *(double*)bytes;
  }
}
