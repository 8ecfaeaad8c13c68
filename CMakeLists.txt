cmake_minimum_required(VERSION 3.18)
project(rackmill LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)
find_package(Threads REQUIRED)

# Each core is built once for each kind of CPU, and engine/native.py picks one at run time.
function(add_core game module)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS engine/${game}/core/*.cpp)
  nanobind_add_module(${module} NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
  # One translation unit, so that calls between its files are inlined.
  set_target_properties(${module} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(${module} PRIVATE engine/core engine/${game}/core)
  # Fused multiply-adds round differently, which would change games from one CPU to another.
  target_compile_options(${module} PRIVATE -ffp-contract=off -Wall -Wextra -Wshadow ${ARGN})
  target_compile_definitions(${module} PRIVATE RACKMILL_MODULE_NAME=${module})
  target_link_libraries(${module} PRIVATE Threads::Threads)
  install(TARGETS ${module} DESTINATION engine/${game})
endfunction()

add_core(scrabble _core_portable)
add_core(chess _chess_portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(avx2 -mavx2 -mbmi -mbmi2 -mpopcnt -mlzcnt)
  add_core(scrabble _core_avx2 ${avx2})
  add_core(chess _chess_avx2 ${avx2})
endif()

nanobind_add_module(_cpu NB_SUPPRESS_WARNINGS engine/cpu.cpp)
install(TARGETS _cpu DESTINATION engine)
