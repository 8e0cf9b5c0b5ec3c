// Walks random tilings in time. Each point must run once, after all that it may conflict with.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <stencil/runtime.h>

enum { most_steps = 8, most_length = 60 };
typedef struct {
  int count;
  long round, part, order;
} Visit;
static Visit visits[most_steps + 1][most_length][most_length];

static int below(int bound) { return rand() % bound; }

static int precedes(Visit a, Visit b) {
  return a.round < b.round || (a.round == b.round && a.part == b.part && a.order < b.order);
}

static void sweep(stencil_tiling tiling, stencil_tile at, int step, Visit visit) {
  const stencil_tiled_axis rows = tiling.axes_[0], columns = tiling.axes_[1];
  const long lag = step * tiling.slope_;
  for (long side = 0; side < stencil_sides(at); ++side) {
    const stencil_tile own = stencil_at_side(at, side, lag);
    for (long j = stencil_max(rows.first_, stencil_first(own, 0, lag));
         j < stencil_min(rows.bound_, stencil_bound(own, 0, lag)); ++j)
      for (long i = stencil_max(columns.first_, stencil_first(own, 1, lag));
           i < stencil_min(columns.bound_, stencil_bound(own, 1, lag)); ++i) {
        Visit* const place = &visits[step][j - rows.first_][i - columns.first_];
        visit.count = place->count + 1;
        *place = visit;
      }
  }
}

// The last sweep of a block may lag by the whole reach.
static void walk(stencil_tiling tiling) {
  long order = 0;
  memset(visits, 0, sizeof visits);
  for (long round = 0; round < stencil_rounds(tiling); ++round)
    for (long part = 0; part < stencil_parts(tiling); ++part) {
      const stencil_tile tile = stencil_tile_of(tiling, round, part);
      for (long front = 0; front < stencil_fronts(tile); ++front)
        for (int step = 0; step <= stencil_steps(tiling); ++step)
          sweep(tiling, stencil_at_front(tile, front), step, (Visit){0, round, part, ++order});
    }
}

// One of five positions that may conflict with this one, or -1.
static int neighbour(int at, int which, int length, int margin, int slope) {
  const int is_at_end = at < margin || at >= length - margin;
  const int all[] = {at, at - slope, at + slope, is_at_end ? margin - 1 : at, is_at_end ? length - margin : at};
  return all[which] < length ? all[which] : -1;
}

int main(void) {
  int faults = 0, cut_twice = 0;
  for (int trial = 0; trial < 300; ++trial) {
    const int nj = 1 + below(most_length), ni = 1 + below(most_length), first = below(9) - 4;
    const int margin_j = below(2) * below(5), margin_i = below(2) * below(5), slope = below(3);
    const stencil_tiling tiling = stencil_time_tiles(
        stencil_periodic_axis(first, first + nj, margin_j), stencil_periodic_axis(-first, ni - first, margin_i),
        most_steps, slope, slope, 8 << below(8), 1000000, 0, 1 + below(most_steps), below(2) * below(30));
    cut_twice += tiling.axes_[0].strips_ > 1 && tiling.axes_[1].strips_ > 1;
    faults += stencil_parts(tiling) > stencil_threads();
    walk(tiling);
    for (int step = 0; step <= stencil_steps(tiling); ++step)
      for (int j = 0; j < nj; ++j)
        for (int i = 0; i < ni; ++i) {
          faults += visits[step][j][i].count != 1;
          for (int n = 0; n < 25 && step > 0; ++n) {
            const int y = neighbour(j, n / 5, nj, margin_j, slope), x = neighbour(i, n % 5, ni, margin_i, slope);
            faults += y >= 0 && x >= 0 && !precedes(visits[step - 1][y][x], visits[step][j][i]);
          }
        }
  }
  printf("%d faults; %s\n", faults, cut_twice ? "some cut both axes" : "none cuts both axes");
}
