// The command line of ecache-conform.
#pragma once

#include "proptests/conform/port.hpp"
#include "proptests/conform/stories/stories.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace ecache::conform {

// Exit statuses.
inline constexpr int kWrong = 1;
inline constexpr int kBroken = 2;

struct Options {
  std::string self;  // How the kit was called.
  std::vector<std::string> features = {"local", "topology", "volumes", "extras"};
  std::uint64_t seed = 1;
  std::uint64_t cases = 500;
  double timeout = 10, shrink = 20;  // Seconds.
  std::string save;
  std::vector<std::string> command;

  bool fit_only = false, queue = false, any_order = false;
  std::string against;
  std::vector<std::string> events;

  [[nodiscard]] Rules rules() const;
  [[nodiscard]] Port port() const;
  [[nodiscard]] std::optional<Port> reference() const;
};

// Adds --rules, --seed, --cases, --timeout and --save.
void add_story_options(CLI::App& app, Options& options);
// Parses what comes before `--`, and takes the rest as the command. Gives an exit status if there is no more to do.
std::optional<int> parse(CLI::App& app, int argc, char** argv, Options& options, bool needs_command = true);

std::string shell_word(const std::string& word);

}  // namespace ecache::conform
