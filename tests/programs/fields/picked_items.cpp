// The usual ways to pick a field from a vector, and a field in a shared_ptr.
#include <cstdio>
#include <memory>
#include <vector>

class Field {
  std::vector<double> cells_ = std::vector<double>(9, 1.);

 public:
  double& operator()(int i) { return cells_[i]; }
};
class Shared {
  std::shared_ptr<double[]> cells_{new double[9]{1, 2}};

 public:
  double& operator()(int i) { return cells_[i]; }
};
struct Model {
  std::vector<Field> level;
  int now;
};

#pragma stencil kernel
void parity(std::vector<Field>& v, int t, int n) {
  for (int i = 1; i < n; ++i) v[t & 1](i) += v[(t + 1) & 1](i - 1);
}
#pragma stencil kernel
void flipped(std::vector<Field>& v, int t, int n) {
  for (int i = 1; i < n; ++i) v[t ^ 1](i) += v[t](i - 1);
}
#pragma stencil kernel
void by_size(std::vector<Field>& v, int t, int n) {
  for (int i = 1; i < n; ++i) v[(t + 1) % v.size()](i) += v[t](i - 1);
}
#pragma stencil kernel
void by_pointer(Model* m, int n) {
  for (int i = 1; i < n; ++i) m->level[1 - m->now](i) += m->level[m->now](i - 1);
}
#pragma stencil kernel
void pointers(std::vector<Field*>& v, int t, int n) {
  for (int i = 1; i < n; ++i) (*v[t])(i) += (*v[1 - t])(i - 1);
}
#pragma stencil kernel
void shared(Shared& a, int n) {
  for (int i = 1; i < n; ++i) a(i) += a(i - 1);
}

int main() {
  Model model{std::vector<Field>(2), 1};
  std::vector<Field*> both{&model.level[0], &model.level[1]};
  Shared a;
  parity(model.level, 3, 9);
  flipped(model.level, 1, 9);
  by_size(model.level, 0, 9);
  by_pointer(&model, 9);
  pointers(both, 1, 9);
  shared(a, 9);
  std::printf("%g %g %g\n", model.level[0](8), model.level[1](8), a(8));
}
