#pragma stencil kernel
void kernel(int n, double* a) {
  for (int i = 0; i < n; ++i) {
    a[i] = (__int128)i * i;  // error: the type '__int128' is not supported
  }
}
