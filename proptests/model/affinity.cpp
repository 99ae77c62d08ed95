// Pod affinity and anti-affinity, in both directions.
#include <algorithm>

#include "proptests/model/rules.hpp"

namespace ecache::model {
namespace {

bool covers(const Cluster& cluster, const PodTerm& term, const Pod& pod) {
  if (!matches(term.selector, pod.labels)) return false;
  if (term.namespaces.contains(pod.space)) return true;
  if (const auto* space = cluster.find<Namespace>(pod.space)) return matches(term.namespace_selector, space->labels);
  return matches(term.namespace_selector, Labels{{"kubernetes.io/metadata.name", pod.space}});
}

// Whether `test(pod, node)` holds for any placed pod.
template <class Test>
bool any_placed(const Question& question, Test test) {
  return std::ranges::any_of(question.hosts, [&](const Host& host) {
    return std::ranges::any_of(host.pods, [&](const Pod* pod) { return test(*pod, host.node); });
  });
}

// Whether one of the terms covers `target` and puts the two nodes in one domain.
bool repels(const Cluster& cluster, const Pod& holder, const Pod& target, const Node& one, const Node& other) {
  return std::ranges::any_of(holder.anti_affinity, [&](const PodTerm& term) {
    return same_domain(one, other, term.topology_key) && covers(cluster, term, target);
  });
}

std::int64_t attraction(const Question& question, const Node& node) {
  std::int64_t sum = 0;
  for (const Host& host : question.hosts) {
    const auto applies = [&](const PodTerm& term, const Pod& target) {
      return same_domain(node, host.node, term.topology_key) && covers(question.cluster, term, target);
    };
    for (const Pod* other : host.pods) {
      for (const PodTerm& term : question.pod.preferred_pods) sum += applies(term, *other) ? term.weight : 0;
      for (const PodTerm& term : other->preferred_pods) sum += applies(term, question.pod) ? term.weight : 0;
      for (const PodTerm& term : other->affinity) sum += applies(term, question.pod) ? 1 : 0;
    }
  }
  return sum;
}

}  // namespace

Reasons filter_affinity(const Question& question, const Host& host) {
  const auto is_partner = [&](const Pod& pod) {
    return std::ranges::all_of(question.pod.affinity,
                               [&](const PodTerm& term) { return covers(question.cluster, term, pod); });
  };
  bool labelled = true;
  bool joined = true;
  bool first = is_partner(question.pod);
  for (const PodTerm& term : question.pod.affinity) {
    const std::string& key = term.topology_key;
    labelled = labelled && host.node.labels.contains(key);
    joined = joined && any_placed(question, [&](const Pod& pod, const Node& node) {
               return same_domain(node, host.node, key) && is_partner(pod);
             });
    first = first && !any_placed(question, [&](const Pod& pod, const Node& node) {
              return node.labels.contains(key) && is_partner(pod);
            });
  }
  return refuse_if(!labelled || !(joined || first), "node(s) didn't match pod affinity rules");
}

Reasons filter_anti_affinity(const Question& question, const Host& host) {
  const auto avoided = [&](const Pod& pod, const Node& node) {
    return repels(question.cluster, question.pod, pod, node, host.node);
  };
  return refuse_if(any_placed(question, avoided), "node(s) didn't match pod anti-affinity rules");
}

Reasons filter_repelled(const Question& question, const Host& host) {
  const auto objects = [&](const Pod& pod, const Node& node) {
    return repels(question.cluster, pod, question.pod, node, host.node);
  };
  return refuse_if(any_placed(question, objects), "node(s) didn't satisfy existing pods anti-affinity rules");
}

Scores score_pod_affinity(const Question& question, const Feasible& feasible) {
  Scores scores = score_each(feasible, [&](const Host& host) { return attraction(question, host.node); });
  const auto [least, most] = std::ranges::minmax(scores);
  for (std::int64_t& score : scores) {
    const double share = most == least ? 0 : static_cast<double>(score - least) / static_cast<double>(most - least);
    score = static_cast<std::int64_t>(100 * share);
  }
  return scores;
}

}  // namespace ecache::model
