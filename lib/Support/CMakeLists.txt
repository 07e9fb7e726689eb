tilejit_add_room(tilejit_support SOURCES DataType.cpp View.cpp)
