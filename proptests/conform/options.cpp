#include "proptests/conform/options.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstring>

namespace ecache::conform {

Rules Options::rules() const {
  const auto named = [&](const char* name) { return std::ranges::count(features, name) > 0; };
  const auto has = [&](const char* name) { return named(name) || named("all"); };
  if (named("small") && features.size() > 1) throw std::runtime_error("--rules small goes with no other feature");
  return {
      {has("topology"), has("volumes"), has("extras"), has("csi"), named("preemption")}, has("recent"), named("small")};
}

Port Options::port() const { return {command, std::chrono::duration<double>(timeout)}; }

std::optional<Port> Options::reference() const {
  if (against.empty()) return std::nullopt;
  return Port{{"sh", "-c", against}, port().timeout};
}

void add_story_options(CLI::App& app, Options& options) {
  app.add_option("--rules", options.features,
                 "The features that stories use; every story uses local (default: local,topology,volumes,extras)")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember({"local", "topology", "volumes", "extras", "csi", "recent", "all", "preemption", "small"}));
  app.add_option("--seed", options.seed, "The first story's seed")->capture_default_str();
  app.add_option("--cases", options.cases, "How many stories")->capture_default_str()->check(CLI::Range(1, 1000000000));
  app.add_option("--timeout", options.timeout, "Seconds for one story, and again for every 20 nodes that it has")
      ->capture_default_str()
      ->check(CLI::Range(0.001, 86400.0));
  app.add_option("--save", options.save, "Write the failing story to this file");
}

std::optional<int> parse(CLI::App& app, int argc, char** argv, Options& options, bool needs_command) {
  options.self = argv[0];
  // The command is kept from CLI11, which would split an argument that looks like "[a,b]".
  char** const dashes = std::find(argv, argv + argc, std::string_view("--"));
  options.command.assign(std::min(dashes + 1, argv + argc), argv + argc);
  const bool missing = needs_command && options.command.empty();
  app.allow_extras(missing);  // Then the complaint is about the missing dashes.
  try {
    app.parse(static_cast<int>(dashes - argv), argv);
    if (missing) throw CLI::RequiredError("-- COMMAND");
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBroken;
  }
  return std::nullopt;
}

std::string shell_word(const std::string& word) {
  const auto plain = [](unsigned char c) { return std::isalnum(c) != 0 || std::strchr("-_./=,:", c) != nullptr; };
  if (!word.empty() && std::ranges::all_of(word, plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  return quoted + "'";
}

}  // namespace ecache::conform
