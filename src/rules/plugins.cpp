// Which of kube-scheduler's plugins each rule belongs to (PROFILE-PLUGINS). A rule that is not here always runs.
#include "rules/profile.hpp"

namespace ecache::kube {
namespace {

template <class... Filters, class... Scores>
List<Filters..., Scores...> joined(List<Filters...> /*filters*/, List<Scores...> /*scores*/);
using AllRules = decltype(joined(Profile::Filters(), Profile::Scores()));

template <class... Rules>
std::vector<int> all_on(List<Rules...> /*rules*/) {
  return std::vector<int>(sizeof...(Rules), 1);
}

template <class... Rules>
void weigh(std::vector<int>& weights, int weight) {
  for (const std::size_t rule : {core::index_of<Rules>(AllRules())...}) weights[rule] = weight;
}

// A score has its plugin's name.
template <class... Scores>
void weigh_scores(std::vector<int>& weights, const PluginWeight& weight, List<Scores...> /*scores*/) {
  (weigh<Scores>(weights, weight("score", Scores::kName)), ...);
}

}  // namespace

Plugins plugins_from(const PluginWeight& weight, bool most_allocated) {
  std::vector<int> weights = all_on(AllRules());
  weigh<PinnedToNone, Pinned>(weights, weight("preFilter", "NodeAffinity"));
  weigh<UsableClaims>(weights, weight("preFilter", "VolumeBinding"));
  weigh<Cordon>(weights, weight("filter", "NodeUnschedulable"));
  weigh<Tolerance>(weights, weight("filter", "TaintToleration"));
  weigh<NodeSelector>(weights, weight("filter", "NodeAffinity"));
  weigh<HostPorts>(weights, weight("filter", "NodePorts"));
  weigh<Resources, OtherResources>(weights, weight("filter", "NodeResourcesFit"));
  weigh<Exclusive>(weights, weight("filter", "VolumeRestrictions"));
  weigh<DriverInstalled, AttachLimits>(weights, weight("filter", "NodeVolumeLimits"));
  weigh<Binding>(weights, weight("filter", "VolumeBinding"));
  weigh<VolumeZone>(weights, weight("filter", "VolumeZone"));
  weigh<Spread>(weights, weight("filter", "PodTopologySpread"));
  weigh<Affinity, AntiAffinity, Repelled>(weights, weight("filter", "InterPodAffinity"));
  weigh_scores(weights, weight, Profile::Scores());
  if (most_allocated) weigh<LeastAllocated>(weights, 0);
  return {.weights = std::move(weights),
          .most_allocated = most_allocated,
          .preempts = weight("postFilter", "DefaultPreemption") > 0,
          .reserves_volumes = weight("filter", "VolumeBinding") > 0 && weight("reserve", "VolumeBinding") > 0,
          .lenient = weight("filter", "NodeAffinity") == 0 || weight("filter", "TaintToleration") == 0,
          .seeks_claims = weight("preFilter", "VolumeRestrictions") > 0,
          .seeks_volumes = weight("preFilter", "VolumeZone") > 0};
}

}  // namespace ecache::kube
