# Schedules are listed before the rewrites that could break them.
version: 1
oir:
  - repeat: [Parallelize, Vectorize]
  - FoldConstants
  - RecomputeTemporaries
  - ShrinkTemporaries
  - Parallelize
