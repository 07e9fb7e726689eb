# LLVM is built without exceptions, so none may pass through its frames. The
# timestamp would keep ccache from reusing the precompiled header.
set(TILEJIT_IR_FLAGS -fno-exceptions "SHELL:-Xclang -fno-pch-timestamp")

# A room is one folder's code, as a static library. `USES` names the rooms and
# libraries that it may include; docs/architecture.md has the map.
function(tilejit_add_room name)
  cmake_parse_arguments(PARSE_ARGV 1 room "HOLDS_IR" "" "SOURCES;USES")
  add_library(${name} STATIC ${room_SOURCES})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/include
                                            ${PROJECT_SOURCE_DIR}/lib)
  target_link_libraries(${name} PUBLIC fmt::fmt ${room_USES})
  if(room_HOLDS_IR)
    target_compile_options(${name} PRIVATE ${TILEJIT_IR_FLAGS})
    target_precompile_headers(${name} REUSE_FROM tilejit_mlir_headers)
  endif()
endfunction()

# Runs mlir-tblgen on `source` for each pair of an output and a generator. The
# outputs land in the build's generated/ folder.
function(tilejit_tablegen name source)
  set(pairs ${ARGN})
  while(pairs)
    list(POP_FRONT pairs output generator)
    set(output ${PROJECT_BINARY_DIR}/generated/${output})
    cmake_path(GET output PARENT_PATH folder)
    file(MAKE_DIRECTORY ${folder})
    add_custom_command(
      OUTPUT ${output}
      COMMAND mlir-tblgen ${generator} ${CMAKE_CURRENT_SOURCE_DIR}/${source}
              -I${PROJECT_SOURCE_DIR}/dialect -I${MLIR_INCLUDE_DIRS}
              --write-if-changed -o ${output} -d ${output}.d
      DEPENDS ${source}
      DEPFILE ${output}.d
      COMMAND_EXPAND_LISTS)
    list(APPEND outputs ${output})
  endwhile()
  add_custom_target(${name} DEPENDS ${outputs})
endfunction()

# Makes each file a string literal, which `target` includes as NAME.inc.
function(tilejit_embed target)
  foreach(source IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    cmake_path(GET source FILENAME name)
    file(READ ${source} text)
    file(CONFIGURE OUTPUT embedded/${name}.inc CONTENT "R\"mlir(@text@)mlir\"\n" @ONLY)
  endforeach()
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
endfunction()
