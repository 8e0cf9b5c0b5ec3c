#include <stdio.h>

#include "smooth_bindings.h"

int main(void) {
  double in[3][4] = {{0}, {0, 8}}, out[3][4] = {{0}}, change = 0;
  const stencil_array from = {in, 2, STENCIL_FLOAT64, STENCIL_CONTIGUOUS, {3, 4}, {0}};
  const stencil_array to = {out, 2, STENCIL_FLOAT64, STENCIL_CONTIGUOUS, {3, 4}, {0}};
  stencil_state* state;
  if (stencil_smooth_init(&state) != STENCIL_OK) return 1;
  if (stencil_smooth_run(state, 3, 4, &from, &to, &change) == STENCIL_OK)
    printf("%.1f %.1f\n", change, out[1][2]);
  if (stencil_smooth_run(state, 4, 4, &from, &to, &change) == STENCIL_TOO_SMALL) puts(state->message);
  stencil_smooth_exit(state);
}
