tilejit_add_room(tilejit_kernels
  SOURCES Append.cpp AttentionOperands.cpp Checkpoint.cpp Decode.cpp Gemm.cpp Grouped.cpp Linear.cpp
          Operands.cpp Prefill.cpp Scaled.cpp Weights.cpp
  USES tilejit_layout tilejit_plan tilejit_support)
tilejit_embed(tilejit_kernels append.mlir attention.mlir batched.mlir gemm.mlir
              grouped.mlir linear.mlir scaled.mlir)
