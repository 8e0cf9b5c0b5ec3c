#pragma stencil kernel reduction(a)  // error: write it as 'reduction(+: name)'
void kernel(int n, double* a) {
  for (int i = 0; i < n; ++i) a[i] = 0;
}
