# Loading shared runtimes would take as long as analysing a small model, so on Linux a program holds its own.
#
# The C library is left out where it has no static form, or where that does not run: before glibc 2.34 threads may fail
# in it, and a run path among the linker's flags stops it at the start. -DSHAPEWRIGHT_STATIC_LIBC=OFF leaves it out too.
function(shapewright_static_runtimes)
  if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR SHAPEWRIGHT_SANITIZE)
    return()
  endif()
  if(NOT CMAKE_CROSSCOMPILING AND NOT SKBUILD)
    include(CheckCXXSourceRuns)
    set(CMAKE_REQUIRED_LINK_OPTIONS -static-pie)
    check_cxx_source_runs([[
      #include <future>
      int main() try {
        std::async(std::launch::async, [] { throw 0; }).get();
        return 1;
      } catch (int status) {
        return status;
      }]] SHAPEWRIGHT_STATIC_LIBC)
  endif()
  foreach(program ${ARGN})
    if(SHAPEWRIGHT_STATIC_LIBC)
      target_link_options(${program} PRIVATE -static-pie)
    else()
      target_link_options(${program} PRIVATE -static-libstdc++ -static-libgcc)
    endif()
  endforeach()
endfunction()
