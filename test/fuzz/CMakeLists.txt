# Every build compiles the harness. Only `make fuzz` links it, with libFuzzer.
add_library(tilejit_fuzz_harness OBJECT Fuzzer.cpp)
target_link_libraries(tilejit_fuzz_harness PUBLIC tilejit_check tilejit_llvm)

if(TILEJIT_SANITIZE)
  set(tool ${PROJECT_SOURCE_DIR}/tools/tilejit)
  add_executable(tilejit-fuzz ${tool}/Array.cpp ${tool}/Files.cpp ${tool}/Npy.cpp)
  target_link_libraries(tilejit-fuzz PRIVATE tilejit_fuzz_harness)
  target_link_options(tilejit-fuzz PRIVATE -fsanitize=fuzzer)
endif()
