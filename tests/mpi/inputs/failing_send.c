// A program that has MPI return its errors, and whose halos go to a rank that does not exist.
// With an argument, the kernel gets blocks.
#include <stencil/domain.h>
#include <stdio.h>

int MPI_Isend(const void* data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request* request) {
  puts("sending");
  fflush(stdout);
  PMPI_Isend(data, count, type, peer + 100, tag, comm, request);
  puts("the error was returned");
  fflush(stdout);
  return MPI_Abort(comm, 1);
}

#pragma stencil kernel
void smooth(int n, const double* a, double* b) {
  for (int i = 1; i < n - 1; ++i) b[i] = a[i - 1] + a[i + 1];
}

int main(int argc, char** argv) {
  const long n = 8;
  static double a[8], b[8];
  int level;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  if (argc > 1) {
    stencil_domain* domain = stencil_create_domain(MPI_COMM_WORLD, 1, &n, 0);
    smooth(n, stencil_create_block(domain, 8, 1), stencil_create_block(domain, 8, 1));
  } else {
    smooth(n, a, b);
  }
  return MPI_Finalize();
}
