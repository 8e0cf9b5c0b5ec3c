#pragma stencil kernel
void kernel(int n, double* a) {
  for (int i = 0; i < n; ++i) {
    double row[i + 1];  // error: the size of 'row' is not known
    row[i] = a[i];
    a[i] += row[i];
  }
}
