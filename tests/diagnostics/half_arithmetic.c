#pragma stencil kernel
void add(int n, const _Float16* a, _Float16* b) {
  for (int i = 0; i < n; ++i) b[i] += a[i];  // error: convert to 'float' first
}
