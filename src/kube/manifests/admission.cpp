#include "kube/manifests/admission.hpp"

#include "kube/decode.hpp"
#include "kube/pod.hpp"
#include "kube/requests.hpp"
#include "kube/selectors.hpp"

namespace ecache::kube {
namespace {

// A LimitRange's default request falls back to its default limit, its maximum, and then its minimum.
Requests default_requests_in(const Field& limits) {
  Requests requests;
  limits.at_most(kMaxEntries).each([&](const Field& limit) {
    if (limit["type"].view() != "Container") return;
    for (const char* source : {"defaultRequest", "default", "max", "min"}) fill(requests, requests_in(limit[source]));
  });
  return requests;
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
    const auto value = [&] { return object["value"].count(0, INT32_MIN); };
    keep(priorities, true, value);
    keep(default_priorities, object["globalDefault"].flag(), value);
  } else if (kind == "RuntimeClass") {
    keep(runtimes, true, [&] {
      return Runtime{requests_in(object["overhead"]["podFixed"]), labels_in(object["scheduling"]["nodeSelector"]),
                     object["scheduling"]["tolerations"].at_most(kMaxEntries).list(toleration_in)};
    });
  } else if (kind == "LimitRange") {
    keep(limit_ranges[namespace_in(object["metadata"])], true,
         [&] { return default_requests_in(object["spec"]["limits"]); });
  } else if (kind == "StorageClass") {
    keep(default_storage_classes, is_default_class(object["metadata"]["annotations"]),
         [&] { return created_in(object["metadata"]); });
  }
}

std::optional<std::int32_t> Admission::priority(std::string_view class_name) const {
  if (class_name.empty()) {
    const auto lowest =
        std::ranges::min_element(default_priorities, {}, [](const auto& entry) { return entry.second; });
    return lowest == default_priorities.end() ? 0 : lowest->second;
  }
  const auto found = priorities.find(class_name);
  return found == priorities.end() ? std::nullopt : std::optional(found->second);
}

Requests Admission::default_requests(std::string_view space) const {
  Requests requests;
  const auto ranges = limit_ranges.find(space);
  if (ranges == limit_ranges.end()) return requests;
  for (const auto& [name, defaults] : ranges->second) fill(requests, defaults);
  return requests;
}

// The newest, and the first by name among equals.
Symbol Admission::default_storage_class() const {
  const auto newest =
      std::ranges::max_element(default_storage_classes, {}, [](const auto& entry) { return entry.second; });
  return newest == default_storage_classes.end() ? Symbol() : symbol(newest->first);
}

}  // namespace ecache::kube
