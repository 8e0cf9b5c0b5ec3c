typedef struct {
  double x, y;
} Point;

// What follows `x` in memory is `y`, and not the next point's `x`.
#pragma stencil kernel
void kernel(int n, double* out) {
  for (int i = 0; i < n; ++i) {
    Point points[2] = {{1, 2}, {3, 4}};
    const double* flat = &points[0].x;
    out[i] = flat[1];  // error: cannot be traced to one array
  }
}
