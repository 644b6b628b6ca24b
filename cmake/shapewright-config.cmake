# Defines the target shapewright::shapewright.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/shapewright-targets.cmake)
