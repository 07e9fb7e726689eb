# What `cmake --install` and CPack put in a package.

include(CMakePackageConfigHelpers)

install(TARGETS tilejit tilejit_runtime EXPORT tilejit LIBRARY DESTINATION lib)
install(TARGETS tilejit_ze_cpu LIBRARY DESTINATION lib)
install(TARGETS tilejit-cli tile-opt tilejit-conformance RUNTIME DESTINATION bin OPTIONAL)
install(DIRECTORY include/tilejit DESTINATION include)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/tilejit)
install(DIRECTORY docs examples DESTINATION share/doc/tilejit
        REGEX "examples/CMakeLists.txt$" EXCLUDE)
tilejit_install_licences(share/doc/tilejit/licences "${TILEJIT_LINKED_PACKAGES};libcli11-dev;libgtest-dev")

set_target_properties(tilejit_runtime PROPERTIES EXPORT_NAME runtime)
install(EXPORT tilejit NAMESPACE tilejit:: FILE tilejitConfig.cmake
        DESTINATION lib/cmake/tilejit)
write_basic_package_version_file(tilejitConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/tilejitConfigVersion.cmake DESTINATION lib/cmake/tilejit)

foreach(library tilejit tilejit_runtime)
  configure_file(cmake/tilejit.pc.in ${library}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${library}.pc DESTINATION lib/pkgconfig)
endforeach()

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The tilejit maintainers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "libc6 (>= 2.36), libfmt9, libhwloc15, libstdc++6 (>= 12), libzstd1, zlib1g")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libze1)
include(CPack)
