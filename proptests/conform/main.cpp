// ecache-conform: checks a scheduler in any language against the model. See spec/manual/conform.md.
#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "proptests/conform/against.hpp"
#include "proptests/conform/counts.hpp"
#include "proptests/conform/history/command.hpp"
#include "proptests/conform/report.hpp"

namespace ecache::conform {
namespace {

// With --queue, the seeds that leave this remainder also have their counts checked.
constexpr std::uint64_t kCountEvery = 29;
constexpr std::uint64_t kCountRemainder = 3;

class StoryRun {
 public:
  explicit StoryRun(const Options& options)
      : options_(options),
        rules_(options.rules()),
        judge_{options.port(), options.reference(), {options.fit_only, options.any_order}, rules_.preemption} {
    if (options.queue && rules_.preemption) throw std::runtime_error("--queue does not go with the feature preemption");
  }

  int run() {
    for (std::uint64_t seed = options_.seed; seed - options_.seed < options_.cases; ++seed) {
      int status = check(seed, options_.queue ? queue_story(rules_, seed) : plain_story(rules_, seed));
      // A judge without a cache has nothing to say about counts.
      const bool counting = options_.queue && !judge_.reference && seed % kCountEvery == kCountRemainder;
      if (status == 0 && counting) status = check_work(seed);
      if (status != 0) return status;
    }
    if (judge_.reference && judge_.answers == 0)
      throw std::runtime_error("neither program printed anything to compare");
    fmt::print("Passed: {} answers in {} stories ({}).", judge_.answers, options_.cases,
               fmt::join(options_.features, ", "));
    for (const char* count : {kEvaluations, kAttempts}) {
      if (options_.queue && !counted_.contains(count)) fmt::print(" The count of {} was not checked.", count);
    }
    fmt::print("\n");
    return 0;
  }

 private:
  int check(std::uint64_t seed, const Story& story) {
    try {
      const auto mistake = judge_.check(story);
      if (!mistake) return 0;
      report_mistake(options_, judge_, seed, story, *mistake);
      return kWrong;
    } catch (const Misbehaved& fault) {
      report_fault(options_, judge_, seed, story, fault);
      return kBroken;
    }
  }

  int check_work(std::uint64_t seed) {
    const Story story = count_story(plain_story(rules_, seed));
    if (story.empty()) return 0;
    if (const int status = check(seed, story); status != 0) return status;
    for (const auto& [count, total] : judge_.counts.back()) counted_.insert(count);
    const std::optional<Breach> breach = check_counts(judge_.counts);
    if (!breach) return 0;
    const Event& replica = *std::ranges::find_if(story, is_question);
    fmt::print("The answers are right, but the counts are not. {}.\nThe first replica:\n\n{}\n\nSpec:     {}\n",
               breach->what, replica.line(), breach->id);
    print_replay(options_, story_source(options_, seed), text(story));
    return kWrong;
  }

  const Options& options_;
  Rules rules_;
  Judge judge_;
  std::set<std::string> counted_;
};

int parse_and_run(int argc, char** argv) {
  if (argc > 1 && argv[1] == std::string_view("history")) return history_main(argc, argv);
  Options options;
  CLI::App app(
      "ecache-conform [OPTIONS] -- COMMAND... checks a program that speaks the replay protocol.\n"
      "For concurrent runs, see ecache-conform history --help.");
  app.footer("Exit status: 0 for a pass, 1 for a wrong answer, 2 for a hang, a crash, other output or bad usage.");
  add_story_options(app, options);
  app.add_option("--shrink", options.shrink, "Seconds to spend on making a failing story short")
      ->capture_default_str()
      ->check(CLI::Range(0.0, 86400.0));
  app.add_flag("--fit-only", options.fit_only, "Check which nodes fit, and ignore scores and wording");
  app.add_flag("--queue", options.queue, "Also check the queue, the commit and the counts of work");
  app.add_flag("--any-order", options.any_order, "Let SCHEDULE take the pods in any order, as several workers do")
      ->needs("--queue");
  app.add_option("--against", options.against, "A shell command that judges in place of the model")
      ->type_name("COMMAND")
      ->check([](const std::string& command) { return command.empty() ? "is empty" : ""; })
      ->excludes("--fit-only", "--any-order");
  app.add_option("--events", options.events, "Files of your own events, one to a line, in place of the stories")
      ->type_name("FILE")
      ->needs("--against")
      ->excludes("--rules", "--seed", "--cases", "--queue");
  if (const auto status = parse(app, argc, argv, options)) return *status;

  if (options.events.empty()) return StoryRun(options).run();
  for (const std::string& file : options.events) {
    if (!check_own_events(options, file)) return kWrong;
  }
  return 0;
}

}  // namespace
}  // namespace ecache::conform

int main(int argc, char** argv) {
  try {
    return ecache::conform::parse_and_run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ecache-conform: %s\n", ecache::conform::printable(error.what()).c_str());
    return ecache::conform::kBroken;
  }
}
