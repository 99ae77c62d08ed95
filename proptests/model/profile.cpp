// Which plugins run for a pod, and with what weights (spec/profiles.md). Their order is always the default one.
#include <algorithm>

#include "proptests/model/rules.hpp"

namespace ecache::model {
namespace {

const PluginSet& set_at(const Profile& profile, std::string_view point) {
  static const PluginSet kUntouched;
  const auto found = profile.points.find(point);
  return found == profile.points.end() ? kUntouched : found->second;
}

}  // namespace

// PROFILE-CHOICE
const Profile& profile_of(const Cluster& cluster, const Pod& pod) {
  static const Profile kDefault;
  const auto* configuration = cluster.find<Configuration>("");
  if (configuration == nullptr) return kDefault;
  const auto& profiles = configuration->profiles;
  if (profiles.size() == 1) return profiles.begin()->second;
  if (profiles.contains(pod.scheduler)) return profiles.at(pod.scheduler);
  if (profiles.contains(kDefaultScheduler)) return profiles.at(kDefaultScheduler);
  return kDefault;
}

// PROFILE-PLUGINS. What the point itself says comes before what multiPoint does.
bool Question::runs(std::string_view plugin, std::string_view point) const {
  for (const PluginSet* set : {&set_at(profile, point), &set_at(profile, "multiPoint")}) {
    if (set->enabled.contains(plugin)) return true;
    if (set->disabled.contains(plugin) || set->disabled.contains("*")) return false;
  }
  return true;
}

// PROFILE-WEIGHTS
std::int64_t Question::weight(std::string_view plugin, std::int64_t usual) const {
  if (!runs(plugin, "score")) return 0;
  for (const PluginSet* set : {&set_at(profile, "score"), &set_at(profile, "multiPoint")}) {
    const auto entry = set->enabled.find(plugin);
    if (entry != set->enabled.end()) return std::max<std::int64_t>(1, entry->second);
  }
  return usual;
}

}  // namespace ecache::model
