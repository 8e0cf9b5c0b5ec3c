#pragma stencil kernel
void kernel(int n, double* a) {
  double scale = 2;
  auto scaled = [=](int i) { return scale * a[i]; };
  scale = 3;
  for (int i = 0; i < n; ++i) {
    a[i] = scaled(i);  // error: the copy of 'scale' may differ
  }
}
