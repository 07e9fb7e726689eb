add_executable(tilejit-conformance
  AlignedOperandsTest.cpp
  AppendTest.cpp
  CheckTest.cpp
  DecodeTest.cpp
  DescriptionTest.cpp
  DeviceTest.cpp
  ErrorsTest.cpp
  GemmDispatchTest.cpp
  GemmEdgesTest.cpp
  GemmKindsTest.cpp
  GemmOffsetsTest.cpp
  GemmProblem.cpp
  GemmRandomTest.cpp
  GemmSchedulesTest.cpp
  GemmSplitTest.cpp
  HostArray.cpp
  LanguageTest.cpp
  LinearTest.cpp
  MathTest.cpp
  PagedTest.cpp
  PartitionTest.cpp
  PrefillTest.cpp
  ProgramBuilder.cpp
  ProgramGenerator.cpp
  RandomProgramTest.cpp
  RealignTest.cpp
  ScaledTest.cpp
  TuningTest.cpp
  WorkedKernelsTest.cpp)
file(GLOB worked CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/kernels/*.mlir)
tilejit_embed(tilejit-conformance ${worked})
target_link_libraries(tilejit-conformance
                      PRIVATE tilejit_check GTest::gtest)
target_include_directories(tilejit-conformance PRIVATE ..)
# The arithmetic is in tilejit_check, and assertions are slow to optimise.
target_compile_options(tilejit-conformance PRIVATE -O0)

# The CUDA tests stand apart so that CTest can report them as skipped.
set(cuda_tests */cuda*:SmPartitionTest.*)
add_test(NAME conformance COMMAND tilejit-conformance --gtest_filter=-${cuda_tests})
add_test(NAME conformance-cuda
         COMMAND tilejit-conformance --gtest_filter=${cuda_tests})
set_tests_properties(conformance PROPERTIES
  ENVIRONMENT "ZE_ENABLE_VALIDATION_LAYER=1;ZE_ENABLE_PARAMETER_VALIDATION=1")
set_tests_properties(conformance-cuda PROPERTIES
  SKIP_REGULAR_EXPRESSION "there is no CUDA device")
