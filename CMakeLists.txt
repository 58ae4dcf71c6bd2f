# For add_subdirectory and FetchContent. It gives the targets that find_package(kpick) does, but for
# kpick::mpi, and has the Makefile build those that are used.
cmake_minimum_required(VERSION 3.16)
file(STRINGS include/kpick/kpick.h version REGEX "^#define KPICK_VERSION_[A-Z]+ [0-9]+")
string(REGEX MATCHALL "[0-9]+" version "${version}")
list(JOIN version "." version)
project(kpick VERSION ${version} LANGUAGES C)

find_program(KPICK_MAKE NAMES gmake make)
find_library(KPICK_JANSSON jansson)
find_path(KPICK_UTHASH uthash.h)
if(NOT KPICK_MAKE OR NOT KPICK_JANSSON OR NOT KPICK_UTHASH)
  message(FATAL_ERROR "kpick needs make, Jansson and uthash: run `make deps` in ${kpick_SOURCE_DIR}")
endif()
find_package(OpenMP QUIET COMPONENTS C)
cmake_host_system_information(RESULT jobs QUERY NUMBER_OF_LOGICAL_CORES)

# make cannot name a path that holds a space, so it runs among links and uses relative ones.
set(tree "${kpick_BINARY_DIR}/tree")
file(MAKE_DIRECTORY "${tree}")
foreach(part Makefile .ci bench examples impls include python src tests)
  file(CREATE_LINK "${kpick_SOURCE_DIR}/${part}" "${tree}/${part}" SYMBOLIC)
endforeach()

function(kpick_library name library shared_needs static_needs)
  set(static build/lib/lib${library}.a)
  set(shared build/lib/lib${library}.so)
  add_custom_target(kpick_build_${name}
    "${CMAKE_COMMAND}" -E env --unset=MAKEFLAGS "${KPICK_MAKE}" -s -j${jobs} V=1 ${static} ${shared}
      BUILD=build "CC=${CMAKE_C_COMPILER}" "CFLAGS=-O2 -g ${CMAKE_C_FLAGS}"
      "CPPFLAGS=-idirafter ${KPICK_UTHASH}" "JANSSON_LIBS=${KPICK_JANSSON}"
    BYPRODUCTS "${tree}/${static}" "${tree}/${shared}.${version}"
    WORKING_DIRECTORY "${tree}" VERBATIM)
  add_library(kpick::${name} SHARED IMPORTED GLOBAL)
  set_target_properties(kpick::${name} PROPERTIES
    IMPORTED_LOCATION "${tree}/${shared}.${version}"
    IMPORTED_SONAME lib${library}.so.${kpick_VERSION_MAJOR}
    INTERFACE_LINK_LIBRARIES "${shared_needs}")
  add_library(kpick::${name}_static STATIC IMPORTED GLOBAL)
  set_target_properties(kpick::${name}_static PROPERTIES
    IMPORTED_LOCATION "${tree}/${static}" INTERFACE_LINK_LIBRARIES "${static_needs}")
  foreach(target kpick::${name} kpick::${name}_static)
    target_include_directories(${target} INTERFACE "${kpick_SOURCE_DIR}/include")
    if(CMAKE_CXX_COMPILER_LOADED)
      target_compile_features(${target} INTERFACE cxx_std_17)
    endif()
    add_dependencies(${target} kpick_build_${name})
  endforeach()
  install(FILES "${tree}/${shared}.${version}" "${tree}/${shared}.${kpick_VERSION_MAJOR}"
    TYPE LIB OPTIONAL)
endfunction()

kpick_library(kpick kpick "" "${KPICK_JANSSON};-pthread;m;${CMAKE_DL_LIBS}")
kpick_library(ops kpick-ops kpick::kpick "kpick::kpick_static;m;${OpenMP_C_LIBRARIES}")
add_dependencies(kpick_build_ops kpick_build_kpick)
