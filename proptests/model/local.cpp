// The rules that look at one node and its own pods.
#include <algorithm>
#include <cmath>

#include "proptests/model/rules.hpp"

namespace ecache::model {
namespace {

std::int64_t amount(const Amounts& amounts, std::string_view name) {
  const auto found = amounts.find(name);
  return found == amounts.end() ? 0 : found->second;
}

// What the node's pods and the new one would use together.
std::int64_t used(const Pod& pod, const Host& host, std::string_view resource, Amounts Demand::* how) {
  std::int64_t sum = amount(pod.asks.*how, resource);
  for (const Pod* other : host.pods) sum += amount(other->takes.*how, resource);
  return sum;
}

bool clash(const Port& one, const Port& other) {
  return one.number == other.number && one.protocol == other.protocol &&
         (one.address == other.address || one.address == "0.0.0.0" || other.address == "0.0.0.0");
}

Scores percent_of_maximum(Scores scores) {
  const std::int64_t most = std::ranges::max(scores);
  for (std::int64_t& score : scores) score = most == 0 ? 0 : 100 * score / most;
  return scores;
}

}  // namespace

std::optional<Names> pinned_nodes(const Pod& pod) {
  if (!pod.required_nodes || pod.required_nodes->empty()) return std::nullopt;
  Names all;
  for (const NodeTerm& term : *pod.required_nodes) {
    std::optional<Names> common;
    for (const Requirement& field : term.fields) {
      if (field.op != Requirement::Op::kIn) continue;
      if (!common) common = field.values;
      std::erase_if(*common, [&](const std::string& name) { return !field.values.contains(name); });
    }
    if (!common) return std::nullopt;
    all.merge(*common);
  }
  return all;
}

// Whether the pod asks for more of something than the node has in all.
bool outgrows(const Pod& pod, const Node& node) {
  return std::ranges::any_of(pod.asks.real,
                             [&](const auto& ask) { return ask.second > amount(node.allocatable, ask.first); });
}

Reasons filter_pinned(const Question& question, const Host& host) {
  const auto names = pinned_nodes(question.pod);
  return refuse_if(names && !names->contains(host.node.name), "node(s) didn't satisfy plugin(s) [NodeAffinity]");
}

Reasons filter_cordon(const Question& question, const Host& host) {
  return refuse_if(
      host.node.cordoned && !tolerates(question.pod, Taint{"node.kubernetes.io/unschedulable", "", "NoSchedule"}),
      "node(s) were unschedulable");
}

Reasons filter_taints(const Question& question, const Host& host) {
  return refuse_if(!tolerates(question.pod, host.node), "node(s) had untolerated taint(s)");
}

Reasons filter_selector(const Question& question, const Host& host) {
  return refuse_if(!selects(question.pod, host.node), "node(s) didn't match Pod's node affinity/selector");
}

Reasons filter_ports(const Question& question, const Host& host) {
  bool taken = false;
  for (const Port& wanted : question.pod.ports) {
    for (const Pod* other : host.pods) {
      for (const Port& port : other->ports) taken = taken || clash(wanted, port);
    }
  }
  return refuse_if(taken, "node(s) didn't have free ports for the requested pod ports");
}

Reasons filter_resources(const Question& question, const Host& host) {
  Reasons reasons = refuse_if(std::ssize(host.pods) >= amount(host.node.allocatable, "pods"), "Too many pods");
  for (const auto& [resource, wanted] : question.pod.asks.real) {
    if (wanted > 0 && used(question.pod, host, resource, &Demand::real) > amount(host.node.allocatable, resource)) {
      reasons.push_back("Insufficient " + resource);
    }
  }
  return reasons;
}

// SCORE-LEAST, or SCORE-MOST.
Scores score_allocated(const Question& question, const Feasible& feasible) {
  return score_each(feasible, [&](const Host& host) {
    std::int64_t sum = 0;
    std::int64_t count = 0;
    for (const char* resource : {"cpu", "memory"}) {
      const std::int64_t size = amount(host.node.allocatable, resource);
      if (size == 0) continue;
      const std::int64_t taken = std::min(size, used(question.pod, host, resource, &Demand::padded));
      sum += (question.profile.packs ? taken : size - taken) * 100 / size;
      ++count;
    }
    return count == 0 ? 0 : sum / count;
  });
}

Scores score_balanced(const Question& question, const Feasible& feasible) {
  return score_each(feasible, [&](const Host& host) -> std::int64_t {
    if (amount(question.pod.asks.real, "cpu") == 0 && amount(question.pod.asks.real, "memory") == 0) return 0;
    if (amount(host.node.allocatable, "cpu") == 0 || amount(host.node.allocatable, "memory") == 0) return 100;
    const auto fraction = [&](std::string_view resource) {
      return std::min(1.0, static_cast<double>(used(question.pod, host, resource, &Demand::real)) /
                               static_cast<double>(amount(host.node.allocatable, resource)));
    };
    return static_cast<std::int64_t>((1 - std::abs((fraction("cpu") - fraction("memory")) / 2)) * 100);
  });
}

Scores score_images(const Question& question, const Feasible& feasible) {
  constexpr std::int64_t kMebibyte = 1 << 20;
  const std::int64_t least = 23 * kMebibyte;
  const std::int64_t most = 1000 * kMebibyte * std::max<std::int64_t>(1, std::ssize(question.pod.images));
  return score_each(feasible, [&](const Host& host) {
    std::int64_t sum = 0;
    for (const std::string& image : question.pod.images) {
      const auto holders =
          std::ranges::count_if(question.hosts, [&](const Host& other) { return other.node.images.contains(image); });
      const double share = static_cast<double>(holders) / static_cast<double>(question.hosts.size());
      sum += static_cast<std::int64_t>(static_cast<double>(amount(host.node.images, image)) * share);
    }
    return 100 * (std::clamp(sum, least, most) - least) / (most - least);
  });
}

Scores score_taints(const Question& question, const Feasible& feasible) {
  Scores scores = percent_of_maximum(score_each(feasible, [&](const Host& host) {
    return std::ranges::count_if(host.node.taints, [&](const Taint& taint) {
      return taint.effect == "PreferNoSchedule" && !tolerates(question.pod, taint);
    });
  }));
  for (std::int64_t& score : scores) score = 100 - score;
  return scores;
}

Scores score_node_affinity(const Question& question, const Feasible& feasible) {
  return percent_of_maximum(score_each(feasible, [&](const Host& host) {
    std::int64_t sum = 0;
    for (const auto& [weight, term] : question.pod.preferred_nodes) sum += matches(term, host.node) ? weight : 0;
    return sum;
  }));
}

}  // namespace ecache::model
