#include "kube/requests.hpp"

#include <fmt/core.h>

namespace ecache::kube {
namespace {

constexpr std::size_t kMaxResources = 32;  // OtherResources has one bit for each.
constexpr Milli kStandInCpu = 100, kStandInMemory = Milli{200'000} << 20U;

std::optional<Milli> find(const Requests& requests, std::string_view resource) {
  const auto found = std::ranges::find(requests, resource, &Requests::value_type::first);
  return found == requests.end() ? std::nullopt : std::optional(found->second);
}

void raise(Requests& requests, const Requests& at_least) {
  fill(requests, at_least);
  for (auto& [resource, amount] : requests) amount = std::max(amount, find(at_least, resource).value_or(0));
}

struct Container {
  Requests requests;
  bool runs_throughout;  // Not so an init container, unless it is a sidecar.
};

// A container that is being resized holds the most that it has been or will be given.
void follow_resize(const Field& container, const Field& statuses, bool infeasible, Requests& requests) {
  statuses.each([&](const Field& actual) {
    if (!actual["resources"] || actual["name"].text() != container["name"].text()) return;
    if (infeasible) requests.clear();
    raise(requests, requests_in(actual["resources"]["requests"], SIZE_MAX));
    raise(requests, requests_in(actual["allocatedResources"], SIZE_MAX));
  });
}

// In the order in which they start.
std::vector<Container> containers_in(const Field& spec, const Field& status, const Requests& defaults,
                                     std::size_t most) {
  std::vector<Container> containers;
  bool infeasible = false;
  status["conditions"].each([&](const Field& condition) {
    infeasible |= condition["type"].view() == "PodResizePending" && condition["reason"].view() == "Infeasible";
  });
  for (const bool init : {true, false}) {
    const Field statuses = status[init ? "initContainerStatuses" : "containerStatuses"].at_most(most);
    spec[init ? "initContainers" : "containers"].at_most(most).each([&](const Field& container) {
      const Field resources = container["resources"];
      Container& made =
          containers.emplace_back(Container{requests_in(resources["requests"], most), !init || is_sidecar(container)});
      fill(made.requests, requests_in(resources["limits"], most));
      fill(made.requests, defaults);
      if (made.runs_throughout) follow_resize(container, statuses, infeasible, made.requests);
    });
  }
  return containers;
}

// The most that the containers need at any one time. Nothing, if none of them names the resource.
std::optional<Milli> peak(const std::vector<Container>& containers, std::string_view resource,
                          std::optional<Milli> stand_in) {
  std::optional<Milli> most;
  Milli running = 0;
  for (const Container& container : containers) {
    const std::optional<Milli> named = find(container.requests, resource), amount = named ? named : stand_in;
    if (!amount) continue;
    most = std::max(most.value_or(0), running + *amount);
    if (container.runs_throughout) running += *amount;
  }
  return most;
}

}  // namespace

Requests requests_in(const Field& mapping, std::size_t most) {
  Requests requests;
  requests.reserve(mapping.at_most(most).size());
  mapping.each_entry([&](std::string_view resource, const Field& amount) {
    if (find(requests, resource)) amount.fail("is given twice");
    requests.emplace_back(resource, amount.quantity());
  });
  return requests;
}

void fill(Requests& requests, const Requests& defaults) {
  for (const auto& request : defaults) {
    if (!find(requests, request.first)) requests.push_back(request);
  }
}

void read_requests(const Field& spec, const Field& status, const Requests& defaults, const Requests& overhead,
                   std::size_t most, Pod& pod) {
  const std::vector<Container> containers = containers_in(spec, status, defaults, most);
  const Requests extra = spec["overhead"] ? requests_in(spec["overhead"]) : overhead;

  // With pod-level limits, a missing pod-level request is the containers' own, or else the limit.
  Requests whole = requests_in(spec["resources"]["requests"]);
  if (const Requests limits = requests_in(spec["resources"]["limits"]); !limits.empty()) {
    for (const char* resource : {"cpu", "memory"}) {
      if (const auto amount = peak(containers, resource, {})) fill(whole, {{resource, *amount}});
    }
    fill(whole, limits);
  }

  const auto total = [&](std::string_view resource, const Requests& pod_level, std::optional<Milli> stand_in = {}) {
    const std::optional<Milli> set = find(pod_level, resource);
    const Milli amount = set ? *set : peak(containers, resource, stand_in).value_or(0);
    return in_units(amount + find(extra, resource).value_or(0), resource == "cpu" ? 1 : 1000);
  };
  pod.request = {total("cpu", whole), total("memory", whole)};
  pod.padded = pod.padded_once_placed = {total("cpu", {}, kStandInCpu), total("memory", {}, kStandInMemory)};
  const auto unpadded = [&](std::string_view resource) {
    return !whole.empty() && (find(whole, resource) || peak(containers, resource, {}) || find(extra, resource));
  };
  if (unpadded("cpu")) pod.padded_once_placed.cpu = pod.request.cpu;
  if (unpadded("memory")) pod.padded_once_placed.memory = pod.request.memory;

  Amounts other;
  const auto collect = [&](const Requests& requests) {
    for (const auto& [resource, unused] : requests) {
      if (resource != "cpu" && resource != "memory") entry(other, symbol(resource));
    }
    if (most != SIZE_MAX && other.size() > kMaxResources) {
      spec.fail(fmt::format("names more than the limit of {} resources besides CPU and memory", kMaxResources));
    }
  };
  for (const Container& container : containers) collect(container.requests);
  collect(whole);
  collect(extra);
  for (Amount& amount : other) amount.value = total(*amount.resource, whole);
  std::erase_if(other, [](const Amount& amount) { return amount.value == 0; });
  pod.other_requests = Interned(std::move(other));
}

}  // namespace ecache::kube
