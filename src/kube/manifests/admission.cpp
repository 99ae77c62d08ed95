#include "kube/manifests/admission.hpp"

#include <boost/algorithm/string.hpp>
#include <set>

#include "kube/decode.hpp"
#include "kube/pod.hpp"
#include "kube/requests.hpp"
#include "kube/selectors.hpp"

namespace ecache::kube {
namespace {

Admission::LimitRange limit_range_in(const Field& limits) {
  Admission::LimitRange by_type;
  limits.at_most(kMaxEntries).each([&](const Field& limit) {
    Admission::Range& range = by_type[limit["type"].text()];
    range = {requests_in(limit["defaultRequest"]), requests_in(limit["default"]), requests_in(limit["min"]),
             requests_in(limit["max"]), requests_in(limit["maxLimitRequestRatio"])};
    fill(range.default_limits, range.max);
    fill(range.default_requests, range.default_limits);
    fill(range.default_requests, range.min);
  });
  return by_type;
}

// Of text like "pool=team, disk=ssd".
LabelSet labels_of(const std::string& text) {
  std::vector<std::string> pairs;
  LabelSet labels;
  for (const std::string& pair : boost::split(pairs, text, boost::is_any_of(","))) {
    const std::size_t equals = pair.find('=');
    const std::string key = pair.substr(0, equals), value = pair.substr(equals + 1);
    labels.push_back({Symbol(boost::trim_copy(key)), Symbol(boost::trim_copy(value))});
  }
  return labels;
}

// For each extended resource that a pod requests, notes whether it has the toleration that admission would add.
void note_tolerations(const Field& spec, Admission& admission) {
  std::set<std::string> keys;
  spec["tolerations"].each([&](const Field& one) {
    if (one["effect"].view() == "NoSchedule" && one["operator"].view() == "Exists") keys.insert(one["key"].text());
  });
  spec["containers"].each([&](const Field& container) {
    container["resources"]["requests"].each_entry([&](std::string_view resource, const Field& /*amount*/) {
      if (!is_extended(resource)) return;
      const bool tolerated = keys.contains(std::string(resource));
      admission.extended_tolerated |= tolerated;
      admission.extended_untolerated |= !tolerated;
    });
  });
}

bool is_default_class(const Field& annotations) {
  return annotations["storageclass.kubernetes.io/is-default-class"].text() == "true" ||
         annotations["storageclass.beta.kubernetes.io/is-default-class"].text() == "true";
}

}  // namespace

void Admission::note(std::string_view kind, const Field& object, bool deleted) {
  const auto keep = [&](auto& by_name, bool wanted, const auto& read) {
    const std::string name = *object["metadata"]["name"].name();
    by_name.erase(name);
    if (wanted && !deleted) by_name.emplace(name, read());
  };
  if (kind == "PriorityClass") {
    const auto value = [&] {
      return Priority{object["value"].count(0, INT32_MIN), allows_preemption(object["preemptionPolicy"])};
    };
    keep(priorities, true, value);
    keep(default_priorities, object["globalDefault"].flag(), value);
  } else if (kind == "RuntimeClass") {
    keep(runtimes, true, [&] {
      return Runtime{requests_in(object["overhead"]["podFixed"]), labels_in(object["scheduling"]["nodeSelector"]),
                     object["scheduling"]["tolerations"].at_most(kMaxEntries).list(toleration_in)};
    });
  } else if (kind == "LimitRange") {
    keep(limit_ranges[namespace_in(object["metadata"])], true,
         [&] { return limit_range_in(object["spec"]["limits"]); });
  } else if (kind == "Namespace") {
    const std::string text = object["metadata"]["annotations"]["scheduler.alpha.kubernetes.io/node-selector"].text();
    keep(object.is_typed() ? typed_selectors : stored_selectors, !text.empty(), [&] { return labels_of(text); });
  } else if (kind == "Pod" && !object.is_typed()) {
    note_tolerations(object["spec"], *this);
  } else if (kind == "StorageClass") {
    keep(default_storage_classes, is_default_class(object["metadata"]["annotations"]),
         [&] { return created_in(object["metadata"]); });
  } else if (kind == Configuration::kKind && !configuration.overrides) {
    configuration = deleted ? Configuration() : configuration_in(object);
  }
}

std::optional<Admission::Priority> Admission::priority(std::string_view class_name) const {
  if (class_name.empty()) {
    const auto lowest =
        std::ranges::min_element(default_priorities, {}, [](const auto& entry) { return entry.second; });
    return lowest == default_priorities.end() ? Priority() : lowest->second;
  }
  const auto found = priorities.find(class_name);
  return found == priorities.end() ? std::nullopt : std::optional(found->second);
}

const LabelSet& Admission::node_selector(const std::string& space) const {
  return at_or_empty(typed_selectors.contains(space) ? typed_selectors : stored_selectors, space);
}

void Admission::tolerate(const Demands& demands, std::vector<Toleration>& tolerations) const {
  // Every new pod is given time on a node that has just become unready or unreachable.
  static const std::array kKeys{symbol("node.kubernetes.io/not-ready"), symbol("node.kubernetes.io/unreachable")};
  for (const Symbol& key : kKeys) {
    const auto mentions = [&](const Toleration& t) {
      return (!t.key || t.key == key) && (t.effect == Effect::kAny || t.effect == Effect::kNoExecute);
    };
    if (std::ranges::none_of(tolerations, mentions)) tolerations.push_back({key, {}, true, Effect::kNoExecute});
  }
  // ExtendedResourceToleration leaves no pod out, so one without its toleration shows that the others typed theirs.
  if (!extended_tolerated || extended_untolerated) return;
  for (const auto& [resource, amount] : peak(demands.containers, &Demand::requests)) {
    if (is_extended(resource)) tolerations.push_back({symbol(resource), {}, true, Effect::kNoSchedule});
  }
}

// The newest, and the first by name among equals.
Symbol Admission::default_storage_class() const {
  const auto newest =
      std::ranges::max_element(default_storage_classes, {}, [](const auto& entry) { return entry.second; });
  return newest == default_storage_classes.end() ? Symbol() : symbol(newest->first);
}

}  // namespace ecache::kube
