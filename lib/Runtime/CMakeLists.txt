tilejit_add_room(tilejit_dispatcher SOURCES Dispatcher.cpp USES tilejit_plan)
tilejit_add_room(tilejit_cuda
  SOURCES Cuda/Api.cpp Cuda/Cuda.cpp Cuda/Module.cpp
  USES tilejit_plan ${CMAKE_DL_LIBS})
add_subdirectory(LevelZero)
