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

// By node, the other pods whose room this one must leave free (NOMINATE-ROOM).
std::map<std::string, std::set<std::string>> nominees_before(const kube::Pod& pod, kube::Engine& engine) {
  std::map<std::string, std::set<std::string>> nominees;
  for (const auto& [other, refusal] : engine.pending()) {
    const bool counts = !other->nominated.empty() && other->priority >= pod.priority && other->name != pod.name;
    if (counts) nominees[other->nominated].insert(other->name);
  }
  return nominees;
}

std::string node_lines(const Verdict& verdict, const kube::Pod& pod, kube::Engine& engine) {
  const auto nominees = nominees_before(pod, engine);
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
    std::string line =
        fmt::format("{:{}}  {:>5}  {}", node, width, total < 0 ? "-" : std::to_string(total), fmt::join(parts, ", "));
    if (nominees.contains(node)) line += fmt::format("; room is kept for {}", fmt::join(nominees.at(node), ", "));
    lines.emplace_back(-total, kube::printable(line) + '\n');
  }
  std::ranges::stable_sort(lines, {}, [](const auto& line) { return line.first; });
  std::string out = fmt::format("{:{}}  SCORE  WHY\n", "NODE", width);
  for (const auto& [order, line] : lines) out += line;
  return out;
}

std::string outcome_of(const Verdict& verdict, const kube::Pod& pod) {
  if (verdict.refusal) return kube::message(pod, *verdict.refusal);
  const auto fits =
      std::ranges::count_if(verdict.details, [](const auto& node) { return node.second.reasons.empty(); });
  const auto best = std::ranges::max_element(verdict.scores, {}, [](const auto& score) { return score.second; });
  return fmt::format("fits {} of {}, and {} {}", fits, counted(verdict.details.size(), "node", "nodes"),
                     best->first == pod.nominated ? "takes its nominated node," : "best on", best->first);
}

// Nothing, for a pod that was never nominated and evicts nobody.
std::string preemption_lines(const Verdict& verdict, const kube::Pod& pod, const kube::Pod& original) {
  std::string lines;
  if (!original.nominated.empty()) {
    const char* state =
        pod.nominated.empty() ? "until it lost that nomination" : "which it takes first if it fits there";
    lines += fmt::format("Nominee:  on {}, {}\n", kube::printable(original.nominated), state);
  }
  if (!verdict.victims.empty()) {
    const std::string line =
        fmt::format("Preempts: on {}, and evicts {}", verdict.nominated, fmt::join(verdict.victims, ", "));
    lines += kube::printable(line) + '\n';
  }
  return lines;
}

// Leaves the state in which the pod's node was chosen.
void undo(const Simulation::Placement& placement, kube::Engine& engine) {
  engine.forget(placement.pod->name, placement.pod->uid);
  for (const kube::PodPtr& victim : placement.victims) {
    const auto running = std::make_shared<kube::Pod>(*victim);
    running->node = placement.node;  // It names none if this run placed it.
    engine.apply({victim->name, running});
  }
}

}  // namespace

int explain(const Arguments& arguments) {
  const kube::Input input = read_input(arguments);
  Simulation simulation(input, arguments.options());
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

  // The run stops when the pod is placed.
  std::optional<Simulation::Placement> placed;
  simulation.run(1, [&](const Simulation::Placement& placement) {
    if (placement.pod == meant) placed = placement;
    return !placed;
  });
  if (placed) undo(*placed, engine);
  const std::vector<Pending<kube::Pod>> pending = engine.pending();
  const auto waiting = std::ranges::find_if(pending, has_name, &Pending<kube::Pod>::pod);
  if (waiting != pending.end()) meant = waiting->pod;
  const std::size_t index = std::ranges::find(pods, simulation.original(meant)) - pods.begin();
  const kube::Pod& pod = *meant;
  Verdict verdict = engine.verdict(pod, Detail::kRules);

  std::ranges::sort(verdict.rules);
  verdict.rules.erase(std::ranges::unique(verdict.rules).begin(), verdict.rules.end());
  std::string outcome = outcome_of(verdict, pod);
  if (waiting == pending.end()) {
    outcome = "its controller is stuck on another pod and does not create it, or has deleted it. Else: " + outcome;
  }
  write_out(fmt::format("Pod:      {}\nVerdict:  {}\n{}Class:    {} of {}, with {}\nKeyed by: {}\n\n{}",
                        kube::printable(pod.name), kube::printable(outcome),
                        preemption_lines(verdict, pod, *pods[index]), classes[index] + 1, std::ranges::max(classes) + 1,
                        counted(std::ranges::count(classes, classes[index]), "pending pod", "pending pods"),
                        fmt::join(verdict.rules, ", "), node_lines(verdict, pod, engine)));
  return placed ? 0 : 1;
}

}  // namespace ecache::cli
