// ecache-conform: checks a scheduler in any language against the model. See spec/manual/conform.md.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstring>
#include <fstream>

#include "proptests/conform/judge.hpp"
#include "proptests/conform/shrink.hpp"
#include "proptests/model/replay.hpp"

namespace ecache::conform {
namespace {

constexpr int kWrong = 1;
constexpr int kBroken = 2;
constexpr std::size_t kStoryLength = 200;
constexpr std::chrono::seconds kShrinkTime(20);

struct Options {
  std::vector<std::string> rules = {"local", "topology", "volumes", "extras"};
  std::uint64_t seed = 1;
  std::uint64_t cases = 150;
  double timeout = 10;
  bool fit_only = false;
  std::string save;
  std::vector<std::string> command;

  [[nodiscard]] generate::Features features() const {
    const auto has = [&](const char* name) { return std::ranges::count(rules, name) > 0; };
    return {has("topology"), has("volumes"), has("extras"), has("csi"), has("preemption")};
  }
};

std::string shell_word(const std::string& word) {
  const auto plain = [](unsigned char c) { return std::isalnum(c) != 0 || std::strchr("-_./=,:", c) != nullptr; };
  if (!word.empty() && std::ranges::all_of(word, plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  return quoted + "'";
}

void print_replay(const Options& options, const char* self, std::uint64_t seed, const generate::Story& story) {
  std::string command;
  for (const std::string& word : options.command) command += " " + shell_word(word);
  fmt::print("Replay:   {} --rules {} --seed {} --cases 1 --timeout {}{} --{}\n", shell_word(self),
             fmt::join(options.rules, ","), seed, options.timeout, options.fit_only ? " --fit-only" : "", command);
  if (options.save.empty()) return;
  if (!(std::ofstream(options.save) << text(story) << std::flush)) {
    throw std::runtime_error("cannot write " + options.save);
  }
  fmt::print("Or:      {} < {}\n", command, shell_word(options.save));
}

// Within a time limit, and without the hundreds of runs' standard error.
void shrink_quietly(Judge judge, generate::Story& story, const auto& fails) {
  const auto deadline = std::chrono::steady_clock::now() + kShrinkTime;
  judge.port.quiet = true;
  story = shrink(story, [&](const generate::Story& shorter) {
    try {
      return std::chrono::steady_clock::now() < deadline && fails(judge, shorter);
    } catch (const Misbehaved&) {
      return false;  // Another fault than the one in hand.
    }
  });
}

void shrink_crash(const Judge& judge, generate::Story& story, std::string_view how) {
  shrink_quietly(judge, story, [&](const Judge& quiet, const generate::Story& shorter) {
    try {
      std::ignore = quiet.port.run(text(shorter));
      return false;
    } catch (const Crashed& crash) {
      return crash.what() == how;
    }
  });
}

// Keeps to stories whose pod is refused as a whole for the same cause, or not at all. Otherwise every failure of a
// port that does not yet know an empty cluster would shrink to that.
void shrink_mistake(const Judge& judge, generate::Story& story, Mistake& mistake) {
  story.resize(mistake.event + 1);
  shrink_quietly(judge, story, [&](Judge& quiet, const generate::Story& shorter) {
    const auto found = quiet.check(shorter);
    if (!found || found->expected.held_by != mistake.expected.held_by) return false;
    mistake = *found;
    return true;
  });
  story.resize(mistake.event + 1);
}

void print_mistake(const generate::Story& story, const Mistake& mistake) {
  fmt::print("Wrong answer to the last of {} events:\n\n{}\n", story.size(), text(story));
  fmt::print("Expected: {}\n", answer_line(mistake.pod, mistake.expected.verdict));
  fmt::print("Actual:   {}\n", answer_line(mistake.pod, mistake.actual));
  for (const auto& [node, rule] : mistake.expected.refused_by) fmt::print("  {}: refused by {}\n", node, rule);
  for (const auto& [node, parts] : mistake.expected.parts) {
    fmt::print("  {}:", node);
    for (std::size_t i = 0; i < parts.size(); ++i) fmt::print(" {} {}", model::kScoreIds[i], parts[i]);
    fmt::print("\n");
  }
  fmt::print("Spec:     {}\n", fmt::join(involved(story, mistake), ", "));
}

int run(const Options& options, const char* self) {
  Judge judge = {{options.command, std::chrono::duration<double>(options.timeout)},
                 options.fit_only,
                 options.features().preemption};
  for (std::uint64_t seed = options.seed; seed - options.seed < options.cases; ++seed) {
    generate::Story story = generate::story(options.features(), seed, kStoryLength);
    try {
      auto mistake = judge.check(story);
      if (!mistake) continue;
      shrink_mistake(judge, story, *mistake);
      print_mistake(story, *mistake);
      print_replay(options, self, seed, story);
      return kWrong;
    } catch (const Crashed& crash) {
      shrink_crash(judge, story, crash.what());
      fmt::print("The program {}, given these {} events:\n\n{}\n", crash.what(), story.size(), text(story));
      print_replay(options, self, seed, story);
      return kBroken;
    } catch (const Misbehaved& fault) {
      fmt::print("The program {}\n", fault.what());
      print_replay(options, self, seed, story);
      return kBroken;
    }
  }
  fmt::print("Passed: {} answers in {} stories ({}).\n", judge.answers, options.cases, fmt::join(options.rules, ", "));
  return 0;
}

int parse_and_run(int argc, char** argv) {
  Options options;
  CLI::App app("ecache-conform [OPTIONS] -- COMMAND... checks a program that speaks the replay protocol.");
  app.footer("Exit status: 0 for a pass, 1 for a wrong answer, 2 for a hang, a crash, other output or bad usage.");
  app.add_option("--rules", options.rules,
                 "The features that stories use; every story uses local (default: local,topology,volumes,extras)")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember({"local", "topology", "volumes", "extras", "csi", "preemption"}));
  app.add_option("--seed", options.seed, "The first story's seed")->capture_default_str();
  app.add_option("--cases", options.cases, "How many stories")->capture_default_str()->check(CLI::Range(1, 1000000000));
  app.add_option("--timeout", options.timeout, "Seconds for one story")
      ->capture_default_str()
      ->check(CLI::Range(0.001, 86400.0));
  app.add_flag("--fit-only", options.fit_only, "Check which nodes fit, and ignore scores and wording");
  app.add_option("--save", options.save, "Write the failing story to this file");
  // The command is kept from CLI11, which would split an argument that looks like "[a,b]".
  char** const dashes = std::find(argv, argv + argc, std::string_view("--"));
  options.command.assign(std::min(dashes + 1, argv + argc), argv + argc);
  app.allow_extras(options.command.empty());  // Then the complaint is about the missing dashes.
  try {
    app.parse(static_cast<int>(dashes - argv), argv);
    if (options.command.empty()) throw CLI::RequiredError("-- COMMAND");
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBroken;
  }
  return run(options, argv[0]);
}

}  // namespace
}  // namespace ecache::conform

int main(int argc, char** argv) {
  try {
    return ecache::conform::parse_and_run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ecache-conform: %s\n", error.what());
    return ecache::conform::kBroken;
  }
}
