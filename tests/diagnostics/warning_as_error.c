// flags: -Werror
double saturation(double t);

#pragma stencil kernel
void kernel(int n, double* a) {
  for (int i = 0; i < n; ++i) a[i] = 0;
  for (int i = 0; i < n; ++i) {
    a[i] = saturation(a[i]);  // error: the body of 'saturation' is not visible
  }
}
