#include "kube/configuration.hpp"

#include <fmt/format.h>

#include <set>

#include "kube/files/document.hpp"
#include "kube/files/read.hpp"
#include "kube/shape.hpp"
#include "kube/text.hpp"

namespace ecache::kube {
namespace {

constexpr const char* kUnsupported = "would change the answers, and is not supported";
constexpr const char* kDefaultScheduler = "default-scheduler";
constexpr int kMaxWeight = 100'000;  // The core allows a million for all of them.

constexpr auto kPoints =
    std::to_array<std::string_view>({"preEnqueue", "queueSort", "preFilter", "filter", "postFilter", "preScore",
                                     "score", "reserve", "permit", "preBind", "bind", "postBind"});

struct Plugin {
  std::string_view name, points;
  int weight = 1;

  // No point's name is a part of another's, thanks to the capital in preFilter.
  bool has(std::string_view point) const { return points.find(point) != std::string_view::npos; }
};
using PluginList = std::vector<Plugin>;

// In the default order.
constexpr std::array kPlugins{
    Plugin{"SchedulingGates", "preEnqueue"},
    Plugin{"PrioritySort", "queueSort"},
    Plugin{"NodeUnschedulable", "filter"},
    Plugin{"NodeName", "filter"},
    Plugin{"TaintToleration", "filter preScore score", 3},
    Plugin{"NodeAffinity", "preFilter filter preScore score", 2},
    Plugin{"NodePorts", "preFilter filter"},
    Plugin{"NodeResourcesFit", "preFilter filter preScore score"},
    Plugin{"VolumeRestrictions", "preFilter filter"},
    Plugin{"NodeVolumeLimits", "preFilter filter"},
    Plugin{"VolumeBinding", "preFilter filter preScore score reserve preBind"},
    Plugin{"VolumeZone", "preFilter filter"},
    Plugin{"PodTopologySpread", "preFilter filter preScore score", 2},
    Plugin{"InterPodAffinity", "preFilter filter preScore score", 2},
    Plugin{"DynamicResources", "preEnqueue preFilter filter postFilter reserve preBind"},
    Plugin{"DefaultPreemption", "preEnqueue postFilter"},
    Plugin{"NodeResourcesBalancedAllocation", "preScore score"},
    Plugin{"ImageLocality", "score"},
    Plugin{"DefaultBinder", "bind"},
};

bool is_in(const auto& plugins, std::string_view name) {
  return std::ranges::find(plugins, name, &Plugin::name) != plugins.end();
}

// None, for a plugin that kube-scheduler does not have.
const Plugin* plugin_named(const Field& field) {
  const std::string_view name = field.required().view();
  if (is_in(kPlugins, name)) return std::ranges::find(kPlugins, name, &Plugin::name);
  for (const Plugin& near : kPlugins) {
    if (resembles(name, near.name)) field.fail(fmt::format("must be spelled {}", near.name));
  }
  return nullptr;
}

// With no point, for multiPoint.
PluginList enabled_in(const Field& set, std::string_view point = "") {
  PluginList enabled;
  set["enabled"].each([&](const Field& entry) {
    const Field name = entry["name"];
    const Plugin* known = plugin_named(name);
    if (known == nullptr) name.fail(fmt::format("the plugin {} {}", json_string(name.view()), kUnsupported));
    if (!known->has(point)) name.fail(fmt::format("{} is not a {} plugin", known->name, point));
    if (is_in(enabled, known->name)) name.fail(fmt::format("{} is listed twice", known->name));
    enabled.push_back({known->name, known->points, std::max(entry["weight"].count(0, 0, kMaxWeight), 1)});
  });
  return enabled;
}

PluginList without_disabled(const Field& set, PluginList plugins) {
  set["disabled"].each([&](const Field& entry) {
    if (entry["name"].view() == "*") plugins.clear();
    if (const Plugin* known = plugin_named(entry["name"]))
      std::erase_if(plugins, [&](const Plugin& plugin) { return plugin.name == known->name; });
  });
  return plugins;
}

// PROFILE-PLUGINS: what multiPoint makes of the default plugins,
PluginList common_list(const Field& set) {
  PluginList common = without_disabled(set, {kPlugins.begin(), kPlugins.end()});
  for (const Plugin& entry : enabled_in(set)) {
    const auto usual = std::ranges::find(common, entry.name, &Plugin::name);
    if (usual != common.end()) {
      *usual = entry;
    } else {
      common.push_back(entry);
    }
  }
  return common;
}

// and what one point makes of that.
PluginList list_at(std::string_view point, const Field& set, const PluginList& common) {
  PluginList kept = without_disabled(set, common);
  PluginList own = enabled_in(set, point);
  const auto rest = std::ranges::stable_partition(own, [&](const Plugin& plugin) { return is_in(kept, plugin.name); });
  std::erase_if(kept, [&](const Plugin& plugin) { return !plugin.has(point) || is_in(own, plugin.name); });
  own.insert(rest.begin(), kept.begin(), kept.end());
  return own;
}

// The plugins that one profile runs, by extension point.
class Running {
 public:
  explicit Running(const Field& plugins) : plugins_(plugins) {
    const PluginList common = common_list(plugins["multiPoint"]);
    for (const std::string_view point : kPoints) lists_[point] = list_at(point, plugins[point], common);
  }

  int weight(std::string_view point, std::string_view name) const {
    const PluginList& list = lists_.at(point);
    const auto found = std::ranges::find(list, name, &Plugin::name);
    if (found == list.end()) return 0;
    return point == "score" ? found->weight : 1;
  }

  bool runs(std::string_view point, std::string_view name) const { return weight(point, name) > 0; }
  bool runs(std::string_view name) const {
    return std::ranges::any_of(kPoints, [&](std::string_view point) { return runs(point, name); });
  }

  void check() const {
    if (!runs("PrioritySort") || !runs("DefaultBinder")) plugins_.fail("must keep PrioritySort and DefaultBinder");
    for (const char* name : {"NodePorts", "NodeResourcesFit", "VolumeRestrictions", "VolumeBinding", "VolumeZone",
                             "PodTopologySpread", "InterPodAffinity"})
      check_need("filter", name, "preFilter", name);
    for (const char* name : {"TaintToleration", "PodTopologySpread", "InterPodAffinity"})
      check_need("score", name, "preScore", name);
    // On their own, these have other words for an unusable claim.
    check_need("preFilter", "VolumeRestrictions", "preFilter", "VolumeBinding");
    check_need("preFilter", "VolumeZone", "preFilter", "VolumeBinding");
    check_need("filter", "NodeVolumeLimits", "preFilter", "VolumeBinding");
    if (runs("filter", "VolumeBinding")) {
      check_need("reserve", "VolumeBinding", "preBind", "VolumeBinding");
      check_need("preBind", "VolumeBinding", "reserve", "VolumeBinding");
    }
    check_order("preFilter", {"NodeAffinity", "VolumeRestrictions", "VolumeBinding", "VolumeZone"});
    check_order("filter", {"NodeUnschedulable", "TaintToleration", "NodeAffinity", "NodePorts", "NodeResourcesFit",
                           "VolumeRestrictions", "NodeVolumeLimits", "VolumeBinding", "VolumeZone", "PodTopologySpread",
                           "InterPodAffinity"});
  }

 private:
  void check_need(const char* point, const char* name, const char* other_point, const char* other) const {
    if (!runs(point, name) || runs(other_point, other)) return;
    plugins_.fail(fmt::format("{} at {}, without {} at {}, {}", name, point, other, other_point, kUnsupported));
  }

  // The first refusal is the one that is reported, and that decides whether evictions could help.
  void check_order(const char* point, std::initializer_list<std::string_view> order) const {
    const std::string_view* latest = order.begin();
    for (const Plugin& plugin : lists_.at(point)) {
      const std::string_view* place = std::ranges::find(order, plugin.name);
      if (place < latest) plugins_.fail(fmt::format("{} before {} at {} {}", *latest, *place, point, kUnsupported));
      if (place != order.end()) latest = place;
    }
  }

  Field plugins_;
  std::map<std::string_view, PluginList> lists_;
};

// An empty list means the same as this one.
void check_cpu_and_memory_alike(const Field& resources) {
  std::map<std::string, int> weights;
  resources.each([&](const Field& one) { weights[one["name"].text()] = std::max(one["weight"].count(0, 0, 100), 1); });
  const bool alike = resources.size() == 2 && weights["cpu"] == weights["memory"] && weights.size() == 2;
  if (resources.size() > 0 && !alike)
    resources.fail(fmt::format("any but cpu and memory, of equal weight, {}", kUnsupported));
}

bool is_harmless(std::string_view argument, const Field& value) {
  constexpr std::array kAnyValue{"apiVersion",
                                 "kind",
                                 "bindTimeoutSeconds",
                                 "filterTimeout",
                                 "minCandidateNodesAbsolute",
                                 "minCandidateNodesPercentage"};
  if (!value || contains(kAnyValue, argument)) return true;
  if (argument == "hardPodAffinityWeight") return value.count(1) == 1;
  if (argument == "ignorePreferredTermsOfExistingPods") return !value.flag();
  if (argument == "defaultingType") return value.view() == "System";
  return (value.is_list() || value.is_mapping()) && value.size() == 0;
}

// Checks the plugins' arguments, and returns whether they choose MostAllocated.
bool read_arguments(const Field& plugin_config, const Running& running) {
  bool most_allocated = false;
  std::set<const Plugin*> seen;
  plugin_config.each([&](const Field& entry) {
    const Plugin* plugin = plugin_named(entry["name"]);
    // kube-scheduler would pass over this slip, and spread the pods that the user meant to pack.
    if (plugin == nullptr && entry["args"]["scoringStrategy"])
      entry["name"].fail("must be NodeResourcesFit, for a scoringStrategy");
    if (plugin == nullptr || !running.runs(plugin->name)) return;
    if (!seen.insert(plugin).second) entry["name"].fail(fmt::format("{} is listed twice", plugin->name));
    check_shape("arguments", entry["args"]);
    entry["args"].each_entry([&](std::string_view argument, const Field& value) {
      if (plugin->name == "NodeResourcesFit" && argument == "scoringStrategy") {
        const Field type = value["type"];
        if (type.view() == "RequestedToCapacityRatio") type.fail(fmt::format("{} {}", type.view(), kUnsupported));
        most_allocated = type.one_of({"", "LeastAllocated", "MostAllocated"}) == 2;
        check_cpu_and_memory_alike(value["resources"]);
      } else if (plugin->name == "NodeResourcesBalancedAllocation" && argument == "resources") {
        check_cpu_and_memory_alike(value);
      } else if (!is_harmless(argument, value)) {
        value.fail(kUnsupported);
      }
    });
  });
  return most_allocated;
}

Plugins plugins_in(const Field& profile) {
  const Running running(profile["plugins"]);
  running.check();
  const bool most_allocated = read_arguments(profile["pluginConfig"], running);
  return plugins_from(std::bind_front(&Running::weight, &running), most_allocated);
}

std::string scheduler_in(const Field& holder) {
  const std::string name = holder["schedulerName"].text();
  return name.empty() ? kDefaultScheduler : name;
}

// 0 leaves the share to kube-scheduler.
bool samples_nodes(const Field& holder) { return holder["percentageOfNodesToScore"].count(0, 0, 100) % 100 != 0; }

}  // namespace

// PROFILE-CHOICE
Interned<Plugins> Configuration::profile_of(const Field& pod_spec) const {
  if (profiles.empty()) return {};
  if (profiles.size() == 1) return profiles.begin()->second;
  const auto own = profiles.find(scheduler_in(pod_spec));
  return own != profiles.end() ? own->second : at_or_empty(profiles, kDefaultScheduler);
}

Configuration configuration_in(const Field& object) {
  const Field typed = object.typed(true);  // No API server has checked it, even if it has been given a uid.
  check_shape(Configuration::kKind, typed);
  typed["apiVersion"].one_of({"", "kubescheduler.config.k8s.io/v1", "kubescheduler.config.k8s.io/v1beta3"});
  typed["extenders"].each([](const Field& extender) { extender.fail(kUnsupported); });
  Configuration configuration;
  configuration.samples = samples_nodes(typed);
  typed["profiles"].each([&](const Field& profile) {
    configuration.samples |= samples_nodes(profile);
    const bool added = configuration.profiles.emplace(scheduler_in(profile), plugins_in(profile)).second;
    if (!added) profile["schedulerName"].fail("is that of an earlier profile");
  });
  return configuration;
}

Configuration read_configuration(const std::string& path) {
  if (path.empty()) return {};
  Files files = read_files({path});
  std::erase_if(files.items, [](const Item& item) { return item.kind != Configuration::kKind; });
  if (files.items.size() != 1) {
    throw InputError(
        fmt::format("{}: must hold one {}, and has {}", shown(path), Configuration::kKind, files.items.size()));
  }
  Configuration configuration;
  within(files.items[0], [&] { configuration = configuration_in(files.items[0].object); });
  configuration.overrides = true;
  return configuration;
}

}  // namespace ecache::kube
