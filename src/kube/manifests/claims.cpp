#include "kube/manifests/claims.hpp"

#include <map>
#include <unordered_map>

#include "kube/storage.hpp"

namespace ecache::kube {
namespace {

bool suits(const Volume& volume, const Claim& claim) {
  return volume.offer.holds(claim.need) && (claim.need.access & ~volume.offer.access) == 0 && !volume.terminating;
}

class Binder {
 public:
  explicit Binder(Cluster& cluster) : cluster_(cluster) {
    cluster.each<Interned<Volume>>([&](const Interned<Volume>& volume, const Cluster::Entry& /*entry*/) {
      if (volume->pool) return;
      if (volume->claim && !volume->claim_uid) reserved_.emplace(volume->claim, volume);
      if (!volume->claim && volume->available) free_[volume->offer.storage_class].emplace(volume->order(), volume);
    });
  }

  void bind(Claim& claim, const Cluster::Entry& entry) {
    const Symbol name(entry.object.name);
    Volume volume = claim.volume ? named_volume(claim, name) : any_volume(claim, name);
    if (!volume.name) return;
    free_[volume.offer.storage_class].erase(volume.order());
    claim.volume = volume.name;
    claim.bound = true;
    volume.claim = name;
    volume.available = false;
    cluster_.put({*claim.volume, Interned(std::move(volume))}, *entry.from);
  }

 private:
  Volume named_volume(const Claim& claim, const Symbol& name) const {
    const Volume& volume = *cluster_.get<Interned<Volume>>(*claim.volume);
    const bool may_take = volume.claim ? volume.claim == name && !volume.claim_uid : suits(volume, claim);
    return may_take && !volume.pool ? volume : Volume();
  }

  Volume any_volume(const Claim& claim, const Symbol& name) {
    const auto& of = cluster_.get<StorageClass>(*claim.need.storage_class);
    if (of.waits) return {};
    const auto reserved = reserved_.find(name);
    if (reserved != reserved_.end() && reserved->second->offer.size >= claim.need.size) return *reserved->second;

    const auto& volumes = free_[claim.need.storage_class];
    for (auto at = volumes.lower_bound({claim.need.size, ""}); at != volumes.end(); ++at) {
      if (suits(*at->second, claim) && matches(claim.selector, *at->second->labels)) return *at->second;
    }

    // A provisioner takes no claim with a selector. Which of the allowed zones it would choose cannot be known.
    if (!of.provisioner || claim.selector) return {};
    Volume made;
    made.name = name;  // No real volume has a slash in its name.
    made.offer = claim.need;
    made.nodes = of.topologies;
    made.driver = of.provisioner;
    made.handle = name;
    return made;
  }

  Cluster& cluster_;
  std::unordered_map<Symbol, Interned<Volume>> reserved_;  // By the claim that each names.
  std::unordered_map<Symbol, std::map<std::tuple<std::int64_t, std::string>, Interned<Volume>>> free_;  // By class.
};

}  // namespace

void add_ephemeral_claims(const Field& object, const Pod& pod, const Item& from, Cluster& cluster) {
  if (!pod.ephemeral) return;
  std::size_t next = 0;
  object["spec"]["volumes"].each([&](const Field& volume) {
    if (!volume["ephemeral"]) return;
    const std::string& name = *pod.ephemeral->at(next++);
    // A new pod's namesake takes its own claim with it when it goes. Any other claim of that name is in the way.
    const auto& existing = cluster.get<Claim>(name);
    if (existing.exists && (!existing.owner || !pod.uid.empty())) return;
    Claim claim = claim_in(volume["ephemeral"]["volumeClaimTemplate"].required(), cluster.admission);
    claim.owner = Symbol(pod.uid);
    cluster.put({name, claim}, from);
  });
}

void bind_new_claims(Cluster& cluster) {
  Binder binder(cluster);
  // A claim that names its volume goes first, so that no other takes that volume.
  for (const bool names_volume : {true, false}) {
    cluster.each<Claim>([&](Claim& claim, const Cluster::Entry& entry) {
      if (!claim.uid && !claim.bound && static_cast<bool>(claim.volume) == names_volume) binder.bind(claim, entry);
    });
  }
}

}  // namespace ecache::kube
