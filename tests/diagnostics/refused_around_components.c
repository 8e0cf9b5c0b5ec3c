// A loop over a few components, which is translated, does not hide why the nest around it was not.
double pressure(double);

#pragma stencil kernel
void kernel(int n, double (*q)[4], double* p) {
  for (int i = 0; i < n; ++i) {
    for (int v = 0; v < 4; ++v) q[i][v] *= 2;
    p[i] = pressure(q[i][3]);  // warning: the body of 'pressure' is not visible
  }
}
