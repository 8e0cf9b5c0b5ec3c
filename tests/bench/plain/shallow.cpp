#include "variant.h"

void run(const int* sizes, const Field* fields) {
  const int nj = sizes[0], ni = sizes[1];
  const double dt = 0.001, rdx = 0.8, g = 9.81, f = 0.1, nu = 0.3;
  double *h = fields[0], *u = fields[1], *v = fields[2], *fu = fields[3], *fv = fields[4],
         *vort = fields[5], *pv = fields[6], *head = fields[7], *dvg = fields[8], *du = fields[9],
         *dv = fields[10], *dh = fields[11];
#pragma omp parallel for
  for (int j = 0; j < nj; j++)
    for (int i = 1; i < ni; i++)
      fu[j * ni + i] = 0.5 * (h[j * ni + i - 1] + h[j * ni + i]) * u[j * ni + i];
#pragma omp parallel for
  for (int j = 1; j < nj; j++)
    for (int i = 0; i < ni; i++)
      fv[j * ni + i] = 0.5 * (h[(j - 1) * ni + i] + h[j * ni + i]) * v[j * ni + i];
#pragma omp parallel for
  for (int j = 1; j < nj; j++)
    for (int i = 1; i < ni; i++)
      vort[j * ni + i] =
          rdx * (v[j * ni + i] - v[j * ni + i - 1] - u[j * ni + i] + u[(j - 1) * ni + i]);
#pragma omp parallel for
  for (int j = 1; j < nj; j++)
    for (int i = 1; i < ni; i++)
      pv[j * ni + i] =
          4 * (f + vort[j * ni + i]) /
          (h[(j - 1) * ni + i - 1] + h[(j - 1) * ni + i] + h[j * ni + i - 1] + h[j * ni + i]);
#pragma omp parallel for
  for (int j = 0; j < nj - 1; j++)
    for (int i = 0; i < ni - 1; i++)
      head[j * ni + i] =
          g * h[j * ni + i] +
          0.25 * (u[j * ni + i] * u[j * ni + i] + u[j * ni + i + 1] * u[j * ni + i + 1] +
                  v[j * ni + i] * v[j * ni + i] + v[(j + 1) * ni + i] * v[(j + 1) * ni + i]);
#pragma omp parallel for
  for (int j = 0; j < nj - 1; j++)
    for (int i = 0; i < ni - 1; i++)
      dvg[j * ni + i] =
          rdx * (u[j * ni + i + 1] - u[j * ni + i] + v[(j + 1) * ni + i] - v[j * ni + i]);
#pragma omp parallel for
  for (int j = 1; j < nj - 1; j++)
    for (int i = 1; i < ni - 1; i++)
      du[j * ni + i] = 0.125 * (pv[j * ni + i] + pv[(j + 1) * ni + i]) *
                           (fv[j * ni + i - 1] + fv[j * ni + i] + fv[(j + 1) * ni + i - 1] +
                            fv[(j + 1) * ni + i]) -
                       rdx * (head[j * ni + i] - head[j * ni + i - 1]);
#pragma omp parallel for
  for (int j = 1; j < nj - 1; j++)
    for (int i = 1; i < ni - 1; i++)
      dv[j * ni + i] = -0.125 * (pv[j * ni + i] + pv[j * ni + i + 1]) *
                           (fu[(j - 1) * ni + i] + fu[j * ni + i] + fu[(j - 1) * ni + i + 1] +
                            fu[j * ni + i + 1]) -
                       rdx * (head[j * ni + i] - head[(j - 1) * ni + i]);
#pragma omp parallel for
  for (int j = 1; j < nj - 1; j++)
    for (int i = 1; i < ni - 1; i++)
      dh[j * ni + i] =
          -rdx * (fu[j * ni + i + 1] - fu[j * ni + i] + fv[(j + 1) * ni + i] - fv[j * ni + i]);
#pragma omp parallel for
  for (int j = 1; j < nj - 1; j++)
    for (int i = 1; i < ni - 1; i++) {
      du[j * ni + i] +=
          nu * rdx *
          (dvg[j * ni + i] - dvg[j * ni + i - 1] - vort[(j + 1) * ni + i] + vort[j * ni + i]);
      dv[j * ni + i] +=
          nu * rdx *
          (dvg[j * ni + i] - dvg[(j - 1) * ni + i] + vort[j * ni + i + 1] - vort[j * ni + i]);
    }
#pragma omp parallel for
  for (int j = 1; j < nj - 1; j++)
    for (int i = 1; i < ni - 1; i++) {
      h[j * ni + i] += dt * dh[j * ni + i];
      u[j * ni + i] += dt * du[j * ni + i];
      v[j * ni + i] += dt * dv[j * ni + i];
    }
}
