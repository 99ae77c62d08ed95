#include "proptests/conform/history/report.hpp"

#include <fmt/core.h>

#include "proptests/conform/placements.hpp"
#include "proptests/conform/report.hpp"

namespace ecache::conform::history {
namespace {

constexpr std::size_t kLookBack = 100;  // In writes.
constexpr std::size_t kMostListed = 12;

const char* broken_promise(const Step& step) {
  if (step.is<Ask>()) return "PROMISE-LINEAR: no state during this call has its answer";
  if (step.is<Choose>()) return "PROMISE-COMMIT: in no state during this attempt was its node the choice";
  if (step.is<Commit>()) return "PROMISE-COMMIT: this placement was no longer valid when it took effect";
  return "PROMISE-WAKE: the workers were idle while a pending pod fitted";
}

std::string line_of(const Step& step) {
  return fmt::format("line {} [{}, {}] {}", step.line, step.called, step.returned, step.words);
}

std::string section(const std::string& heading, const auto& lines) {
  if (lines.empty()) return "";
  std::string text = heading + ":\n";
  std::size_t listed = 0;
  for (const std::string& line : lines) {
    if (listed++ == kMostListed) return text + fmt::format("  and {} more\n", lines.size() - kMostListed);
    text += "  " + printable(line) + "\n";
  }
  return text;
}

// The last write before which the model had no objection to the step. That is the one which the program overlooked.
std::optional<Written> spoiler(const History& history, const Impasse& impasse) {
  Step failed = history.steps[impasse.step];
  if (auto* idle = std::get_if<Idle>(&failed.action)) {
    model::Model last;
    for (const Written& write : impasse.order) perform(history.steps[write.step], last);
    idle->pod = first_that_fits(last);
  }
  std::optional<Written> found;
  model::Model state;
  std::size_t remaining = impasse.order.size();
  for (const Written& write : impasse.order) {
    if (remaining-- <= kLookBack && history.objection(failed, state).empty()) found = write;
    perform(history.steps[write.step], state);
  }
  return found;
}

std::string conflict(const History& history, const Impasse& impasse) {
  const std::optional<Written> write = spoiler(history, impasse);
  if (!write) return fmt::format("Nor was it right before any of the last {} writes.\n", kLookBack);
  const Step& cause = history.steps[write->step];
  const Step& witness = history.steps[write->needed_by];
  std::string text =
      section("It conflicts with this write, before which it would have been right", std::vector{line_of(cause)});
  if (witness.line == cause.line) return text;
  return text + section("That write had taken effect by the return of", std::vector{line_of(witness)});
}

std::vector<std::string> overlapping_writes(const History& history, const Step& failed) {
  std::vector<std::string> lines;
  if (failed.is<Idle>()) return lines;
  for (const Step& step : history.steps) {
    const bool overlaps = step.called <= failed.returned && failed.called <= step.returned;
    if (step.writes() && overlaps && step.line != failed.line) lines.push_back(line_of(step));
  }
  return lines;
}

}  // namespace

std::string report(const History& history, const Impasse& impasse) {
  const Step& failed = history.steps[impasse.step];
  std::string text = section(broken_promise(failed), std::vector{line_of(failed)});
  text += section("In the states that it could have met", impasse.objections);
  text += conflict(history, impasse);
  text += section("The writes that overlap it", overlapping_writes(history, failed));
  return text;
}

void Totals::add(const History& history) {
  std::set<std::int64_t> times;
  for (const Step& step : history.steps) {
    if (step.is<Apply>() || step.is<Forget>()) {
      ++writes;
      times.insert({step.called, step.returned});
    }
  }
  for (const Step& step : history.steps) {
    if (step.is<Commit>()) ++placements;
    if (step.is<Idle>()) ++idles;
    if (!step.is<Ask>()) continue;
    ++answers;
    if (times.lower_bound(step.called) != times.upper_bound(step.returned)) ++overlapped;
  }
}

std::string Totals::text() const {
  return fmt::format("{} writes, {} answers ({} overlapped a write), {} placements and {} idle moments", writes,
                     answers, overlapped, placements, idles);
}

}  // namespace ecache::conform::history
