# Each kernel becomes a string literal, for its front end to include.
foreach(kernel gemm.mlir)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel})
  file(READ ${kernel} text)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/Kernels/${kernel}.inc
       CONTENT "R\"mlir(@text@)mlir\"\n" @ONLY)
endforeach()

tilejit_add_room(tilejit_kernels SOURCES Gemm.cpp USES tilejit_support)
target_include_directories(tilejit_kernels PRIVATE ${PROJECT_BINARY_DIR}/generated)
