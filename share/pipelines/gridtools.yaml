# The default pipeline of the GridTools target. `stencilcc --list-passes` describes each step.
version: 1

gtir:
  - JoinTiles
  - ChooseKernels
  - UnrollOffsets
  - FoldConstants
  - PruneDeadStores
  - SplitIntervals: {nests_only: 1}
  - ShareValues
  - RecomputeTemporaries
  - ShrinkTemporaries

oir:
  # Bring sweeps into columns, and join the nests that share all their parallel axes.
  - SeparateNests
  - repeat: [MapInterchange]
  - repeat:
      - MapFusion: {max_overhang: 0}
      - MergeVerticalLoops
      - MapInterchange
  - SeparateNests
  - ShrinkTemporaries
  - ShareValues
  - FoldConstants
  # Where --apply, --optimize and a saved history act.
  - choices
  # Schedule.
  - FormStages
  - JoinStages
  - SplitLevels
  - CacheFields
