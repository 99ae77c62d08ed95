// The objects from which the API server fills in a pod or a claim that is created without saying everything. The
// scheduler's configuration is here too, since a pod is read with its profile.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kube/configuration.hpp"
#include "kube/requests.hpp"

namespace ecache::kube {

// The value of a key, or the empty value if the map has none.
template <class Map>
const Map::mapped_type& at_or_empty(const Map& map, const std::string& key) {
  return map.contains(key) ? map.at(key) : kEmpty<typename Map::mapped_type>;
}

struct Admission {
  static constexpr std::array<std::string_view, 4> kKinds{"PriorityClass", "RuntimeClass", "LimitRange",
                                                          "StorageClass"};

  struct Priority {
    std::int32_t value = 0;
    bool preempts = true;

    auto operator<=>(const Priority&) const = default;
  };

  struct Runtime {
    Requests overhead;
    LabelSet node_selector;
    std::vector<Toleration> tolerations;

    bool operator==(const Runtime&) const = default;
  };

  // What a LimitRange says of one type, such as "Container" or "Pod".
  struct Range {
    Requests default_requests, default_limits, min, max, ratio;

    bool operator==(const Range&) const = default;
  };
  using LimitRange = std::map<std::string, Range>;  // By type.

  std::map<std::string, Priority, std::less<>> priorities{{"system-cluster-critical", {2'000'000'000}},
                                                          {"system-node-critical", {2'000'001'000}}};
  std::map<std::string, Priority> default_priorities;
  std::map<std::string, Runtime, std::less<>> runtimes;
  std::map<std::string, std::map<std::string, LimitRange>> limit_ranges;  // By namespace, then name.
  std::map<std::string, std::int64_t> default_storage_classes;            // With their creation times.
  // Of namespaces. A manifest that says nothing of it leaves the stored one as it is.
  std::map<std::string, LabelSet> typed_selectors, stored_selectors;
  // Whether some stored pod has, or lacks, the toleration for an extended resource that it requests.
  bool extended_tolerated = false, extended_untolerated = false;
  Configuration configuration;

  bool operator==(const Admission&) const = default;

  // Takes in an object of any kind, in any order. Of two copies of one of kKinds, the later counts.
  void note(std::string_view kind, const Field& object, bool deleted);

  std::optional<Priority> priority(std::string_view class_name) const;
  const LabelSet& node_selector(const std::string& space) const;
  // Adds the tolerations that a new pod is given.
  void tolerate(const Demands& demands, std::vector<Toleration>& tolerations) const;
  Symbol default_storage_class() const;
};

}  // namespace ecache::kube
