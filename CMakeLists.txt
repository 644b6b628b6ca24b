cmake_minimum_required(VERSION 3.24)
project(shapewright VERSION 0.1.0 LANGUAGES CXX)

option(SHAPEWRIGHT_TESTS "Build the unit tests" ${PROJECT_IS_TOP_LEVEL})
option(SHAPEWRIGHT_PYTHON "Build the Python module" OFF)
option(SHAPEWRIGHT_WERROR "Treat warnings as errors" OFF)
option(SHAPEWRIGHT_UNITY "Compile each folder as one file: quicker from scratch, slower after an edit" OFF)
set(SHAPEWRIGHT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)

# Everything under src/ but the command line.
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/")
add_library(shapewright_library STATIC ${library_sources})
set_target_properties(shapewright_library PROPERTIES OUTPUT_NAME shapewright EXPORT_NAME shapewright)
target_include_directories(shapewright_library PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(shapewright_library PRIVATE $<BUILD_INTERFACE:shapewright_internals> Threads::Threads)
target_compile_features(shapewright_library PUBLIC cxx_std_20)

include(cmake/embed.cmake)
shapewright_unity(shapewright_library)
if(SHAPEWRIGHT_SANITIZE)
  # Without optimization, parsing these again for each folder would take a third of the time.
  target_precompile_headers(shapewright_library PRIVATE cmake/common_headers.h)
endif()

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.cpp)
add_executable(shapewright ${cli_sources})
target_link_libraries(shapewright PRIVATE shapewright_library shapewright_internals)
shapewright_unity(shapewright)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT SHAPEWRIGHT_SANITIZE)
  # Loading the shared C++ runtime would take as long as analysing a small model.
  target_link_options(shapewright PRIVATE -static-libstdc++ -static-libgcc)
endif()

add_executable(time_packing EXCLUDE_FROM_ALL bench/time_packing.cpp)
target_link_libraries(time_packing PRIVATE shapewright_library shapewright_internals)

if(SKBUILD OR SHAPEWRIGHT_PYTHON)
  add_subdirectory(python)
endif()
include(cmake/install.cmake)

if(SHAPEWRIGHT_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
  add_subdirectory(tests/fuzz)
  add_executable(describe_properties tests/e2e/describe_properties.cpp)
  target_link_libraries(describe_properties PRIVATE shapewright_library shapewright_internals)
endif()
