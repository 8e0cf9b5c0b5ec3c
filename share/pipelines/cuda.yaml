# The default pipeline of the CUDA target. `stencilcc --list-passes` describes each step.
version: 1

gtir:
  - JoinTiles
  - ChooseKernels
  - UnrollOffsets
  - FoldConstants
  - PruneDeadStores
  - SplitIntervals: {nests_only: 1}
  - ShareValues
  # A GPU does more operations than a CPU in the time of a trip through memory.
  - RecomputeTemporaries: {memory_cost: 48, cache_cost: 48}
  - ShrinkTemporaries

oir:
  # Bring sweeps into columns, and join the nests that share all their parallel axes.
  - SeparateNests
  - repeat: [MapInterchange]
  - repeat: [MapFusion, MergeVerticalLoops, MapInterchange]
  - SeparateNests
  - ShrinkTemporaries
  # Tune what one thread does.
  - SplitIntervals
  - ShareValues
  - CacheLevels
  - HoldAccumulators
  - FoldConstants
  # Where --apply, --optimize and a saved history act.
  - choices
  # Schedule.
  - MapToGrid
  - SharedTiles
  - RegisterWindows
