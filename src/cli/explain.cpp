#include <fmt/format.h>

#include "cli/commands.hpp"
#include "kube/text.hpp"

namespace ecache::cli {
namespace {

// A bare name will do if it is in the default namespace, or in just one.
std::size_t find_pod(const std::vector<kube::PodPtr>& pods, const std::string& wanted) {
  std::vector<std::string_view> alike;
  std::size_t found = 0;
  for (std::size_t i = 0; i < pods.size(); ++i) {
    const std::string& name = pods[i]->name;
    if (name == wanted || name == "default/" + wanted) return i;
    if (!name.ends_with('/' + wanted)) continue;
    alike.push_back(name);
    found = i;
  }
  if (alike.size() > 1) throw kube::InputError(fmt::format("{} could be any of {}", wanted, fmt::join(alike, ", ")));
  if (alike.empty()) {
    const std::string hint = pods.empty() ? "none is" : pods[0]->name + " is one that is";
    throw kube::InputError(fmt::format("no pod named {} is pending in the input; {}", wanted, hint));
  }
  return found;
}

std::string node_lines(const Verdict& verdict) {
  std::vector<std::pair<int, std::string>> lines;  // The best first, and the refused last.
  std::size_t width = 4;
  for (const auto& [node, detail] : verdict.details) width = std::max(width, std::min<std::size_t>(node.size(), 100));
  for (const auto& [node, detail] : verdict.details) {
    std::vector<std::string> parts = detail.reasons;
    int total = parts.empty() ? 0 : -1;
    for (const auto& [rule, points] : detail.points) {
      parts.push_back(fmt::format("{} {}", rule, points));
      total += points;
    }
    const std::string line =
        fmt::format("{:{}}  {:>5}  {}", node, width, total < 0 ? "-" : std::to_string(total), fmt::join(parts, ", "));
    lines.emplace_back(-total, kube::printable(line) + '\n');
  }
  std::ranges::stable_sort(lines, {}, [](const auto& line) { return line.first; });
  std::string out = fmt::format("{:{}}  SCORE  WHY\n", "NODE", width);
  for (const auto& [order, line] : lines) out += line;
  return out;
}

}  // namespace

int explain(const Arguments& arguments) {
  kube::Engine engine;
  const std::vector<kube::PodPtr> pods = pods_of(load_cluster(arguments.files, engine));
  const std::size_t index = find_pod(pods, arguments.pod);
  const kube::Pod& pod = *pods[index];
  Verdict verdict = engine.verdict(pod, Detail::kRules);
  const std::vector<std::size_t> classes = engine.classes(pods);

  std::ranges::sort(verdict.rules);
  verdict.rules.erase(std::ranges::unique(verdict.rules).begin(), verdict.rules.end());
  const auto best = std::ranges::max_element(verdict.scores, {}, [](const auto& score) { return score.second; });
  const std::string outcome = verdict.refusal
                                  ? kube::message(pod, *verdict.refusal)
                                  : fmt::format("fits {} of {}, and best on {}", verdict.scores.size(),
                                                counted(verdict.details.size(), "node", "nodes"), best->first);
  write_out(fmt::format("Pod:      {}\nVerdict:  {}\nClass:    {} of {}, with {}\nKeyed by: {}\n\n{}",
                        kube::printable(pod.name), kube::printable(outcome), classes[index] + 1,
                        std::ranges::max(classes) + 1,
                        counted(std::ranges::count(classes, classes[index]), "pending pod", "pending pods"),
                        fmt::join(verdict.rules, ", "), node_lines(verdict)));
  return verdict.refusal ? 1 : 0;
}

}  // namespace ecache::cli
