#pragma stencil kernel
void kernel(int n, double* a) {
  for (int i = 0; i < n; ++i) {
    *a++ = 0;  // error: a pointer is changed other than by a swap
  }
}

#pragma stencil kernel
void carried(int nj, int ni, double* a) {
  for (int j = 0; j < nj; ++j) {
    double* at;
    at = a + j;
    for (int i = 0; i < ni; ++i) {
      *at = i;
      at = a + i;  // error: a pointer is changed other than by a swap
    }
  }
}
