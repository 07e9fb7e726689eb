add_executable(tilejit-unit-tests
  AlgebraTest.cpp
  DataTypeTest.cpp
  DispatcherTest.cpp
  DistributionExamplesTest.cpp
  DistributionTest.cpp
  HostTest.cpp
  LayoutChoicesTest.cpp
  OperandsTest.cpp
  PartitionTest.cpp
  PlannerTest.cpp
  SplitPolicyTest.cpp
  Table.cpp)
target_include_directories(tilejit-unit-tests PRIVATE ..)
target_link_libraries(tilejit-unit-tests
  PRIVATE tilejit_dispatcher tilejit_host tilejit_layout tilejit_plan
          tilejit_support GTest::gtest_main)
# Assertions are slow to optimise.
target_compile_options(tilejit-unit-tests PRIVATE -O0)

add_test(NAME unit COMMAND tilejit-unit-tests)
