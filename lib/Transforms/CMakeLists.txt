tilejit_tablegen(tilejit_transforms_generated Passes.td
  Transforms/Passes.h.inc "-gen-pass-decls$<SEMICOLON>-name=Tile")

tilejit_add_room(tilejit_transforms HOLDS_IR
  SOURCES AllocateShared.cpp AssignDistributions.cpp ExpandDequantize.cpp
          IndexFacts.cpp Inline.cpp
          InsertBarriers.cpp KernelQueries.cpp LowerIterators.cpp Merge.cpp
          Pages.cpp Pieces.cpp Plan.cpp Prefetch.cpp Realign.cpp Scratch.cpp
          Simplify.cpp Slices.cpp Specialize.cpp Split.cpp SplittableFold.cpp
          StageOperands.cpp Stretch.cpp Summarize.cpp WidenFactors.cpp
          Lanes/Arithmetic.cpp Lanes/CarryVectors.cpp
          Lanes/Convert.cpp Lanes/Distribute.cpp
          Lanes/Exchange.cpp Lanes/Function.cpp Lanes/Interleave.cpp
          Lanes/LaneBuilder.cpp
          Lanes/Memory.cpp Lanes/Product.cpp Lanes/Relay.cpp
          Lanes/WorkLoop.cpp
  USES tilejit_dialect MLIRMathDialect MLIRPass MLIRSCFToControlFlow
       MLIRTransformUtils)
add_dependencies(tilejit_transforms tilejit_transforms_generated)
