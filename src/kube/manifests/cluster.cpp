#include "kube/manifests/cluster.hpp"

#include <fmt/core.h>

#include "kube/manifests/compare.hpp"

namespace ecache::kube {
namespace {

bool same_to_scheduling(const Object& one, const Object& other) {
  if (one.pod() != nullptr && other.pod() != nullptr) return *one.pod() == *other.pod();
  return one.value == other.value;
}

}  // namespace

void fail_as_duplicate(const Item& item, const Item& first) {
  item.object.fail(fmt::format("is also in {}, and the two differ", first.source->name));
}

void Cluster::read(const Item& item) {
  const std::optional<Object> object = decode(item.kind, item.object, admission);
  if (!object) return;
  if (!item.named && object->pod() != nullptr) {
    Pod pod = *object->pod();
    pod.name = take_pod_name(pod.name, item);
    return put({pod.name, std::make_shared<const Pod>(pod)}, item);
  }

  const Entry& first = add(*object, item);
  if (first.from == &item || same_to_scheduling(*object, first.object)) return;
  if (item.stored == first.from->stored || item.kind == "Node") fail_as_duplicate(item, *first.from);
  const Item& typed = item.stored ? *first.from : item;
  const Item& stored = item.stored ? item : *first.from;
  if (item.kind == "Pod" && !is_part_of(typed.object, stored.object, "spec")) {
    untried["exists and cannot be changed, so its manifest is not tried"].push_back("Pod " + object->name);
  }
  // Applying a manifest changes what an object says, but not where a pod runs or what a claim is bound to.
  const bool stored_copy_wins = item.kind == "Pod" || item.kind.starts_with("PersistentVolume");
  if (item.stored == stored_copy_wins) put(*object, item);
}

Cluster::Entry& Cluster::add(const Object& object, const Item& from) {
  Entry& entry = entries_.emplace_back(object, &from);
  const auto [first, added] = index_.try_emplace({object.value.index(), entry.object.name}, &entry);
  if (!added) entries_.pop_back();
  if (entries_.size() > kMaxObjects) from.object.fail(fmt::format("is past the limit of {} objects", kMaxObjects));
  return *first->second;
}

void Cluster::put(const Object& object, const Item& from) {
  Entry& entry = add(object, from);
  entry.object.value = object.value;
  entry.from = &from;
}

std::string Cluster::take_pod_name(const std::string& wanted, const Item& from) {
  std::string name = wanted;
  while (index_.contains({Object::Value(PodPtr()).index(), name})) {
    name = fmt::format("{}-{}", wanted, ++renamed_[wanted] + 1);
  }
  add({name, PodPtr()}, from);
  return name;
}

std::vector<Object> Cluster::objects() && {
  if (!std::ranges::is_sorted(entries_, {}, &Entry::from)) std::ranges::stable_sort(entries_, {}, &Entry::from);
  std::vector<Object> objects;
  objects.reserve(entries_.size());
  for (Entry& entry : entries_) objects.push_back(std::move(entry.object));
  return objects;
}

}  // namespace ecache::kube
