// Runs the program under test.
#pragma once

#include <chrono>
#include <stdexcept>
#include <string>
#include <vector>

namespace ecache::conform {

// The program hung, crashed or broke the protocol.
struct Misbehaved : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Crashed : Misbehaved {
  using Misbehaved::Misbehaved;
};

struct Port {
  std::vector<std::string> command;
  std::chrono::duration<double> timeout;
  bool quiet = false;  // Discards its standard error.

  // Starts the program with `input` as its whole standard input, and returns its standard output. Throws Misbehaved.
  [[nodiscard]] std::string run(const std::string& input) const;
};

}  // namespace ecache::conform
