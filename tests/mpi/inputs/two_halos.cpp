// Fields that each keep the width of their halo in a member. The arguments are the two widths, and
// the halo of the blocks. Each rank prints whether whole arrays, and then blocks, come out right.
#include <stencil/domain.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

struct Field {
  double* data;
  int halo, stride;
  double& operator()(int i, int j) const { return data[(i + halo) + (j + halo) * stride]; }
};

#pragma stencil kernel
void condense(int n, Field qv, Field qc) {
  for (int j = 0; j < n; ++j)
    for (int i = 0; i < n; ++i) {
      const double amount = 0.1 * qv(i, j);
      qv(i, j) -= amount;
      qc(i, j) += amount;
    }
  for (int j = 0; j < n; ++j)
    for (int i = 0; i < n; ++i) qv(i, j) += qc(i + 1, j) * qc(i, j - 1);
}

static void plain_condense(int n, Field qv, Field qc) {
  for (int c = 0; c < n * n; ++c) {
    const double amount = 0.1 * qv(c % n, c / n);
    qv(c % n, c / n) -= amount;
    qc(c % n, c / n) += amount;
  }
  for (int c = 0; c < n * n; ++c) qv(c % n, c / n) += qc(c % n + 1, c / n) * qc(c % n, c / n - 1);
}

constexpr int n = 11;

struct Copies {
  Copies(const stencil::domain<2>& domain, int halo, int block_halo)
      : halo(halo), width(n + 2 * halo), block(domain, block_halo, {width, width}, {0, 1}) {
    for (int c = 0; c < width * width; ++c) expected.push_back(c % 13 + halo);
    whole = expected;
    for (long j = block.first(0); j < block.end(0); ++j)
      for (long i = block.first(1); i < block.end(1); ++i) block(j, i) = whole[j * width + i];
  }
  Field at(double* data) const { return {data, halo, width}; }
  bool is_block_right() {
    std::vector<double> all = expected;
    block.gather(all.data(), 0);
    return all == expected;
  }

  int halo, width;
  stencil::block<double, 2> block;
  std::vector<double> expected, whole;
};

int main(int, char** argv) {
  const stencil::domain<2> domain(MPI_COMM_WORLD, {n, n});
  stencil_use_ranks(domain.comm());
  Copies qv(domain, std::atoi(argv[1]), std::atoi(argv[3]));
  Copies qc(domain, std::atoi(argv[2]), std::atoi(argv[3]));
  plain_condense(n, qv.at(qv.expected.data()), qc.at(qc.expected.data()));
  condense(n, qv.at(qv.whole.data()), qc.at(qc.whole.data()));
  condense(n, qv.at(qv.block.data()), qc.at(qc.block.data()));
  const int right_blocks = qv.is_block_right() + qc.is_block_right();
  std::printf("%d %d\n", (qv.whole == qv.expected) + (qc.whole == qc.expected), right_blocks);
}
