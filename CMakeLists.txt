cmake_minimum_required(VERSION 3.18)
project(rackmill LANGUAGES CXX)

option(EVERY_CPU "Build the cores for every kind of CPU, and not only for this one" ON)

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

function(write_unit name)
  list(TRANSFORM ARGN REPLACE ".+" "#include \"\\0\"\n" OUTPUT_VARIABLE lines)
  list(JOIN lines "" text)
  file(CONFIGURE OUTPUT ${name} CONTENT "${text}")
endfunction()

# A core is two translation units. The game's code is one, so that calls between its files are
# inlined. The bindings are the other: they run once a batch, so they are compiled for a quick build.
function(add_core game module)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS engine/${game}/core/*.cpp)
  file(GLOB bindings CONFIGURE_DEPENDS engine/${game}/core/bindings/*.cpp)
  list(REMOVE_ITEM sources ${bindings})
  set(unit ${PROJECT_BINARY_DIR}/${game})
  write_unit(${unit}.cpp ${sources})
  write_unit(${unit}_bindings.cpp ${bindings})
  set_source_files_properties(${unit}_bindings.cpp PROPERTIES COMPILE_OPTIONS -O1)
  # The linker keeps the first copy of an inline function, so the optimised unit comes first.
  nanobind_add_module(${module} NOMINSIZE NB_SUPPRESS_WARNINGS ${unit}.cpp ${unit}_bindings.cpp)
  target_include_directories(${module} PRIVATE engine/core engine/${game}/core)
  # Fused multiply-adds round differently, which would change games from one CPU to another.
  target_compile_options(${module} PRIVATE -ffp-contract=off -Wall -Wextra -Wshadow ${ARGN})
  target_compile_definitions(${module} PRIVATE RACKMILL_MODULE_NAME=${module})
  target_link_libraries(${module} PRIVATE Threads::Threads)
  install(TARGETS ${module} DESTINATION engine/${game})
endfunction()

# engine/native.py picks one of these builds at run time.
if(EVERY_CPU AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(builds avx2 portable)
else()
  include(CheckCXXSourceRuns)
  check_cxx_source_runs("
    #include \"${PROJECT_SOURCE_DIR}/engine/core/cpu.h\"
    int main() { return rackmill::has_avx2() ? 0 : 1; }" HAS_AVX2)
  if(HAS_AVX2)
    set(builds avx2)
  else()
    set(builds portable)
  endif()
endif()
set(avx2_flags -mavx2 -mbmi -mbmi2 -mpopcnt -mlzcnt)
foreach(build ${builds})
  add_core(scrabble _core_${build} ${${build}_flags})
  add_core(chess _chess_${build} ${${build}_flags})
endforeach()

nanobind_add_module(_cpu NB_SUPPRESS_WARNINGS engine/cpu.cpp)
install(TARGETS _cpu DESTINATION engine)

set_target_properties(nanobind-static PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(nanobind-static PRIVATE -O1)
