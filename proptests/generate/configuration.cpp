// Profiles that disable plugins, weigh scores and choose a strategy, in the ways that spec/profiles.md accepts.
#include "proptests/generate/parts.hpp"

namespace ecache::generate {
namespace {

void disable(json& plugins, const char* point, const char* name) {
  plugins[point]["disabled"].push_back({{"name", name}});
}

// For a plugin that has both a filter and a score, or just one.
void vary(Dice& dice, json& plugins, const char* name, bool filters, bool scores) {
  if (dice.percent(12)) return disable(plugins, "multiPoint", name);
  if (filters && dice.percent(12)) disable(plugins, "filter", name);
  if (!scores) return;
  if (dice.percent(15)) disable(plugins, "score", name);
  for (const char* point : {"multiPoint", "score"}) {
    if (!dice.percent(30)) continue;
    json entry = {{"name", name}};
    if (dice.percent(85)) entry["weight"] = dice.pick({0, 2, 5, 40, 1000, 100'000});
    plugins[point]["enabled"].push_back(std::move(entry));
  }
}

// The other volume plugins cannot do without VolumeBinding's preFilter.
void vary_volumes(Dice& dice, json& plugins) {
  const bool none = dice.percent(8);
  for (const char* name : {"VolumeRestrictions", "NodeVolumeLimits", "VolumeZone"}) {
    if (none) {
      disable(plugins, "multiPoint", name);
    } else {
      vary(dice, plugins, name, true, false);
    }
  }
  if (none || dice.percent(15)) disable(plugins, none ? "multiPoint" : "filter", "VolumeBinding");
  if (!dice.percent(15)) return;
  for (const char* point : {"reserve", "preBind"}) disable(plugins, point, "VolumeBinding");
}

json make_profile(Dice& dice, const char* scheduler) {
  json plugins = json::object();
  for (const char* name : {"NodeUnschedulable", "NodePorts"}) vary(dice, plugins, name, true, false);
  for (const char* name :
       {"TaintToleration", "NodeAffinity", "NodeResourcesFit", "PodTopologySpread", "InterPodAffinity"}) {
    vary(dice, plugins, name, true, true);
  }
  for (const char* name : {"NodeResourcesBalancedAllocation", "ImageLocality"}) vary(dice, plugins, name, false, true);
  vary_volumes(dice, plugins);
  if (dice.percent(10)) disable(plugins, "preFilter", "NodeAffinity");
  if (dice.percent(10)) disable(plugins, "postFilter", "DefaultPreemption");
  if (dice.percent(10)) disable(plugins, "score", "*");

  json fit = {{"name", "NodeResourcesFit"}};
  fit["args"]["scoringStrategy"]["type"] = dice.pick({"MostAllocated", "LeastAllocated"});
  return {{"schedulerName", scheduler}, {"plugins", std::move(plugins)}, {"pluginConfig", list(std::move(fit))}};
}

}  // namespace

Event configuration(std::uint64_t seed) {
  Dice dice(seed);
  json made = {{"apiVersion", "kubescheduler.config.k8s.io/v1"}, {"kind", "KubeSchedulerConfiguration"}};
  for (const char* scheduler : {"default-scheduler", "packer", "unused"}) {
    if (dice.percent(65)) made["profiles"].push_back(make_profile(dice, scheduler));
  }
  return {"ADDED", std::make_shared<const json>(std::move(made))};
}

}  // namespace ecache::generate
