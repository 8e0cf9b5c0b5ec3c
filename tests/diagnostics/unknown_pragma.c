#pragma stencil kernal  // error: did you mean 'kernel'?
void kernel(int n, double* a) {
  for (int i = 0; i < n; ++i) a[i] = 0;
}
