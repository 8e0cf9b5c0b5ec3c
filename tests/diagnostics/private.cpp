class Filter {
 public:
  double apply(double x) const { return gain_ * x; }

 private:
  double gain_ = 2;
};

#pragma stencil kernel
void kernel(int n, double* a, const Filter& filter) {
  for (int i = 0; i < n; ++i) {
    a[i] = filter.apply(a[i]);  // error: 'gain_' is not accessible
  }
}
