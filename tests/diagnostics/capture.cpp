#pragma stencil kernel
void kernel(int n, double* a) {
  double total = 0;
  auto running = [=](int i) mutable { return total += a[i]; };
  for (int i = 0; i < n; ++i) {
    a[i] = running(i);  // error: the copy of
  }
}
