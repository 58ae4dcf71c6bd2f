cmake_minimum_required(VERSION 3.16)
project(user CXX)
set(CMAKE_CXX_STANDARD 11) # kpick raises it

# This ends in add_subdirectory.
include(FetchContent)
FetchContent_Declare(kpick SOURCE_DIR "${CMAKE_CURRENT_SOURCE_DIR}/../../..")
FetchContent_MakeAvailable(kpick)

add_executable(shared "${FIRST}")
target_link_libraries(shared kpick::kpick)
add_executable(static "${FIRST}")
target_link_libraries(static kpick::kpick_static)
