double scale;
static double amplify(double x) { return scale * x; }

#pragma stencil kernel
void kernel(int n, double* a, double scale) {
  for (int i = 0; i < n; ++i) {
    a[i] = amplify(scale);  // error: 'scale' is hidden
  }
}
