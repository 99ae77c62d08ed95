# The compiler of the presets check, tsan and asan: CXX if that is set, or else Clang.
# Debian 12's plain clang++ is too old for the core, so its newer one is tried first.
if(NOT DEFINED ENV{CXX})
  find_program(CMAKE_CXX_COMPILER NAMES clang++-19 clang++ c++)
endif()
