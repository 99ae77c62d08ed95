#include "kube/manifests/validation.hpp"

#include <fmt/core.h>

#include <set>

#include "kube/pod.hpp"
#include "kube/selectors.hpp"

namespace ecache::kube {
namespace {

template <class... Args>
void require(bool holds, const Field& field, fmt::format_string<const Args&...> why, const Args&... args) {
  if (!holds) field.fail(fmt::format(why, args...));
}

void validate_label(const Field& field, std::string_view key, std::string_view value = "") {
  require(is_label_key(key), field, "\"{}\" is not a valid label key", key);
  require(is_label_value(value), field, "\"{}\" is not a valid label value", value);
}

void validate_labels(const Field& labels) {
  labels.each_entry([](std::string_view key, const Field& value) { validate_label(value, key, value.text()); });
}

// Goes through all the selectors at or below a field, whatever holds them.
void validate_selectors(const Field& field, const LabelSet& labels) {
  if (field.is_list()) field.each([&](const Field& item) { validate_selectors(item, labels); });
  if (!field.is_mapping()) return;
  field.each_entry([&](std::string_view name, const Field& value) {
    if (name == "matchLabels") {
      validate_labels(value);
    } else if (name == "matchExpressions") {
      value.each([](const Field& expression) {
        const std::string key = expression["key"].text();
        validate_label(expression["key"], key);
        expression["values"].each([&](const Field& one) { validate_label(one, key, one.text()); });
      });
    } else if (name == "matchLabelKeys" || name == "mismatchLabelKeys") {
      require(value.size() == 0 || field["labelSelector"], value, "needs a labelSelector");
      const Selector merged = selector_in(field, labels, kMaxEntries);
      value.each([&](const Field& key) {
        validate_label(key, key.text());
        const auto mentions = std::ranges::count(*merged, key.symbol(), &Requirement::key);
        require(name == "mismatchLabelKeys" || mentions <= 1, key, "must not also be in the labelSelector");
      });
    } else if (value.is_list() || value.is_mapping()) {
      validate_selectors(value, labels);
    }
  });
}

void validate_constraints(const Field& constraints) {
  std::set<std::pair<std::string, std::string_view>> seen;
  constraints.each([&](const Field& constraint) {
    const std::string_view action = constraint["whenUnsatisfiable"].view();
    const bool first = seen.emplace(constraint["topologyKey"].text(), action).second;
    require(first, constraint, "repeats the topologyKey and whenUnsatisfiable of another constraint");
    require(action == "DoNotSchedule" || !constraint["minDomains"], constraint["minDomains"], "needs DoNotSchedule");
  });
}

void validate_toleration(const Field& field) {
  const Toleration toleration = toleration_in(field);
  if (toleration.key) validate_label(field, *toleration.key, *toleration.value);
  require(toleration.key || toleration.any_value, field["operator"], "must be Exists where there is no key");
  require(!toleration.value || !toleration.any_value, field["value"], "must be empty with the operator Exists");
  const Field seconds = field["tolerationSeconds"];
  require(!seconds || toleration.effect == Effect::kNoExecute, seconds, "needs the effect NoExecute");
}

void validate_containers(const Field& containers, const Field& spec) {
  require(containers.size() > 0, containers, "must have a container");
  std::set<std::tuple<int, int, std::string_view>> seen;
  containers.each([&](const Field& container) {
    container["ports"].each([&](const Field& field) {
      const bool host_network = spec["hostNetwork"].flag();
      const Port port = host_port_in(field, host_network);
      if (port.number == 0) return;
      const bool matches = !host_network || port.number == field["containerPort"].count(0);
      require(matches, field["hostPort"], "must equal containerPort on the host's network");
      const bool first = seen.emplace(port.number, port.protocol, field["hostIP"].view()).second;
      require(first, field, "repeats the host port {}", port.number);
    });
  });
}

double units(Milli amount) { return static_cast<double>(amount) / 1000; }

Milli amount_or(const Requests& amounts, const std::string& resource, Milli fallback) {
  return amounts.contains(resource) ? amounts.at(resource) : fallback;
}

// Of a name like hugepages-2Mi.
Milli page_size(const std::string& resource) {
  const std::size_t digits = resource.find('-') + 1, unit = resource.size() - 2;
  const Milli count = std::max<std::int64_t>(whole_number(resource.substr(digits, unit - digits)).value_or(1), 1);
  return count * 1000 << 10 * (std::string_view("KMG").find(resource[unit]) + 1);
}

void validate_demand(const Demand& demand) {
  const Field& field = demand.field;
  for (const auto& [resource, request] : demand.requests) {
    const Milli limit = amount_or(demand.limits, resource, request);
    const bool pages = resource.starts_with("hugepages-");
    if (request > limit) {
      field.fail(fmt::format("the {} request, {}, is above the limit, {}{}", resource, units(request), units(limit),
                             field["limits"][resource] ? "" : ", which a LimitRange sets"));
    }
    if (!pages && !is_extended(resource)) continue;
    require(demand.limits.contains(resource) && request == limit, field, "{} needs a limit equal to its request",
            resource);
    require(request % (pages ? page_size(resource) : 1000) == 0, field, "{} must be a whole number of devices or pages",
            resource);
    const bool computes = demand.requests.contains("cpu") || demand.requests.contains("memory");
    require(!pages || computes, field, "{} needs cpu or memory beside it", resource);
  }
}

void validate_pod_level(const Demands& demands) {
  const Demand& whole = demands.pod_level;
  if (whole.requests.empty()) return;
  validate_demand(whole);
  const Field& field = whole.field;
  const Requests needed = peak(demands.containers, &Demand::requests);
  for (const auto& [resource, request] : whole.requests) {
    const bool allowed = resource == "cpu" || resource == "memory" || resource.starts_with("hugepages-");
    require(allowed, field, "{} can be set only for a container", resource);
    require(request >= amount_or(needed, resource, 0), field, "the {} request is below the containers' own", resource);
    for (const Demand& container : demands.containers) {
      // The API server does not compare the limits of init containers.
      const bool within = amount_or(container.limits, resource, 0) <= amount_or(whole.limits, resource, ~Milli{0});
      require(within || container.init, container.field, "the {} limit is above the pod's", resource);
    }
  }
}

void validate_range(const std::string& name, const Admission::Range& range, const Demand& demand) {
  const auto check = [&](bool holds, const char* bound, const std::string& resource, Milli amount) {
    require(holds, demand.field, "{} does not meet the {} of {} in LimitRange \"{}\"", resource, bound, units(amount),
            name);
  };
  for (const auto& [resource, least] : range.min) {
    const Milli request = amount_or(demand.requests, resource, 0);
    check(std::min(request, amount_or(demand.limits, resource, request)) >= least, "min", resource, least);
  }
  for (const auto& [resource, most] : range.max) {
    const Milli limit = amount_or(demand.limits, resource, ~Milli{0});
    check(std::max(limit, amount_or(demand.requests, resource, 0)) <= most, "max", resource, most);
  }
  for (const auto& [resource, most] : range.ratio) {
    const auto request = static_cast<double>(amount_or(demand.requests, resource, 0));
    const auto limit = static_cast<double>(amount_or(demand.limits, resource, 0));
    const bool within = request > 0 && limit > 0 && limit / request * 1000 <= static_cast<double>(most);
    check(within, "maxLimitRequestRatio", resource, most);
  }
}

// A pod that brings its own priority can do without a class that the input lacks.
void validate_priority(const Field& spec, const Admission& admission) {
  const std::string name = spec["priorityClassName"].text();
  if (name.empty() && admission.priorities == kEmpty<Admission>.priorities) return;  // It may lack the default one.
  const std::optional<Admission::Priority> of_class = admission.priority(name);
  if (!of_class) return;
  constexpr const char* kWhy = "must be {}, as its class says, or be left out";
  const Field value = spec["priority"];
  const Field policy = spec["preemptionPolicy"];
  require(value.count(of_class->value, INT32_MIN) == of_class->value, value, kWhy, of_class->value);
  require(!policy || allows_preemption(policy) == of_class->preempts, policy, kWhy,
          of_class->preempts ? "PreemptLowerPriority" : "Never");
}

// So can one that brings its own overhead.
void validate_runtime(const Field& spec, const Admission& admission) {
  const std::string name = spec["runtimeClassName"].text();
  const Field overhead = spec["overhead"];
  const bool known = admission.runtimes.contains(name);
  require(name.empty() || known || overhead, spec["runtimeClassName"], "the input has no RuntimeClass \"{}\"", name);
  const bool agrees = !known || overhead.size() == 0 || requests_in(overhead) == admission.runtimes.at(name).overhead;
  require(agrees, overhead, "must be that of the RuntimeClass, or be left out");
}

}  // namespace

void validate(const Field& object, const Pod& pod, const Demands& demands, const Admission& admission) {
  const auto is_valid = [](const Label& label) { return is_label_key(*label.key) && is_label_value(*label.value); };
  if (!std::ranges::all_of(*pod.labels, is_valid)) validate_labels(object["metadata"]["labels"]);  // To name the field.
  // Most pods have few of these fields, so one pass is much faster than looking for each.
  const Field& spec = demands.pod_level.owner;
  spec.each_entry([&](std::string_view name, const Field& field) {
    if (name == "containers") validate_containers(field, spec);
    if (name == "priority" || name == "preemptionPolicy") validate_priority(spec, admission);
    if (name == "runtimeClassName") validate_runtime(spec, admission);
    if (name == "nodeSelector") validate_labels(field);
    if (name == "tolerations") field.each(validate_toleration);
    if (name == "affinity" || name == "topologySpreadConstraints") validate_selectors(field, *pod.labels);
    if (name == "topologySpreadConstraints") validate_constraints(field);
  });
  for (const auto& term : *pod.terms) validate_label(spec["affinity"], *term->topology);
  for (const Demand& container : demands.containers) validate_demand(container);
  validate_pod_level(demands);

  for (const auto& [name, by_type] : at_or_empty(admission.limit_ranges, *pod.space)) {
    for (const Demand& one : demands.containers) validate_range(name, at_or_empty(by_type, "Container"), one);
    Demand whole = demands.pod_level;
    fill(whole.requests, peak(demands.containers, &Demand::requests));
    fill(whole.limits, peak(demands.containers, &Demand::limits));
    validate_range(name, at_or_empty(by_type, "Pod"), whole);
  }
}

void validate_preferences(const Field& preferences) {
  preferences.each([](const Field& preferred) {
    preferred["preference"]["matchExpressions"].each([](const Field& expression) {
      require(parses(requirement_in(expression, true)), expression,
              "kube-scheduler cannot parse it: values must be label values, and whole numbers for Gt and Lt");
    });
  });
}

}  // namespace ecache::kube
