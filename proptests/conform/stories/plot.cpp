#include "proptests/conform/stories/plot.hpp"

#include <algorithm>

namespace ecache::conform {
namespace {

using enum Topic;

// Some fields matter only beside another, as tolerations do to spreading. So those topics come together.
const std::vector<std::set<Topic>> kPlots = {
    {kTaints},
    {kAffinity},
    {kBound},
    {kScarcity, kRequests},
    {kSpread},
    {kUnbound},
    {kSelectors},
    {kRepelled, kNamespaces},
    {kAttach},
    {kPorts},
    {kSoftSpread, kTaints, kSelectors},
    {kInTree, kBound},
    {kRequests, kResizes},
    {kPreferredPods, kNamespaces},
    {kCapacity, kUnbound},
    {kImages},
    {kAntiAffinity, kNamespaces},
    {kExclusive, kBound},
    {kDefaultSpread},
    {kSpread, kTaints, kSelectors},
    {kDriver, kInTree, kAttach},
    {kPreferredNodes, kHolds},
    {kAttracted, kNamespaces},
    {kUnbound, kBound},
    {kAffinity, kNamespaces},
    {kSoftSpread},
    {kEphemeral, kBound, kExclusive},
    {kPreferredPods, kAttracted},
};

constexpr std::array<InTreePlugin, 5> kPlugins = {{
    {"aws-ebs", "ebs.csi.aws.com", "awsElasticBlockStore", "volumeID", "topology.ebs.csi.aws.com/zone"},
    {"gce-pd", "pd.csi.storage.gke.io", "gcePersistentDisk", "pdName", "topology.gke.io/zone"},
    {"cinder", "cinder.csi.openstack.org", "cinder", "volumeID", "topology.cinder.csi.openstack.org/zone"},
    {"azure-disk", "disk.csi.azure.com", "azureDisk", "diskURI", "topology.disk.csi.azure.com/zone"},
    {"portworx-volume", "pxd.portworx.com", "portworxVolume", "volumeID", "topology.portworx.io/zone"},
}};

}  // namespace

Plot::Plot(const Rules& allowed, std::uint64_t seed) : Rules(allowed) {
  Dice dice(seed);
  std::vector<std::set<Topic>> plots;
  for (std::set<Topic> plot : kPlots) {
    // These two need `extras`, and the rest of their plots can do without them.
    if (!extras) std::erase_if(plot, [](Topic topic) { return topic == kResizes || topic == kHolds; });
    if (std::ranges::all_of(plot, [&](Topic topic) { return allows(topic); })) plots.push_back(plot);
  }
  topics = plots[seed % plots.size()];
  plugin = kPlugins[seed / plots.size() % kPlugins.size()];
  const auto second = static_cast<Topic>(dice.below(static_cast<std::size_t>(kEphemeral) + 1));
  if (dice.percent(30) && allows(second)) topics.insert(second);
  nodes = dice.pick({3, 4, 4, 5});
  pods = has_any({kSpread, kSoftSpread, kDefaultSpread}) ? 9 : dice.pick({3, 5});
}

bool Plot::allows(Topic topic) const {
  if (topic >= kCapacity) return volumes && csi;
  if (topic >= kAttach) return volumes && extras;
  if (topic >= kBound) return volumes;
  if (topic >= kDefaultSpread) return extras;
  return topic < kAffinity || topology;
}

bool Plot::has_any(std::initializer_list<Topic> some) const {
  return std::ranges::any_of(some, [&](Topic topic) { return has(topic); });
}

bool Plot::has_filter() const {
  return has_claims() ||
         has_any({kTaints, kSelectors, kPorts, kScarcity, kAffinity, kAntiAffinity, kRepelled, kSpread});
}

Form Plot::about(std::initializer_list<Topic> some, int share, Form form) const {
  constexpr int kRare = 3;
  if (has_any(some)) return maybe(share, std::move(form));
  form.dull = true;
  return maybe(allows(*some.begin()) ? kRare : 0, std::move(form));
}

Form Plot::only(std::initializer_list<Topic> some, int share, Form form) const {
  return maybe(has_any(some) ? share : 0, std::move(form));
}

std::string Plot::node_names() const {
  std::string names = "node-1";
  for (int i = 2; i <= nodes; ++i) names += "|node-" + std::to_string(i);
  return names;
}

}  // namespace ecache::conform
