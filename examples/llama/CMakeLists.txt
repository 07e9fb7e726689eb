# It builds within tilejit's tree, or alone against an installed tilejit.
cmake_minimum_required(VERSION 3.25)
project(tilejit-llama LANGUAGES CXX)
if(NOT TARGET tilejit::tilejit)
  find_package(tilejit 0.1 REQUIRED)
endif()
find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(Threads REQUIRED)

add_executable(tilejit-llama
  Checkpoint.cpp Config.cpp Graph.cpp Kernels.cpp Model.cpp Pass.cpp Quantized.cpp
  Weights.cpp main.cpp)
target_compile_features(tilejit-llama PRIVATE cxx_std_20)
target_link_libraries(tilejit-llama PRIVATE
  tilejit::tilejit CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
# Optimising CLI11 takes long, and gains nothing.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS kernels.mlir)
file(READ kernels.mlir text)
file(CONFIGURE OUTPUT kernels.mlir.inc CONTENT "R\"mlir(@text@)mlir\"\n" @ONLY)
target_include_directories(tilejit-llama PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
