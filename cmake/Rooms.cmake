# A room is one folder's code, as a static library. `USES` names the rooms and
# libraries that it may include; docs/architecture.md has the map.
function(tilejit_add_room name)
  cmake_parse_arguments(PARSE_ARGV 1 room "HOLDS_IR" "" "SOURCES;USES")
  add_library(${name} STATIC ${room_SOURCES})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/include
                                            ${PROJECT_SOURCE_DIR}/lib)
  target_link_libraries(${name} PUBLIC fmt::fmt ${room_USES})
  if(room_HOLDS_IR)
    # LLVM is built without exceptions, so none may pass through its frames.
    target_compile_options(${name} PRIVATE -fno-exceptions)
    target_precompile_headers(${name} REUSE_FROM tilejit_mlir_headers)
  endif()
endfunction()
