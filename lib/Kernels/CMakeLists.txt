tilejit_add_room(tilejit_kernels SOURCES Gemm.cpp USES tilejit_support)
tilejit_embed(tilejit_kernels gemm.mlir)
