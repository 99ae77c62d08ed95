#include <fmt/format.h>

#include <set>

#include "cli/simulation.hpp"
#include "kube/text.hpp"
#include "rules/filters/taints.hpp"

namespace ecache::cli {
namespace {

// A bare name will do if it is in the default namespace, or in just one.
std::string full_name(const std::vector<kube::PodPtr>& pods, const std::string& wanted) {
  std::set<std::string> alike;
  for (const kube::PodPtr& pod : pods) {
    if (pod->name == wanted || pod->name == "default/" + wanted) return pod->name;
    if (pod->name.ends_with('/' + wanted)) alike.insert(pod->name);
  }
  if (alike.size() > 1) throw kube::InputError(fmt::format("{} could be any of {}", wanted, fmt::join(alike, ", ")));
  if (alike.empty()) {
    const std::string hint = pods.empty() ? "none is" : pods[0]->name + " is one that is";
    throw kube::InputError(fmt::format("no pod named {} is pending in the input; {}", wanted, hint));
  }
  return *alike.begin();
}

// As a user would type it.
std::string quantity(const kube::Symbol& resource, std::int64_t amount) {
  if (*resource == "cpu") return amount % 1000 == 0 ? std::to_string(amount / 1000) : fmt::format("{}m", amount);
  const bool bytes = *resource == "memory" || *resource == "ephemeral-storage" || resource->starts_with("hugepages-");
  std::string_view suffix;
  for (const std::string_view larger : {"Ki", "Mi", "Gi", "Ti"}) {
    if (!bytes || amount == 0 || amount % 1024 != 0) break;
    amount /= 1024;
    suffix = larger;
  }
  return fmt::format("{}{}", amount, suffix);
}

std::string untolerated_taints(const kube::Pod& pod, const kube::NodeLoad& node) {
  std::vector<std::string> taints;
  for (const kube::Taint& taint : *node.taints) {
    if (taint.effect == kube::Effect::kPreferNoSchedule || kube::tolerates(pod.tolerations, taint)) continue;
    const char* effect = taint.effect == kube::Effect::kNoExecute ? "NoExecute" : "NoSchedule";
    taints.push_back(fmt::format("{}{}{}:{}", *taint.key, taint.value ? "=" : "", *taint.value, effect));
  }
  return fmt::format(" ({})", fmt::join(taints, ", "));
}

// What kube-scheduler's words for a refusal leave out.
std::string particulars(const std::string& reason, const kube::Pod& pod, const kube::NodeLoad& node) {
  constexpr std::string_view kInsufficient = "Insufficient ";
  if (reason == kube::Tolerance::kReasons[0]) return untolerated_taints(pod, node);
  if (reason != "Too many pods" && !reason.starts_with(kInsufficient)) return "";
  const kube::Symbol resource(reason.starts_with(kInsufficient) ? reason.substr(kInsufficient.size()) : "pods");
  const auto of = [&](const kube::Amounts& amounts) { return quantity(resource, amount_of(amounts, resource)); };
  const kube::Amounts request = kube::all_amounts(pod.request, 1, *pod.other_requests);
  return fmt::format(" (needs {}; {} of {} is taken)", of(request), of(node.requested), of(node.allocatable));
}

std::string node_lines(const Verdict& verdict, const kube::Pod& pod, kube::Engine& engine) {
  const std::map<std::string, kube::NodeLoad> loads = engine.loads();
  std::vector<std::pair<int, std::string>> lines;  // The best first, and the refused last.
  std::size_t width = 4;
  for (const auto& [node, detail] : verdict.details) width = std::max(width, std::min<std::size_t>(node.size(), 100));
  for (const auto& [node, detail] : verdict.details) {
    std::vector<std::string> parts;
    parts.reserve(detail.reasons.size() + detail.points.size());
    for (const std::string& reason : detail.reasons) parts.push_back(reason + particulars(reason, pod, loads.at(node)));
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
  Simulation simulation(arguments.files, {});
  kube::Engine& engine = simulation.engine();
  const std::vector<kube::PodPtr> pods = simulation.pods();
  const std::string name = full_name(pods, arguments.pod);
  const std::vector<std::size_t> classes = engine.classes(pods);

  // A StatefulSet may replace a pending pod with another of its name, and then the later one is meant.
  const auto has_name = [&](const kube::PodPtr& pod) { return pod->name == name; };
  kube::PodPtr meant;
  for (const kube::PodPtr& pod : pods) {
    if (has_name(pod)) meant = pod;
  }

  // The run stops when the pod is placed. Taking it off again leaves the state in which its node was chosen.
  bool placed = false;
  simulation.run(1, [&](const Simulation::Placement& placement) {
    placed = placement.pod == meant;
    return !placed;
  });
  if (placed) engine.forget(meant->name, meant->uid);
  const std::vector<Pending<kube::Pod>> pending = engine.pending();
  const auto waiting = std::ranges::find_if(pending, has_name, &Pending<kube::Pod>::pod);
  if (waiting != pending.end()) meant = waiting->pod;
  const std::size_t index = std::ranges::find(pods, meant) - pods.begin();
  const kube::Pod& pod = *meant;
  Verdict verdict = engine.verdict(pod, Detail::kRules);

  std::ranges::sort(verdict.rules);
  verdict.rules.erase(std::ranges::unique(verdict.rules).begin(), verdict.rules.end());
  const auto best = std::ranges::max_element(verdict.scores, {}, [](const auto& score) { return score.second; });
  std::string outcome = verdict.refusal ? kube::message(pod, *verdict.refusal)
                                        : fmt::format("fits {} of {}, and best on {}", verdict.scores.size(),
                                                      counted(verdict.details.size(), "node", "nodes"), best->first);
  if (waiting == pending.end()) {
    outcome = "its controller is stuck on another pod and does not create it, or has deleted it. Else: " + outcome;
  }
  write_out(fmt::format("Pod:      {}\nVerdict:  {}\nClass:    {} of {}, with {}\nKeyed by: {}\n\n{}",
                        kube::printable(pod.name), kube::printable(outcome), classes[index] + 1,
                        std::ranges::max(classes) + 1,
                        counted(std::ranges::count(classes, classes[index]), "pending pod", "pending pods"),
                        fmt::join(verdict.rules, ", "), node_lines(verdict, pod, engine)));
  return placed ? 0 : 1;
}

}  // namespace ecache::cli
