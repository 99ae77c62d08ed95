#include "proptests/conform/report.hpp"

#include <fmt/format.h>

#include <fstream>

#include "proptests/conform/against.hpp"
#include "proptests/conform/blame.hpp"
#include "proptests/conform/shrink.hpp"

namespace ecache::conform {
namespace {

// Shrinking keeps to one sort. Otherwise every failure of a port that does not yet know an empty cluster would shrink
// to that.
std::string_view sort_of(const Mistake& mistake) {
  if (mistake.breach) return mistake.breach->id;
  return mistake.explanation ? mistake.explanation->held_by : "";
}

void print_account(const model::Explanation& right, const model::Verdict& actual) {
  constexpr std::size_t kFewNodes = 10;
  const bool few = right.refused_by.size() + right.parts.size() <= kFewNodes;
  const auto is_shown = [&](const std::string& node) {
    const auto& scores = right.verdict.scores;
    if (few || scores.contains(node) != actual.scores.contains(node)) return true;
    return scores.contains(node) && scores.at(node) != actual.scores.at(node);
  };
  for (const auto& [node, rule] : right.refused_by) {
    if (is_shown(node)) fmt::print("  {}: refused by {}\n", node, rule);
  }
  for (const auto& [node, parts] : right.parts) {
    if (!is_shown(node)) continue;
    fmt::print("  {}:", node);
    for (std::size_t i = 0; i < parts.size(); ++i) fmt::print(" {} {}", model::kScoreIds[i], parts[i]);
    fmt::print("\n");
  }
}

}  // namespace

void report_mistake(const Options& options, Judge judge, std::uint64_t seed, Story story, Mistake mistake) {
  // Hundreds of runs follow.
  judge.port.quiet = true;
  if (judge.reference) judge.reference->quiet = true;
  const auto fails = [&](const Story& shorter) {
    try {
      const auto found = judge.check(shorter);
      if (!found || sort_of(*found) != sort_of(mistake)) return false;
      mistake = *found;
      return true;
    } catch (const Misbehaved&) {
      return false;  // Another fault than the one in hand.
    } catch (const JudgeFailed&) {
      return false;
    }
  };
  story.resize(mistake.event + 1);
  story = shrink(story, fails, options.shrink, options.rules().small);
  story.resize(mistake.event + 1);

  fmt::print("Wrong answer to the last of {} events:\n\n{}\n", story.size(), text(story));
  for (const std::string& line : what_changed(story)) fmt::print("Changed:  {}\n", line);
  print_answers(mistake.expected, mistake.actual);
  if (mistake.breach) fmt::print("  {}\nSpec:     {}\n", printable(mistake.breach->what), mistake.breach->id);
  if (mistake.explanation) {
    const model::Verdict actual = read_verdict(json::parse(mistake.actual), false, judge.preempts).value();
    print_account(*mistake.explanation, actual);
    fmt::print("Spec:     {}\n", fmt::join(involved(story, *mistake.explanation, actual), ", "));
  }
  fmt::print("At fault: {}\n", printable(blame(judge, story)));
  print_replay(options, story_source(options, seed), text(story));
}

void report_fault(const Options& options, Judge judge, std::uint64_t seed, Story story, const Misbehaved& fault) {
  judge.port.quiet = true;
  const auto crashes_alike = [&](const Story& shorter) {
    try {
      std::ignore = judge.run(shorter);
      return false;
    } catch (const Misbehaved& again) {
      return std::string_view(again.what()) == fault.what();
    }
  };
  if (dynamic_cast<const Crashed*>(&fault) != nullptr) {
    story = shrink(story, crashes_alike, options.shrink, options.rules().small);
    fmt::print("The program {}, given these {} events:\n\n{}\n", fault.what(), story.size(), text(story));
  } else {
    fmt::print("The program {}\n", printable(fault.what()));
  }
  print_replay(options, story_source(options, seed), text(story));
}

void print_answers(const std::string& expected, const std::string& actual) {
  fmt::print("Expected: {}\nActual:   {}\n", printable(expected), printable(actual));
}

void print_replay(const Options& options, const std::string& source, const std::string& events) {
  std::string flags;
  if (options.fit_only) flags += " --fit-only";
  if (options.queue) flags += " --queue";
  if (options.any_order) flags += " --any-order";
  if (!options.against.empty()) flags += " --against " + shell_word(options.against);
  std::string command;
  for (const std::string& word : options.command) command += " " + shell_word(word);
  fmt::print("Replay:   {} {} --timeout {}{} --{}\n", shell_word(options.self), source, options.timeout, flags,
             command);
  if (options.save.empty()) return;
  if (!(std::ofstream(options.save) << events << std::flush)) throw std::runtime_error("cannot write " + options.save);
  fmt::print("Or:      {} < {}\n", command, shell_word(options.save));
}

std::string story_source(const Options& options, std::uint64_t seed) {
  return fmt::format("--rules {} --seed {} --cases 1", fmt::join(options.features, ","), seed);
}

std::string printable(const std::string& text) {
  std::string safe;
  for (const unsigned char letter : text) {
    const bool control = (letter < ' ' || letter == 0x7f) && letter != '\n' && letter != '\t';
    safe += control ? fmt::format("\\x{:02x}", letter) : std::string(1, static_cast<char>(letter));
  }
  return safe;
}

}  // namespace ecache::conform
