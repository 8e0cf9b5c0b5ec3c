// The elements of Eigen's arrays, matrices and maps must be fields.
#include <eigen3/Eigen/Core>

#include "case.h"

using Rows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

#pragma stencil kernel
void smooth(const Eigen::ArrayXXd& in, Eigen::ArrayXXd& out) {
  for (Eigen::Index j = 1; j < in.cols() - 1; ++j)
    for (Eigen::Index i = 1; i < in.rows() - 1; ++i)
      out(i, j) = 0.25 * (in(i - 1, j) + in(i + 1, j) + in(i, j - 1) + in(i, j + 1));
}

#pragma stencil kernel
void scale(const Eigen::Map<Eigen::ArrayXXd>& in, const Eigen::VectorXd& weight, Rows& out) {
  for (int i = 0; i < out.rows(); ++i)
    for (int j = 0; j < out.cols(); ++j) out(i, j) = weight[i] * in(i, j);
}

int main() {
  FOR_EACH_SHAPE {
    const Eigen::Map<Eigen::ArrayXXd> given(field(n, 1), ni, nk * nj);
    Eigen::ArrayXXd in = given, out = in;
    smooth(in, out);
    SHOW(out.data(), n);
    Rows scaled(ni, nk * nj);
    scale(given, Eigen::VectorXd::LinSpaced(ni, 1, 2), scaled);
    SHOW(scaled.data(), n);
  }
}
