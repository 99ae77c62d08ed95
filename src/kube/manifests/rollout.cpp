#include "kube/manifests/rollout.hpp"

namespace ecache::kube {

Rollout::Rollout(Plan plan) : plan_(std::move(plan)) {
  for (const std::vector<Member>* members : {&plan_.current, &plan_.outdated}) {
    for (const Member& member : *members) {
      ++pods_on_[member.node];
      if (member.node.empty()) pending_.insert(member.pod);
    }
  }
  outdated_pending_ = std::ranges::count(plan_.outdated, "", &Member::node);
  // A smaller number of replicas takes effect before a new template does.
  choose_to_go(plan_.current, std::ssize(plan_.current) - plan_.replicas);
  current_ = std::ssize(plan_.current);
  replace_outdated(std::ssize(plan_.outdated) - plan_.replicas);
}

std::vector<Object> Rollout::step() {
  std::vector<Object> changes;
  if (plan_.ordered && !pending_.empty()) return changes;
  // An ordered StatefulSet fills its gaps before it shrinks. All others shrink at once.
  if (!plan_.ordered || plan_.unborn.empty()) delete_surplus(changes);

  const std::int64_t pods = current_ + std::ssize(plan_.outdated);
  const std::int64_t allowed = std::min(plan_.replicas + plan_.max_surge - pods, std::ssize(plan_.unborn));
  if (allowed > 0) {
    create(plan_.ordered ? 1 : allowed, changes);
    return changes;
  }

  // An old pod that is pending may always go, so it is not counted against the budget.
  const std::int64_t new_pending = std::ssize(pending_) - outdated_pending_;
  replace_outdated(pods - new_pending - (plan_.replicas - plan_.max_unavailable));
  delete_surplus(changes);
  return changes;
}

void Rollout::placed(const PodPtr& pod, const std::string& node) {
  pending_.erase(pod);
  ++pods_on_[node];
  if (outdated_pending_ == 0) return;
  const auto old = std::ranges::find(plan_.outdated, pod, &Member::pod);
  if (old == plan_.outdated.end()) return;
  old->node = node;
  --outdated_pending_;
}

std::vector<PodPtr> Rollout::to_come() const {
  std::vector<PodPtr> pods(plan_.unborn.begin(), plan_.unborn.end());
  for (const Member& member : plan_.outdated) {
    if (member.successor) pods.push_back(member.successor);
  }
  return pods;
}

// As a ReplicaSet chooses: pending pods, then those of least worth, those that share a node, and the newest.
void Rollout::choose_to_go(std::vector<Member>& members, std::int64_t count) {
  if (count <= 0 || members.empty()) return;
  const auto stays_longer = [&](const Member& a, const Member& b) {
    if (a.node.empty() != b.node.empty()) return b.node.empty();
    if (a.worth != b.worth) return a.worth > b.worth;
    return std::tie(pods_on_[a.node], a.pod->created, a.pod->name) <
           std::tie(pods_on_[b.node], b.pod->created, b.pod->name);
  };
  const auto first_to_go = members.end() - std::min(count, std::ssize(members));
  std::ranges::nth_element(members, first_to_go, stays_longer);
  std::sort(first_to_go, members.end(), stays_longer);
  for (auto member = first_to_go; member != members.end(); ++member) {
    --pods_on_[member->node];
    pending_.erase(member->pod);
    plan_.surplus.push_back(*member);
  }
  members.erase(first_to_go, members.end());
}

void Rollout::replace_outdated(std::int64_t count) {
  const std::size_t pending_before = pending_.size();
  choose_to_go(plan_.outdated, count);
  outdated_pending_ -= pending_before - pending_.size();
}

void Rollout::create(std::int64_t count, std::vector<Object>& changes) {
  for (std::int64_t i = 0; i < count; ++i) {
    const PodPtr pod = plan_.unborn.front();
    plan_.unborn.pop_front();
    pending_.insert(pod);
    ++current_;
    changes.push_back({pod->name, pod});
  }
}

void Rollout::delete_surplus(std::vector<Object>& changes) {
  for (const Member& member : plan_.surplus) {
    changes.push_back({member.pod->name, PodPtr()});
    if (member.successor) plan_.unborn.push_back(member.successor);
  }
  plan_.surplus.clear();
}

}  // namespace ecache::kube
