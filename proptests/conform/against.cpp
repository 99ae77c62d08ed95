#include "proptests/conform/against.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "proptests/conform/report.hpp"
#include "proptests/conform/shrink.hpp"

namespace ecache::conform {
namespace {

using Lines = std::vector<std::string>;

// Without a byte order mark, carriage returns or blank lines.
Lines lines_of(std::istream&& stream) {
  Lines lines;
  for (std::string line; std::getline(stream, line);) {
    if (lines.empty() && line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    if (line.ends_with('\r')) line.pop_back();
    if (line.find_first_not_of(" \t") != std::string::npos) lines.push_back(line);
  }
  return lines;
}

std::string joined(const Lines& lines) {
  std::string all;
  for (const std::string& line : lines) all += line + "\n";
  return all;
}

// As JSON if both are that, so that spacing and the order of keys are free.
bool same_line(const std::string& one, const std::string& other) {
  if (one == other) return true;
  const json value = json::parse(one, nullptr, false);
  return !value.is_discarded() && value == json::parse(other, nullptr, false);
}

Lines read_own_events(const std::string& file) {
  std::ifstream stream(file);
  if (!stream || std::filesystem::is_directory(file)) throw std::runtime_error("cannot read the file " + file);
  Lines events = lines_of(std::move(stream));
  if (events.empty()) throw std::runtime_error(file + " has no event");
  if (events[0].starts_with("\xFF\xFE") || events[0].starts_with("\xFE\xFF")) {
    throw std::runtime_error(file + " is in UTF-16; save it as UTF-8");
  }
  return events;
}

// A part of the file that either program refuses is taken to be no valid story.
Lines shrink_own_events(const Options& options, Lines events, Comparison& found) {
  Port port = options.port();
  Port reference = options.reference().value();
  port.quiet = true;
  reference.quiet = true;
  const auto fails = [&](const Lines& fewer) {
    try {
      const Comparison compared = compare_programs(port, reference, joined(fewer));
      if (compared.differs) found = compared;
      return compared.differs;
    } catch (const Misbehaved&) {
      return false;
    } catch (const JudgeFailed&) {
      return false;
    }
  };
  return shrink_lines(std::move(events), fails, options.shrink);
}

}  // namespace

Comparison compare_programs(const Port& port, const Port& reference, const std::string& input) {
  Lines expected;
  try {
    expected = lines_of(std::istringstream(reference.run(input)));
  } catch (const Misbehaved& fault) {
    throw JudgeFailed(fmt::format("the judge, given by --against, {}", fault.what()));
  }
  const Lines actual = lines_of(std::istringstream(port.run(input)));
  const auto [right, given] = std::ranges::mismatch(expected, actual, same_line);
  return {.equal_lines = static_cast<std::size_t>(right - expected.begin()),
          .differs = right != expected.end() || given != actual.end(),
          .expected = right == expected.end() ? "(no line)" : *right,
          .actual = given == actual.end() ? "(no line)" : *given};
}

bool check_own_events(const Options& options, const std::string& file) {
  Lines events = read_own_events(file);
  Comparison found;
  try {
    found = compare_programs(options.port(), *options.reference(), joined(events));
  } catch (const std::runtime_error& fault) {
    const bool ours = dynamic_cast<const Misbehaved*>(&fault) != nullptr;
    throw std::runtime_error(fmt::format("{}: {}{}", file, ours ? "the program " : "", fault.what()));
  }
  if (!found.differs) {
    if (found.equal_lines == 0) throw std::runtime_error(file + ": neither program printed anything to compare");
    fmt::print("Passed: {} answers to the {} events of {}.\n", found.equal_lines, events.size(), printable(file));
    return true;
  }
  events = shrink_own_events(options, std::move(events), found);
  fmt::print("Answer {} is wrong, given these {} events of {}:\n\n{}\n", found.equal_lines + 1, events.size(),
             printable(file), printable(joined(events)));
  print_answers(found.expected, found.actual);
  print_replay(options, "--events " + shell_word(file), joined(events));
  return false;
}

}  // namespace ecache::conform
