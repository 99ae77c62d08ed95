// The objects from which the API server fills in a pod or a claim that is created without saying everything.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kube/field.hpp"
#include "rules/objects/pod.hpp"

namespace ecache::kube {

using Requests = std::vector<std::pair<std::string, Milli>>;

struct Admission {
  static constexpr std::array<std::string_view, 4> kKinds{"PriorityClass", "RuntimeClass", "LimitRange",
                                                          "StorageClass"};

  struct Runtime {
    Requests overhead;
    LabelSet node_selector;
    std::vector<Toleration> tolerations;

    bool operator==(const Runtime&) const = default;
  };

  std::map<std::string, std::int32_t, std::less<>> priorities{{"system-cluster-critical", 2'000'000'000},
                                                              {"system-node-critical", 2'000'001'000}};
  std::map<std::string, std::int32_t> default_priorities;
  std::map<std::string, Runtime, std::less<>> runtimes;
  std::map<std::string, std::map<std::string, Requests>, std::less<>> limit_ranges;  // By namespace, then name.
  std::map<std::string, std::int64_t> default_storage_classes;                       // With their creation times.

  bool operator==(const Admission&) const = default;

  // Takes in an object of any kind, in any order. Of two copies of one of kKinds, the later counts.
  void note(std::string_view kind, const Field& object, bool deleted);

  std::optional<std::int32_t> priority(std::string_view class_name) const;
  Requests default_requests(std::string_view space) const;
  Symbol default_storage_class() const;
};

}  // namespace ecache::kube
