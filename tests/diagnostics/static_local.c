#pragma stencil kernel
void kernel(int n, double* a) {
  for (int i = 0; i < n; ++i) {
    static int calls;  // error: 'calls' is a static local
    a[i] = ++calls;
  }
}
