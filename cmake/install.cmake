# `cmake --install` gives the command, the static library, the public headers, and a package for find_package.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

add_library(shapewright::shapewright ALIAS shapewright_library)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/shapewright)

install(TARGETS shapewright)
install(TARGETS shapewright_library EXPORT shapewright-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/shapewright TYPE INCLUDE)
install(EXPORT shapewright-targets NAMESPACE shapewright:: DESTINATION ${package_folder})

write_basic_package_version_file(generated/shapewright-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/shapewright-config.cmake ${PROJECT_BINARY_DIR}/generated/shapewright-config-version.cmake
  DESTINATION ${package_folder})
