tilejit_add_room(tilejit_layout
  SOURCES Algebra.cpp Blocked.cpp Distribution.cpp Movement.cpp Reduction.cpp
          Text.cpp)
