tilejit_add_room(tilejit_interpreter HOLDS_IR
  SOURCES Interpreter.cpp Tiles.cpp
  USES tilejit_dialect)
