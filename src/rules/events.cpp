// Nodes, and the pods on them. Each facet is compared apart, so that an event changes only what it must (INV-DIFF).
#include "rules/events.hpp"

#include "rules/priorities.hpp"

namespace ecache::kube {
namespace {

// Counts the new in before the old out, so that what is in both never seems to leave.
template <class T>
void replace(const Many<T>& before, const Many<T>& after, const auto& count) {
  if (before == after) return;
  for (const T& item : *after) count(item, +1);
  for (const T& item : *before) count(item, -1);
}

void use_claims(Edit& edit, const Pod& pod, int sign) {
  for (const Symbol& claim : *pod.claims) {
    count_in<UsedClaims>(edit, claim, contains(*pod.ephemeral, claim) ? Use::kEphemeral : Use::kNamed, sign);
  }
}

// A family is listed under the labels of any one of its In requirements, or under its namespaces. Whichever has the
// fewest others of its kind is taken, so that a label which all applications share does not re-key them all whenever
// one starts.
void count_term(Edit& edit, const Interned<PodTerm>& term, int sign) {
  const Interned<PodTerm>& family = family_of(term);
  for (const Exemption& one : term->exemptions)
    count_in<LiveExemptions>(edit, exemption_in(family, one), NoKey{}, sign);
  std::vector<Topic> best{kAnyTopic};
  std::ptrdiff_t fewest = std::numeric_limits<std::ptrdiff_t>::max();
  const auto consider = [&](const Symbol& key, const std::vector<Symbol>& values) {
    std::vector<Topic> topics;
    std::ptrdiff_t others = 0;
    bool listed = true;
    for (const Symbol& value : values) {
      const Bag<Interned<PodTerm>>& terms = edit.get<LiveTerms>(topics.emplace_back(Label{key, value}.topic()));
      others += std::ranges::count(terms, family->kind, [](const auto& other) { return other->kind; });
      listed &= contains(terms, family);
    }
    if (listed) others = -1;  // It stays where it is.
    if (others >= fewest) return;
    fewest = others;
    best = std::move(topics);
  };
  for (const Requirement& requirement : *term->selector) {
    if (requirement.op == Operator::kIn) consider(requirement.key, requirement.values);
  }
  if (!term->selects_namespaces) consider(kNamespaceName, term->namespaces);
  for (const Topic topic : best) count_in<LiveTerms>(edit, topic, family, sign);
}

template <class Index>
void count_in_index(Edit& edit, Topic topic, Slot node, int sign) {
  edit.update<Index>(topic, [&](core::Sparse& nodes) {
    nodes.add(node, sign);
    return kChanged;
  });
}

// Here and below, each is a Pod or a Resident.
bool look_alike(const auto& one, const auto& other) {
  return one.labels == other.labels && one.space == other.space && one.terms == other.terms &&
         one.terminating == other.terminating;
}

std::vector<Topic> topics_of(const auto& pod) {
  std::vector<Topic> topics;
  topics.reserve(pod.labels->size() + pod.terms->size() + 1);
  for (const Label& label : *pod.labels) topics.push_back(label.topic());
  for (const Interned<PodTerm>& term : *pod.terms) topics.push_back(topic_of(family_of(term).hash()));
  if (topics.empty()) topics.push_back(Label{}.topic());
  return topics;
}

// A pod arrives (+1) or leaves (-1), as far as other pods can see.
void count_resident(Edit& edit, Slot node, const Pod& pod, int sign) {
  const std::vector<Topic> topics = topics_of(pod);
  std::uint64_t marks = 0;
  for (const Topic topic : topics) marks |= mark_of(topic);
  const auto is_like = [&](const Alike& other) { return other.marks == marks && look_alike(*other.resident, pod); };
  const auto change = [&](std::vector<Alike>& all) {
    auto same = std::ranges::find_if(all, is_like);
    if (same == all.end()) {
      const Resident resident{pod.space, pod.labels, pod.terms, pod.terminating, edit.get<Namespaces>(pod.space)};
      same = all.insert(same, {marks, 0, Interned(resident)});
    }
    same->pods += sign;
    if (same->pods == 0) all.erase(same);
    return sign > 0 ? kGrew : kShrank;
  };
  const std::size_t before = edit.get<Pods>(node).size();
  edit.update<Pods>(node, change, topics);
  if (edit.get<Pods>(node).size() == before) return;  // The index counts residents, and not pods.
  for (const Topic topic : topics) count_in_index<PodIndex>(edit, topic, node, sign);
  count_in_index<PodIndex>(edit, topic_of(pod.space.hash()), node, sign);
}

// A pod may have thousands, so they are gathered and sorted anew, and not counted in one by one.
void move_ports(Edit& edit, Slot node) {
  std::vector<Port> ports;
  for (const Pod& pod : whole(edit.get<core::Placed>(node))) core::append(ports, *pod.ports);
  std::ranges::sort(ports, {}, &Port::order);
  ports.erase(std::ranges::unique(ports).begin(), ports.end());
  const bool all_kept = std::ranges::includes(ports, edit.get<Ports>(node), {}, &Port::order, &Port::order);
  const bool none_new = std::ranges::includes(edit.get<Ports>(node), ports, {}, &Port::order, &Port::order);
  edit.set<Ports>(node, ports, static_cast<Direction>((all_kept ? 0 : kShrank) | (none_new ? 0 : kGrew)));
}

void put_images(Edit& edit, Slot node, const Many<Image>& images) {
  std::vector<Topic> topics;
  replace(edit.get<Images>(node), images, [&](const Image& image, int sign) {
    topics.push_back(topic_of(image.name.hash()));
    count_in_index<ImageIndex>(edit, topics.back(), node, sign);
    count_in<HeldImages>(edit, image.name, NoKey{}, sign);
  });
  const auto change = [&](Many<Image>& held) {
    held = images;
    return kChanged;
  };
  if (!topics.empty()) edit.update<Images>(node, change, topics);
}

void count_request(Requested& sum, const Pod& pod, int sign) {
  const RealCompute padded = as_real(pod.padded_once_placed);
  sum.compute = sum.compute + Compute{sign * pod.request.cpu, sign * pod.request.memory};
  sum.pods += sign;
  sum.real = as_real(sum.compute);
  sum.padded = {sum.padded.cpu + sign * padded.cpu, sum.padded.memory + sign * padded.memory};
}

void move_usage(Edit& edit, Slot node, const Pod* before, const Pod* after, Direction direction) {
  edit.update<Usage>(node, [&](Requested& sum) {
    const Requested was = sum;
    // A sum that may have been rounded, or have saturated, cannot be subtracted from.
    const bool is_exact = std::max({sum.real.cpu, sum.real.memory, sum.padded.cpu, sum.padded.memory}) < 0x1p53;
    if (is_exact || before == nullptr) {
      if (before != nullptr) count_request(sum, *before, -1);
      if (after != nullptr) count_request(sum, *after, +1);
    } else {
      sum = {};
      for (const Pod& pod : whole(edit.get<core::Placed>(node))) count_request(sum, pod, +1);
    }
    return sum == was ? kSame : direction;
  });
}

// After any change but an arrival they are added up again, so that a resource is listed only while some pod has it.
void move_other_usage(Edit& edit, Slot node, Direction direction) {
  const core::PodList& pods = edit.get<core::Placed>(node);
  const bool arrival = direction == kGrew;
  Amounts sum = arrival ? edit.get<OtherUsage>(node) : Amounts();
  for (const Pod& pod : whole(pods) | std::views::drop(arrival ? pods.size() - 1 : 0)) add(sum, *pod.other_requests);
  edit.set<OtherUsage>(node, sum, direction);
}

}  // namespace

void move_pod(Edit& edit, Slot node, const std::shared_ptr<const Pod>& before,
              const std::shared_ptr<const Pod>& after) {
  Direction direction = after ? kGrew : kShrank;
  if (before && after) direction = kChanged;
  move_usage(edit, node, before.get(), after.get(), direction);
  const bool looks_the_same = before && after && look_alike(*before, *after);
  if (!looks_the_same && edit.wants<Pods>()) {
    if (after) count_resident(edit, node, *after, +1);
    if (before) count_resident(edit, node, *before, -1);
  }

  const Pod &was = before ? *before : kEmpty<Pod>, &is = after ? *after : kEmpty<Pod>;
  if (was.other_requests != is.other_requests && edit.wants<OtherUsage>()) move_other_usage(edit, node, direction);
  if (was.ports != is.ports) move_ports(edit, node);
  replace(was.claims, is.claims, [&](const Symbol& claim, int sign) { count_in<NodeClaims>(edit, node, claim, sign); });
  if (edit.state().is_layer()) return;  // The rest is for keys, which a what-if does not make again.

  if (edit.state().preempt != Preempt::kNever) {
    if (after) count_priority(edit, after->priority, +1);
    if (before) count_priority(edit, before->priority, -1);
  }
  replace(was.terms, is.terms, [&](const Interned<PodTerm>& term, int sign) { count_term(edit, term, sign); });
  if (!edit.state().present(node)) return;
  use_claims(edit, is, +1);
  use_claims(edit, was, -1);
}

void count_nominee(Edit& edit, const Pod& pod, int sign) {
  for (const Interned<PodTerm>& term : *pod.terms) {
    if (term->kind == PodTerm::Kind::kAntiAffinity) count_term(edit, term, sign);
  }
  for (const Symbol& claim : *pod.claims) count_in<UsedClaims>(edit, claim, Use::kNominated, sign);
}

void put_node(Edit& edit, const std::string& name, const std::optional<Node>& node) {
  const Slot slot = edit.slot(name);
  if (edit.state().present(slot) != node.has_value()) {
    for (const Pod& pod : whole(edit.get<core::Placed>(slot))) use_claims(edit, pod, node ? +1 : -1);
  }
  const Node& now = node ? *node : kEmpty<Node>;

  edit.set_present(slot, node.has_value());
  edit.set<Labels>(slot, now.labels);
  edit.set<Taints>(slot, now.taints);
  edit.set<Cordoned>(slot, now.cordoned, now.cordoned ? kGrew : kShrank);
  edit.set<Capacity>(slot, {now.capacity, now.pod_limit, as_real(now.capacity)});
  edit.set<OtherCapacity>(slot, now.other_capacity);
  put_images(edit, slot, now.images);
}

void put_namespace(Edit& edit, const Symbol& space, Interned<LabelSet> labels) {
  if (*labels == implied_labels(space)) labels = {};
  if (labels == edit.get<Namespaces>(space)) return;
  edit.set<Namespaces>(space, labels);
  for (const auto& [node, count] : edit.get<PodIndex>(topic_of(space.hash()))) {
    for (std::size_t i = 0; i < edit.get<Pods>(node).size(); ++i) {
      Resident resident = *edit.get<Pods>(node)[i].resident;
      resident.space_labels = labels;
      const auto relabel = [&](std::vector<Alike>& all) {
        all[i].resident = Interned(resident);
        return kChanged;
      };
      if (resident.space == space) edit.update<Pods>(node, relabel, topics_of(resident));
    }
  }
}

void put_service(Edit& edit, const Symbol& space, const Symbol& name, const Selector& selector) {
  const Interned<PodTerm> old = edit.get<Services>(name);
  const Interned term(selector ? PodTerm{PodTerm::Kind::kService, 0, {}, selector, {space}, false, {}} : PodTerm{});
  if (term) count_term(edit, term, +1);
  if (old) count_term(edit, old, -1);
  edit.set<Services>(name, term);
}

void put_budget(Edit& edit, const Symbol& name, const Interned<Budget>& budget) {
  const auto count = [&](const Interned<Budget>& one, int sign) {
    if (!one) return;
    std::vector<Topic> labels = anchors(one->selector);
    if (labels.empty()) labels.push_back(kAnyTopic);
    for (const Topic label : labels) count_in<Budgets>(edit, budget_anchor(one->space, label), one, sign);
    count_in<AnyBudgets>(edit, {}, NoKey{}, sign);
  };
  count(budget, +1);
  count(edit.get<NamedBudgets>(name), -1);
  edit.set<NamedBudgets>(name, budget);
}

}  // namespace ecache::kube
