add_subdirectory(cpu-driver)
add_subdirectory(tile-opt)
add_subdirectory(tilejit)
