#include "proptests/conform/judge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "proptests/conform/against.hpp"
#include "proptests/model/replay.hpp"

namespace ecache::conform {
namespace {

// A naive program takes time for each node, so the limit is for every 20 of them.
Port allowing_for_size(Port port, const Story& story) {
  std::set<std::string> nodes;
  for (const Event& each : story) {
    if (each.key().starts_with("Node/")) nodes.insert(each.key());
  }
  const std::size_t portions = 1 + nodes.size() / 20;
  port.timeout *= static_cast<double>(portions);
  return port;
}

// A program's output, taken one answer at a time.
class Output {
 public:
  explicit Output(const std::string& text) : lines_(text) {}

  // `read` takes the line as JSON, and gives an optional.
  auto next(const std::string& subject, const auto& read) {
    if (!std::getline(lines_, line_)) throw Misbehaved("printed no answer for " + subject);
    auto answer = read(json::parse(line_, nullptr, false));
    if (!answer) throw Misbehaved(fmt::format("printed this in place of the answer for {}: {:.200}", subject, line_));
    return *std::move(answer);
  }

  void expect_end() {
    if (!std::getline(lines_, line_)) return;
    throw Misbehaved(fmt::format("printed a line that answers nothing: {:.200}", line_));
  }

 private:
  std::istringstream lines_;
  std::string line_;
};

std::optional<Mistake> check_question(const Judge& judge, const model::Model& model, const std::string& pod,
                                      Output& output) {
  const model::Verdict actual = output.next(pod, [&](json answer) {
    const bool named = answer.is_object() && answer["pod"] == pod;
    return named ? read_verdict(std::move(answer), judge.freedom.fit_only, judge.preempts) : std::nullopt;
  });
  const model::Explanation right = model.explain(pod);
  if (judge.freedom.fit_only ? same_nodes(right.verdict, actual) : right.verdict == actual) return std::nullopt;
  return Mistake{.expected = answer_line(pod, right.verdict), .actual = answer_line(pod, actual), .explanation = right};
}

std::optional<Mistake> check_schedule(const Judge& judge, model::Model& model, Output& output) {
  const std::vector<model::Binding> placed = output.next("SCHEDULE", read_placements);
  model::Model before = model;
  const std::optional<Breach> breach = follow_placements(model, placed, judge.freedom);
  if (!breach) return std::nullopt;
  return Mistake{.expected = answer_line(before.schedule()), .actual = answer_line(placed), .breach = breach};
}

std::optional<Mistake> check_with_model(Judge& judge, const Story& story) {
  Output output(judge.run(story));
  model::Model model(judge.preempts);
  judge.counts.clear();
  for (std::size_t i = 0; i < story.size(); ++i) {
    std::optional<Mistake> mistake;
    if (story[i].type == "COUNT") {
      judge.counts.push_back(output.next("COUNT", read_counts));
    } else if (story[i].type == "SCHEDULE") {
      mistake = check_schedule(judge, model, output);
    } else if (const auto pod = play(model, story[i])) {
      mistake = check_question(judge, model, *pod, output);
    } else {
      continue;
    }
    if (mistake) {
      mistake->event = i;
      return mistake;
    }
    ++judge.answers;
  }
  output.expect_end();
  return std::nullopt;
}

std::optional<Mistake> check_with_reference(Judge& judge, const Story& story) {
  const Comparison compared =
      compare_programs(allowing_for_size(judge.port, story), allowing_for_size(*judge.reference, story), text(story));
  judge.answers += compared.equal_lines;
  if (!compared.differs) return std::nullopt;
  // Each answer is one line, so the lines that agree tell which event it was.
  std::size_t answered = 0;
  for (std::size_t i = 0; i < story.size(); ++i) {
    if (is_answered(story[i])) ++answered;
    if (answered > compared.equal_lines) return Mistake{i, compared.expected, compared.actual};
  }
  return Mistake{story.size() - 1, compared.expected, compared.actual};
}

}  // namespace

std::optional<Mistake> Judge::check(const Story& story) {
  return reference ? check_with_reference(*this, story) : check_with_model(*this, story);
}

std::string Judge::run(const Story& story) const { return allowing_for_size(port, story).run(text(story)); }

bool same_nodes(const model::Verdict& one, const model::Verdict& other) {
  return std::ranges::equal(one.scores, other.scores, [](const auto& a, const auto& b) { return a.first == b.first; });
}

}  // namespace ecache::conform
