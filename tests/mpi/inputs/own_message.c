// The program's own message on the domain's communicator is not taken for a halo.
#include <stencil/domain.h>
#include <stdio.h>

#pragma stencil kernel
void smooth(int n, const double* a, double* b) {
  for (int i = 1; i < n - 1; ++i) b[i] = a[i - 1] + a[i + 1];
}

int main(void) {
  const long n = 8, edge = 3;
  stencil_domain* domain = stencil_create_domain(MPI_COMM_WORLD, 1, &n, 0);
  double *a = stencil_create_block(domain, 8, 1), *b = stencil_create_block(domain, 8, 1);
  const stencil_layout layout = stencil_layout_of(a);
  for (long i = layout.first[0]; i < layout.end[0]; ++i) a[stencil_offset(&layout, &i)] = i;
  double news = domain->rank == 1 ? 1000 : 0;
  MPI_Request request = MPI_REQUEST_NULL;
  if (domain->rank == 1) MPI_Isend(&news, 1, MPI_DOUBLE, 0, 0, domain->comm, &request);
  smooth(n, a, b);
  if (domain->rank == 0) {
    MPI_Recv(&news, 1, MPI_DOUBLE, 1, 0, domain->comm, MPI_STATUS_IGNORE);
    printf("%g %g\n", b[stencil_offset(&layout, &edge)], news);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}
