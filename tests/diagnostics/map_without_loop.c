#pragma stencil kernel
void kernel(int n, double* a) {
#pragma stencil map  // error: just before a 'for' loop
  a[0] = 1;
  for (int i = 0; i < n; ++i) a[i] = 0;
}
