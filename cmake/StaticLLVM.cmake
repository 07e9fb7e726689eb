# Finds LLVM and MLIR, and makes their targets link statically.

find_package(MLIR 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)

add_library(tilejit_llvm INTERFACE)
target_include_directories(tilejit_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS}
                                                         ${MLIR_INCLUDE_DIRS})
target_link_libraries(tilejit_llvm INTERFACE LLVMSupport)

# Debian's MLIR archives name the shared libLLVM, which would clash with any
# other LLVM in the host process. Each room names the archives that it needs.
foreach(library IN LISTS MLIR_ALL_LIBS)
  get_target_property(needs ${library} INTERFACE_LINK_LIBRARIES)
  if(needs)
    list(TRANSFORM needs REPLACE "^LLVM$" LLVMSupport)
    set_target_properties(${library} PROPERTIES INTERFACE_LINK_LIBRARIES
                                                "${needs}")
  endif()
endforeach()
