#include "kube/manifests/budgets.hpp"

#include "kube/manifests/compare.hpp"
#include "kube/manifests/controllers.hpp"

namespace ecache::kube {
namespace {

bool have_same(std::string_view key, const Item& one, const Item& other) {
  return is_part_of(one.object, other.object, key) && is_part_of(other.object, one.object, key);
}

// `kubectl create --dry-run` writes a status of zeros, which says nothing.
bool has_status(const Item& budget) {
  const Field status = budget.object["status"];
  return status["disruptionsAllowed"].count(0) > 0 ||
         (status["disruptionsAllowed"] && status["expectedPods"].count(1) > 0);
}

// As the disruption controller works it out.
int disruptions_allowed(const Budget& budget, const Field& spec, Cluster& cluster) {
  std::int64_t healthy = 0;
  std::int64_t replicas = 0;  // Shares are of what the pods' controllers ask for, so a bare pod is not in it.
  cluster.each<PodPtr>([&](const PodPtr& pod, const Cluster::Entry& entry) {
    if (!pod || pod->space != budget.space || pod->terminating || !matches(budget.selector, *pod->labels)) return;
    if (pod->owner) ++replicas;
    if (!pod->node.empty() && !has_condition(entry.from->object, "Ready", "False")) ++healthy;
  });
  const Field least = spec["minAvailable"];
  const Field most = spec["maxUnavailable"];
  const bool is_number = least && !least.text().ends_with('%');
  if ((!least && !most) || (!is_number && replicas == 0)) return 0;
  const std::int64_t needed =
      most ? replicas - share_of(replicas, most, "", true) : share_of(replicas, least, "", true);
  return static_cast<int>(std::clamp<std::int64_t>(healthy - needed, 0, healthy));
}

}  // namespace

void add_budgets(const std::vector<const Item*>& items, Cluster& cluster) {
  std::map<std::string, const Item*> stored;
  std::map<std::string, const Item*> typed;
  for (const Item* item : items) {
    within(*item, [&] {
      const Object object = decode(item->kind, item->object, cluster.admission).value();
      const Item& first = *(item->stored ? stored : typed).emplace(object.name, item).first->second;
      if (!have_same("spec", first, *item) || !have_same("status", first, *item)) fail_as_duplicate(*item, first);
      if (item->stored) cluster.put(object, *item);
    });
  }
  for (const auto& entry : typed) {
    const Item& item = *entry.second;
    const Item* live = at_or_empty(stored, entry.first);
    within(item, [&] {
      if (live != nullptr && have_same("spec", *live, item)) return;  // Applying it again leaves the status as it is.
      Budget budget = *std::get<Interned<Budget>>(decode(item.kind, item.object, cluster.admission).value().value);
      if (budget.selector && (live != nullptr || !has_status(item)))
        budget.allowed = disruptions_allowed(budget, item.object["spec"], cluster);
      cluster.put({entry.first, Interned(std::move(budget))}, item);
    });
  }
}

}  // namespace ecache::kube
