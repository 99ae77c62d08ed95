// What one profile of a KubeSchedulerConfiguration changes (spec/profiles.md). The empty value changes nothing.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

namespace ecache::kube {

struct Plugins {
  std::vector<int> weights;  // Of each filter and then each score. 0 turns it off.
  bool most_allocated = false;
  bool preempts = true;
  bool reserves_volumes = true;
  bool lenient = false;  // A node may be feasible although the pod does not select it, or does not tolerate it.
  // Whether VolumeRestrictions and VolumeZone look for a missing claim and a missing volume, before any node is tried.
  bool seeks_claims = true, seeks_volumes = true;

  bool operator==(const Plugins&) const = default;
};

// 0 if the plugin does not run at that extension point. Otherwise its weight at "score", and 1 elsewhere.
using PluginWeight = std::function<int(std::string_view point, std::string_view plugin)>;

Plugins plugins_from(const PluginWeight& weight, bool most_allocated);

}  // namespace ecache::kube
