add_executable(tilejit-example-gemm gemm.cpp)
target_link_libraries(tilejit-example-gemm PRIVATE tilejit)
add_test(NAME example-gemm COMMAND tilejit-example-gemm)
