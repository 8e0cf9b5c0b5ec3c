#pragma stencil kernel
void kernel(int n, double* a) {
  for (int i = 0; i < n; ++i) {
    if (a[i] < 0) goto done;  // error: 'goto' is not supported
    a[i] = 1;
  }
done:;
}
