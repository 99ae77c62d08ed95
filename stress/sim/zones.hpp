// A story in which every pod would fit but for the others, and every change to a node moves a tally.
// Generated pods have so many needs that their tallies seldom decide anything in the few steps of a race.
#pragma once

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "proptests/generate/generate.hpp"

namespace ecache::stress {

inline generate::Story zones_story() {
  constexpr const char* kNode = R"({{"apiVersion": "v1", "kind": "Node",
    "metadata": {{"name": "{0}", "uid": "{0}", "labels": {{"zone": "{1}"}}}},
    "spec": {{"taints": [{2}]}}, "status": {{"allocatable": {{"cpu": "4", "memory": "4Gi", "pods": "110"}}}}}})";
  constexpr const char* kPod = R"({{"apiVersion": "v1", "kind": "Pod",
    "metadata": {{"name": "{0}", "uid": "{0}", "namespace": "default", "labels": {{"app": "{1}"}},
                  "creationTimestamp": "2026-01-01T00:00:00Z"}},
    "spec": {{"containers": [{{"name": "c", "image": "web:1"}}], {2}}},
    "status": {{"phase": "Pending"}}}})";
  constexpr const char* kTaint = R"({"key": "spot", "effect": "NoSchedule"})";
  constexpr const char* kSpreads = R"("schedulerName": "default-scheduler",
    "topologySpreadConstraints": [{"topologyKey": "zone", "maxSkew": 1,
    "whenUnsatisfiable": "DoNotSchedule", "nodeTaintsPolicy": "Honor",
    "labelSelector": {"matchLabels": {"app": "web"}}}])";
  constexpr const char* kRepels = R"("schedulerName": "default-scheduler",
    "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution":
    [{"topologyKey": "zone", "labelSelector": {"matchLabels": {"app": "web"}}}]}})";
  // Without that filter, a node that has gone is not refused for its lack of room.
  constexpr const char* kProfiles = R"({"apiVersion": "kubescheduler.config.k8s.io/v1",
    "kind": "KubeSchedulerConfiguration", "profiles": [{"schedulerName": "default-scheduler"},
    {"schedulerName": "lenient", "plugins": {"filter": {"disabled": [{"name": "NodeResourcesFit"}]}}}]})";

  generate::Story story;
  const auto add = [&](const std::string& text) {
    story.push_back({"MODIFIED", std::make_shared<const nlohmann::json>(nlohmann::json::parse(text))});
  };
  add(kProfiles);
  add(fmt::format(kNode, "steady", "a", ""));
  for (const char* taints : {"", kTaint}) add(fmt::format(kNode, "tainted-at-times", "b", taints));
  for (const char* zone : {"a", "b"}) add(fmt::format(kNode, "moving", zone, ""));
  for (const char* name : {"spread-1", "spread-2", "spread-3", "spread-4"})
    add(fmt::format(kPod, name, "web", kSpreads));
  add(fmt::format(kPod, "loner", "web", kRepels));
  add(fmt::format(kPod, "anywhere", "batch", R"("schedulerName": "lenient")"));
  return story;
}

}  // namespace ecache::stress
