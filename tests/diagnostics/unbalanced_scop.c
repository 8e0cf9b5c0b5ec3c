// The region is never closed.
void kernel(int n, double* a) {
#pragma scop  // error: must pair up in one block
  for (int i = 0; i < n; ++i) a[i] = 0;
}
