# The default pipeline without VectorizeLanes, VectorMath and CacheLines, so that the loops are
# standard C or C++ with OpenMP.
version: 1

gtir:
  - JoinTiles
  - ChooseKernels
  - UnrollOffsets
  - FoldConstants
  - PruneDeadStores
  - SplitIntervals: {nests_only: 1}
  - SpecialiseBranches
  - SinkDefinitions
  - NameDerivedFields
  - ShareValues
  - RecomputeTemporaries
  - ShrinkTemporaries
  - SkipSmallCalls

oir:
  # Bring sweeps into columns, and join the nests that share their outer axes.
  - repeat: [MapInterchange]
  - repeat: [MapFusion, MergeVerticalLoops, MapInterchange]
  - ShrinkTemporaries
  # Make every innermost loop long, contiguous and free of conditions on its counter.
  - VectorizeColumns
  - SplitIntervals
  - repeat: [MapFusion]
  - ShareValues
  # Keep what is used again close.
  - TimeTiling
  - Wavefronts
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
  - VectorizeTerms
  - Vectorize
  - ShareLoads
