tilejit_add_room(tilejit_jit HOLDS_IR
  SOURCES Jit.cpp Pipelines.cpp Recipe.cpp Reference.cpp Session.cpp Source.cpp
  USES tilejit_interpreter tilejit_ptx tilejit_spirv MLIRParser)
