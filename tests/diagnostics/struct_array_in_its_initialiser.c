typedef struct {
  double x, y;
} Point;

#pragma stencil kernel
void kernel(int n, double* out) {
  for (int i = 0; i < n; ++i) {
    Point points[1] = {{out[i], points[0].x + 1}};  // error: not yet declared
    out[i] = points[0].y;
  }
}
