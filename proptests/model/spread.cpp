// Topology spreading: the filter, the score and the default constraints.
#include <algorithm>
#include <cmath>

#include "proptests/model/rules.hpp"

namespace ecache::model {
namespace {

using Spreads = std::vector<Spread>;

Spreads own_spreads(const Pod& pod, bool strict) {
  Spreads spreads;
  std::ranges::copy_if(pod.spreads, std::back_inserter(spreads), [&](const Spread& s) { return s.strict == strict; });
  return spreads;
}

Spreads default_spreads(const Question& question) {
  const Pod& pod = question.pod;
  Selector selector;
  for (const auto& [id, group] : question.cluster.all<Group>()) {
    if (group->kind == "Service" && group->space == pod.space && matches(group->selector, pod.labels)) {
      selector.insert(selector.end(), group->selector.begin(), group->selector.end());
    }
  }
  if (const auto* owner = question.cluster.find<Group>(pod.owner)) {
    for (const Requirement& added : owner->selector) {
      if (owner->kind == "ReplicationController") {
        std::erase_if(selector, [&](const Requirement& old) { return old.key == added.key; });
      }
      selector.push_back(added);
    }
  }
  if (selector.empty()) return {};
  return {{.selector = selector, .topology_key = std::string(kHostLabel), .max_skew = 3},
          {.selector = selector, .topology_key = std::string(kZoneLabel), .max_skew = 5}};
}

bool has_keys(const Node& node, const Spreads& spreads) {
  return std::ranges::all_of(spreads, [&](const Spread& spread) { return node.labels.contains(spread.topology_key); });
}

// A node without the label is in the domain "", which only the default constraints can see.
std::string_view domain(const Node& node, const Spread& spread) {
  const std::string* value = label(node.labels, spread.topology_key);
  return value == nullptr ? std::string_view() : *value;
}

std::int64_t count_on(const Host& host, const Spread& spread, const Pod& pod) {
  if (!spread.selector || spread.selector->empty()) return 0;
  return std::ranges::count_if(host.pods, [&](const Pod* other) {
    return !other->deleting && other->space == pod.space && matches(spread.selector, other->labels);
  });
}

// Over the nodes that pass the constraint's policies and have the keys of all of `required`.
std::map<std::string_view, std::int64_t> count_by_domain(const Question& question, const Spread& spread,
                                                         const Spreads& required) {
  std::map<std::string_view, std::int64_t> counts;
  for (const Host& host : question.hosts) {
    if (has_keys(host.node, required) && (!spread.honor_affinity || selects(question.pod, host.node)) &&
        (!spread.honor_taints || tolerates(question.pod, host.node))) {
      counts[domain(host.node, spread)] += count_on(host, spread, question.pod);
    }
  }
  return counts;
}

std::int64_t crowding(const Question& question, const Host& host, const Feasible& ranked, const Spreads& spreads,
                      const Spreads& required) {
  double sum = 0;
  for (const Spread& spread : spreads) {
    if (!host.node.labels.contains(spread.topology_key)) continue;
    const bool by_host = spread.topology_key == kHostLabel;
    std::set<std::string_view> domains;
    for (const Host* other : ranked) domains.insert(by_host ? other->node.name : domain(other->node, spread));
    const std::int64_t count = by_host ? count_on(host, spread, question.pod)
                                       : count_by_domain(question, spread, required)[domain(host.node, spread)];
    sum += static_cast<double>(count) * std::log(static_cast<double>(domains.size() + 2)) +
           static_cast<double>(spread.max_skew - 1);
  }
  return std::llround(sum);
}

}  // namespace

Reasons filter_spread(const Question& question, const Host& host) {
  const Spreads spreads = own_spreads(question.pod, true);
  for (const Spread& spread : spreads) {
    if (!host.node.labels.contains(spread.topology_key)) {
      return {"node(s) didn't match pod topology spread constraints (missing required label)"};
    }
    auto counts = count_by_domain(question, spread, spreads);
    const auto emptiest = std::ranges::min_element(counts, {}, [](const auto& entry) { return entry.second; });
    const std::int64_t least = std::ssize(counts) < spread.min_domains ? 0 : emptiest->second;
    const std::int64_t self = matches(spread.selector, question.pod.labels) ? 1 : 0;
    if (counts[domain(host.node, spread)] + self - least > spread.max_skew) {
      return {"node(s) didn't match pod topology spread constraints"};
    }
  }
  return {};
}

Scores score_spread(const Question& question, const Feasible& feasible) {
  const Spreads required = own_spreads(question.pod, false);
  const Spreads spreads = question.pod.spreads.empty() ? default_spreads(question) : required;
  Feasible ranked = feasible;
  std::erase_if(ranked, [&](const Host* host) { return spreads.empty() || !has_keys(host->node, required); });
  const Scores raw =
      score_each(ranked, [&](const Host& host) { return crowding(question, host, ranked, spreads, required); });
  return score_each(feasible, [&](const Host& host) -> std::int64_t {
    const auto place = std::ranges::find(ranked, &host);
    if (place == ranked.end()) return 0;
    const auto [least, most] = std::ranges::minmax(raw);
    return most == 0 ? 100 : 100 * (most + least - raw[place - ranked.begin()]) / most;
  });
}

}  // namespace ecache::model
