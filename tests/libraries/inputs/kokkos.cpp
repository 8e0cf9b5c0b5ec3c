// Kokkos' loops on a host must be nests, which fuse across a fence.
#include <Kokkos_Core.hpp>

#include "case.h"

using Field = Kokkos::View<double**>;
using Plane = Kokkos::MDRangePolicy<Kokkos::Rank<2>>;

struct Shift {
  Kokkos::View<double*> line;
  KOKKOS_INLINE_FUNCTION void operator()(int i) const { line(i) += 1; }
};

#pragma stencil kernel
double step(int nj, int ni, Field u, const Field& flux, Field out, Kokkos::View<double*> line) {
  const Plane inside({0, 1}, {nj, ni});
  Kokkos::parallel_for("flux", inside, KOKKOS_LAMBDA(int j, int i) { flux(j, i) = u(j, i) - u(j, i - 1); });
  Kokkos::fence();
  Kokkos::parallel_for(Plane({0, 1}, {nj, ni}), KOKKOS_LAMBDA(int j, int i) { out(j, i) = u(j, i) + 0.1 * flux(j, i); });
  Kokkos::parallel_for("line", Kokkos::RangePolicy<>(1, ni), KOKKOS_LAMBDA(const int i) { line(i) = out(0, i); });
  Kokkos::parallel_for(ni, Shift{line});
  double sum = 5, most = 5;
  Kokkos::parallel_reduce("sum", ni, KOKKOS_LAMBDA(int i, double& partial) { partial += line(i); }, sum);
  Kokkos::parallel_reduce(inside, KOKKOS_LAMBDA(int j, int i, double& partial) {
    if (out(j, i) > partial) partial = out(j, i);
  }, Kokkos::Max<double>(most));
  return sum + most;
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard guard(argc, argv);
  FOR_EACH_SHAPE {
    if (ni < 2) continue;
    const Field u(field(n, 1), nk * nj, ni), flux("flux", nk * nj, ni), out("out", nk * nj, ni);
    const Kokkos::View<double*> line("line", ni);
    printf("%a\n", step(nk * nj, ni, u, flux, out, line));
    SHOW(out.data(), n);
    SHOW(line.data(), ni);
  }
}
