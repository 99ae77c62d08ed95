#include "proptests/conform/history/command.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <fstream>
#include <iostream>
#include <sstream>

#include "proptests/conform/history/report.hpp"
#include "proptests/conform/history/script.hpp"
#include "proptests/conform/report.hpp"

namespace ecache::conform::history {
namespace {

constexpr std::size_t kStoryLength = 200;

Script script_for(const Options& options, std::uint64_t seed) {
  const Rules rules = options.rules();
  if (rules.preemption) throw std::runtime_error("history does not go with the feature preemption");
  // The kit's own Kubernetes stories are mostly questions. Threads need changes.
  const Story story = rules.small ? plain_story(rules, seed) : generate::story(rules, seed, kStoryLength);
  return write_script(story, seed);
}

// Prints the report, if there is one.
bool passes(const History& history) {
  const std::optional<Impasse> impasse = search(history);
  if (impasse) fmt::print("{}", report(history, *impasse));
  return !impasse;
}

int judge_file(const std::string& path, bool fit_only) {
  std::ifstream file(path);
  if (path != "-" && !file) throw std::runtime_error("cannot read " + path);
  const History history = read_history(path == "-" ? std::cin : file, path, fit_only);
  if (!passes(history)) return kWrong;
  Totals totals;
  totals.add(history);
  fmt::print("Passed: {}.\n", totals.text());
  return 0;
}

// A history that leaves out some of its script could pass for that reason alone.
void require_whole(const History& history, const Script& script) {
  Totals played;
  played.add(history);
  if (played.writes == script.writes && played.answers == script.questions && played.idles == script.rounds) return;
  throw Misbehaved(fmt::format("recorded {} writes, {} ASK and {} IDLE, but its script has {}, {} and {}",
                               played.writes, played.answers, played.idles, script.writes, script.questions,
                               script.rounds));
}

int play_and_judge(const Options& options, const Script& script, std::string& output, Totals& totals) {
  try {
    output = options.port().run(script.text);
    std::istringstream lines(output);
    const History history = read_history(lines, "the program's output", options.fit_only);
    if (!passes(history)) return kWrong;  // Asked first, as a program whose workers never get idle stops early.
    require_whole(history, script);
    totals.add(history);
    return 0;
  } catch (const Misbehaved& fault) {
    fmt::print("The program {}\n", printable(fault.what()));
  } catch (const NoJudgement& fault) {
    fmt::print("{}\n", printable(fault.what()));
  }
  return kBroken;
}

int judge_program(Options options) {
  const std::string save = std::exchange(options.save, "");  // Here it is for the history, and not for the input.
  Totals totals;
  for (std::uint64_t seed = options.seed; seed - options.seed < options.cases; ++seed) {
    std::string output;
    const int status = play_and_judge(options, script_for(options, seed), output, totals);
    if (status == 0) continue;
    print_replay(options, "history " + story_source(options, seed), "");
    if (!save.empty() && !(std::ofstream(save) << output << std::flush))
      throw std::runtime_error("cannot write " + save);
    return status;
  }
  fmt::print("Passed: {} in {} scripts ({}).\n", totals.text(), options.cases, fmt::join(options.features, ", "));
  return 0;
}

}  // namespace
}  // namespace ecache::conform::history

namespace ecache::conform {

int history_main(int argc, char** argv) {
  Options options;
  options.cases = 60;
  options.timeout = 60;  // A program that dawdles is slow.
  std::string file;
  bool script = false;
  CLI::App app("Judges concurrent runs: of a FILE, or of a -- COMMAND that plays scripts.", "ecache-conform history");
  app.footer("Exit status: 0 for a pass, 1 for a broken promise, 2 for all else.");
  add_story_options(app, options);
  app.get_option("--timeout")->description("Seconds for one script");
  app.get_option("--save")->description("Write the failing history to this file");
  app.add_flag("--fit-only", options.fit_only, "Check which nodes fit, and ignore scores and wording");
  app.add_flag("--script", script, "Print the script of --seed");
  app.add_option("FILE", file, "A history, or - for standard input")->excludes("--seed", "--cases", "--save");
  if (const auto status = parse(app, argc - 1, argv + 1, options, false)) return *status;
  options.self = argv[0];

  const std::array modes = {!file.empty(), script, !options.command.empty()};
  if (std::ranges::count(modes, true) != 1)
    throw std::runtime_error("history takes one of FILE, --script and -- COMMAND");
  if (!file.empty()) return history::judge_file(file, options.fit_only);
  if (!script) return history::judge_program(options);
  fmt::print("{}", history::script_for(options, options.seed).text);
  return 0;
}

}  // namespace ecache::conform
