tilejit_tablegen(tilejit_dialect_generated Tile/Ops.td
  Tile/Dialect.h.inc -gen-dialect-decls
  Tile/Dialect.cpp.inc -gen-dialect-defs
  Tile/Enums.h.inc -gen-enum-decls
  Tile/Enums.cpp.inc -gen-enum-defs
  Tile/Attributes.h.inc -gen-attrdef-decls
  Tile/Attributes.cpp.inc -gen-attrdef-defs
  Tile/Types.h.inc -gen-typedef-decls
  Tile/Types.cpp.inc -gen-typedef-defs
  Tile/Ops.h.inc -gen-op-decls
  Tile/Ops.cpp.inc -gen-op-defs)
tilejit_tablegen(tilejit_interfaces_generated Tile/Interfaces.td
  Tile/Interfaces.h.inc -gen-op-interface-decls
  Tile/Interfaces.cpp.inc -gen-op-interface-defs)

# Owns the precompiled header, and passes on what any room with IR needs.
file(GENERATE OUTPUT Precompiled.cpp CONTENT "")
tilejit_add_room(tilejit_mlir_headers
  SOURCES ${CMAKE_CURRENT_BINARY_DIR}/Precompiled.cpp
  USES tilejit_llvm)
target_include_directories(tilejit_mlir_headers PUBLIC .)
target_include_directories(tilejit_mlir_headers SYSTEM
                           PUBLIC ${PROJECT_BINARY_DIR}/generated)
target_compile_options(tilejit_mlir_headers PRIVATE ${TILEJIT_IR_FLAGS})
target_precompile_headers(tilejit_mlir_headers PRIVATE Tile/Precompiled.h)
add_dependencies(tilejit_mlir_headers tilejit_dialect_generated
                 tilejit_interfaces_generated)

tilejit_add_room(tilejit_dialect HOLDS_IR
  SOURCES Tile/Attributes.cpp Tile/Dialect.cpp Tile/ElementwiseOps.cpp
          Tile/KernelOps.cpp Tile/LoopOps.cpp Tile/MemoryOps.cpp Tile/Scalar.cpp
          Tile/ScheduledOps.cpp Tile/ShapeOps.cpp Tile/Syntax.cpp Tile/Types.cpp
  USES tilejit_mlir_headers tilejit_layout tilejit_plan MLIRArithDialect
       MLIRFuncDialect MLIRSCFDialect)
