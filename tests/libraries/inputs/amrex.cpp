// amrex::ParallelFor over a box, with and without components, must be a nest.
#include <AMReX_Array4.H>
#include <AMReX_Box.H>
#include <AMReX_Gpu.H>

#include "case.h"

#pragma stencil kernel
void step(const amrex::Box& box, amrex::Array4<const double> const& in, amrex::Array4<double> const& out) {
  amrex::ParallelFor(box, [=] AMREX_GPU_DEVICE(int i, int j, int k) noexcept {
    out(i, j, k) = in(i + 1, j, k) - 2 * in(i, j, k) + in(i, j - 1, k);
  });
  amrex::ParallelFor(box, 2, [=] AMREX_GPU_DEVICE(int i, int j, int k, int n) noexcept {
    out(i, j, k, n) += in(i, j, k, n);
  });
}

int main() {
  FOR_EACH_SHAPE {
    const amrex::Dim3 first{-1, -1, 0}, end{ni - 1, nj - 1, nk};
    double* out = field(2 * n, 2);
    step(amrex::Box(amrex::IntVect(0, 0, 0), amrex::IntVect(ni - 3, nj - 3, nk - 1)),
         amrex::Array4<const double>(field(2 * n, 1), first, end, 2), amrex::Array4<double>(out, first, end, 2));
    SHOW(out, 2 * n);
  }
}
