// For tests that run ecache-conform as a porter would.
#pragma once

#include <sys/wait.h>

#include <cstdio>
#include <string>

namespace ecache::conform {

struct Outcome {
  int status = 0;
  std::string output;

  // The rest of the line that has `start` in it.
  [[nodiscard]] std::string after(const std::string& start) const {
    const std::size_t found = output.find(start);
    if (found == std::string::npos) return "";
    return output.substr(found + start.size(), output.find('\n', found) - found - start.size());
  }
};

inline Outcome shell(const std::string& command) {
  Outcome outcome;
  FILE* pipe = popen((command + " 2>&1").c_str(), "r");
  for (int c = std::fgetc(pipe); c != EOF; c = std::fgetc(pipe)) outcome.output += static_cast<char>(c);
  outcome.status = WEXITSTATUS(pclose(pipe));
  return outcome;
}

inline Outcome conform(const std::string& arguments) { return shell("'" ECACHE_CONFORM "' " + arguments); }

}  // namespace ecache::conform
