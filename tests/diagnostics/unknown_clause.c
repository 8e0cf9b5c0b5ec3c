#pragma stencil kernel scrach(a)  // error: did you mean 'scratch'?
void kernel(int n, double* a) {
  for (int i = 0; i < n; ++i) a[i] = 0;
}
