#include "kube/requests.hpp"

namespace ecache::kube {
namespace {

Demand demand_in(const Field& owner, std::size_t most) {
  const Field resources = owner["resources"];
  return {owner, resources, requests_in(resources["requests"], most), requests_in(resources["limits"], most)};
}

// A container or pod that is being resized holds the most that it has been or will be given.
void follow_resize(const Field& status, bool infeasible, Requests& requests) {
  if (!status["resources"]) return;
  if (infeasible) requests.clear();
  for (const Field& given : {status["resources"]["requests"], status["allocatedResources"]}) {
    for (const auto& [resource, amount] : requests_in(given, SIZE_MAX)) {
      requests[resource] = std::max(requests[resource], amount);
    }
  }
}

}  // namespace

Requests requests_in(const Field& mapping, std::size_t most) {
  Requests requests;
  mapping.at_most(most).each_entry([&](std::string_view resource, const Field& amount) {
    requests.emplace_hint(requests.end(), resource, amount.quantity());
  });
  return requests;
}

void fill(Requests& requests, const Requests& defaults) {
  for (const auto& [resource, amount] : defaults) requests.try_emplace(resource, amount);
}

Demands demands_in(const Field& spec, std::size_t most) {
  Demands demands{demand_in(spec, most), {}};
  for (const bool init : {true, false}) {
    spec[init ? "initContainers" : "containers"].at_most(most).each([&](const Field& container) {
      Demand& demand = demands.containers.emplace_back(demand_in(container, most));
      demand.init = init;
      demand.runs_throughout = !init || is_sidecar(container);
      fill(demand.requests, demand.limits);
    });
  }
  // With pod-level limits, a missing pod-level request is the containers' own, or else the limit.
  Demand& whole = demands.pod_level;
  if (whole.limits.empty()) return demands;
  for (const auto& [resource, amount] : peak(demands.containers, &Demand::requests)) {
    if (resource == "cpu" || resource == "memory") whole.requests.try_emplace(resource, amount);
  }
  fill(whole.requests, whole.limits);
  return demands;
}

Requests peak(const std::vector<Demand>& containers, Requests Demand::* part, const Requests& stand_ins) {
  Requests most, running;
  for (const Demand& container : containers) {
    Requests own = container.*part;
    fill(own, stand_ins);
    if (containers.size() == 1) return own;  // As most pods have, and reading them is much of a run.
    for (const auto& [resource, amount] : own) {
      Milli &highest = most[resource], &others = running[resource];
      highest = std::max(highest, others + amount);
      if (container.runs_throughout) others += amount;
    }
  }
  return most;
}

void read_requests(Demands& demands, const Field& status, const Requests& overhead, Pod& pod) {
  bool infeasible = false;
  status["conditions"].each([&](const Field& condition) {
    infeasible |= condition["type"].view() == "PodResizePending" && condition["reason"].view() == "Infeasible";
  });
  std::map<std::string, Field> statuses;
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    status[list].each([&](const Field& one) { statuses.emplace(one["name"].text(), one); });
  }
  for (Demand& container : demands.containers) {
    if (statuses.empty() || !container.runs_throughout) continue;
    const auto own = statuses.find(container.owner["name"].text());
    if (own != statuses.end()) follow_resize(own->second, infeasible, container.requests);
  }

  static const Requests kStandIns{{"cpu", 100}, {"memory", Milli{200'000} << 20U}};  // SCORE-LEAST
  const Demand& whole = demands.pod_level;
  Requests total = peak(demands.containers, &Demand::requests);
  Requests padded = peak(demands.containers, &Demand::requests, kStandIns);
  for (const auto& [resource, amount] : whole.requests) total[resource] = amount;
  const Field own_overhead = whole.owner["overhead"];
  for (const auto& [resource, amount] : own_overhead.size() > 0 ? requests_in(own_overhead, SIZE_MAX) : overhead) {
    total[resource] += amount;
    padded[resource] += amount;
  }
  follow_resize(status, infeasible, total);  // The pod's own status includes its overhead.

  pod.padded = {in_units(padded["cpu"], 1), in_units(padded["memory"])};
  pod.padded_once_placed = pod.padded;
  // Once placed, a pod with pod-level requests has stand-ins only for what it does not name at all.
  Compute& placed = pod.padded_once_placed;
  Amounts other;
  for (const auto& [resource, amount] : total) {
    if (resource == "cpu") {
      pod.request.cpu = in_units(amount, 1);
      if (!whole.requests.empty()) placed.cpu = pod.request.cpu;
    } else if (resource == "memory") {
      pod.request.memory = in_units(amount);
      if (!whole.requests.empty()) placed.memory = pod.request.memory;
    } else if (amount > 0) {
      other.push_back({symbol(resource), in_units(amount)});
    }
  }
  pod.other_requests = Interned(std::move(other));
}

}  // namespace ecache::kube
