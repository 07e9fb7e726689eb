foreach(room Support Layout Plan Runtime Kernels Transforms Target Interpreter Jit Api)
  add_subdirectory(${room})
endforeach()
