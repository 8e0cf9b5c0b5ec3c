# The default pipeline of the MPI target. `stencilcc --list-passes` describes each step.
version: 1

gtir:
  - JoinTiles
  - UnrollOffsets
  - FoldConstants
  - PruneDeadStores
  - SplitIntervals: {nests_only: 1}
  - SinkDefinitions
  - NameDerivedFields
  - ShareValues
  - RecomputeTemporaries
  - ShrinkTemporaries

oir:
  - Distribute
  # Bring sweeps into columns, and join the nests that share their outer axes.
  - repeat: [MapInterchange]
  - repeat: [MapFusion, MergeVerticalLoops, MapInterchange]
  - ShrinkTemporaries
  - OverlapExchanges
  # Make every innermost loop long, contiguous and free of conditions on its counter.
  - VectorizeColumns
  - SplitIntervals
  - repeat: [MapFusion]
  - ShareValues
  # Keep what is used again close.
  - TimeTiling
  - SkewedFusion
  - LineBuffers
  - MapTiling
  - SplitAtOverwrites
  - StaggerRows
  - CacheLevels
  - HoldAccumulators
  - UnrollAndJam
  - Unswitch
  - HoistLoads
  - FoldConstants
  # Where --apply, --optimize and a saved history act.
  - choices
  # Schedule.
  - SplitReductions
  - Parallelize
  - VectorizeLanes
  - VectorizeTerms
  - Vectorize
  - ShareLoads
  - VectorMath
  - CacheLines
