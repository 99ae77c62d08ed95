// A pod's class is a tuple of every rule's key. These are the loops over a profile's rules, which C++ must write as
// folds over types.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "core/binding/pods.hpp"

namespace ecache::core {

// What a pod takes besides its node. By default, nothing.
struct NoReservation {
  using Reservation = std::monostate;
};
template <class Profile>
using ReservationOf = typename std::conditional_t<lists<Profile>("Reservation"), Profile, NoReservation>::Reservation;

// By default no pod preempts.
template <class Pod>
struct NoPreemption {
  using Preemption = NoPreemption;
  using Key = NoKey;
  static std::optional<Key> key(const Pod& /*pod*/) { return std::nullopt; }
  static bool may_evict(Key /*none*/, const Pod& /*victim*/) { return false; }
  static int cost(std::span<const Victim<Pod>> /*victims*/) { return 0; }
};
template <class Profile>
using PreemptionOf =
    typename std::conditional_t<lists<Profile>("Preemption"), Profile, NoPreemption<typename Profile::Pod>>::Preemption;

template <class Rule>
std::vector<Topic> topics_of(const typename Rule::Key& key) {
  if constexpr (lists<Rule>("topics")) return Rule::topics(key);
  return {};
}

// What a local rule, or a tally's count, reads for this key.
template <class Rule>
Reads reads_of(const typename Rule::Key& key) {
  return reads_in(ViewOf<kJudge<Rule>>::kReads, topics_of<Rule>(key));
}

// Which nodes a tally leaves out: those that its Eligibility refuses, or else those for which it says kNotCounted.
template <class Kind>
struct NotCounted {
  using Key = typename Kind::Key;
  using Eligibility = NotCounted;
  static constexpr std::array kOptional{"topics"};
  static Key key_in(const Key& tally) { return tally; }
  static std::vector<Topic> topics(const Key& key) { return topics_of<Kind>(key); }
  static bool refuses(const Key& key, ViewOf<&Kind::count> node) { return Kind::count(key, node) == kNotCounted; }
};
template <class Kind>
using EligibilityOf = typename std::conditional_t<lists<Kind>("Eligibility"), Kind, NotCounted<Kind>>::Eligibility;

// All that can change what a node adds to a tally rule's sums, or all but what the counts read.
template <TallyRule Rule, class Kind = typename Rule::Tally>
Reads tally_reads(const typename Rule::Key& terms, bool with_counts = true) {
  Reads reads = reads_in(ViewOf<&Kind::Topology::domain>::kReads);
  reads.push_back(read_of<Present>());
  for (const auto& term : terms) {
    if (with_counts) append(reads, reads_of<Kind>(term.tally));
    append(reads, reads_of<EligibilityOf<Kind>>(EligibilityOf<Kind>::key_in(term.tally)));
  }
  return reads;
}

// A rule's place in a list of rules.
template <class Rule, class... Rules>
constexpr std::size_t index_of(List<Rules...> /*rules*/) {
  constexpr std::array kIsRule{std::is_same_v<Rule, Rules>...};
  return std::ranges::find(kIsRule, true) - kIsRule.begin();
}

// A local rule abstains with no key, and a tally rule with no terms.
template <class Rule>
struct KeyOf {
  std::conditional_t<TallyRule<Rule>, typename Rule::Key, std::optional<typename Rule::Key>> value;

  bool operator==(const KeyOf&) const = default;
  void visit(const auto& visitor) const {
    if constexpr (TallyRule<Rule>) {
      if (!value.empty()) visitor.template operator()<Rule>(value);
    } else if (value) {
      visitor.template operator()<Rule>(*value);
    }
  }
};

template <class Profile, class Filters = typename Profile::Filters, class Scores = typename Profile::Scores>
class Keys;

template <class Profile, class... Fs, class... Ss>
class Keys<Profile, List<Fs...>, List<Ss...>> : KeyOf<Fs>..., KeyOf<Ss>... {
 public:
  // Notes in `objects`, if that is given, each object that a key was made from.
  Keys(const typename Profile::Pod& pod, const State& state, Reads* objects = nullptr);

  bool operator==(const Keys&) const = default;
  std::size_t hash() const { return hash_; }
  std::string only_node;  // The one node that could take the pod, if a filter names one.
  std::optional<Nomination> nomination;
  std::optional<typename PreemptionOf<Profile>::Key> preemption;
  std::vector<int> weights;  // Of each filter and then each score, if the pod has its own.

  template <class Rule>
  int weight(int usual) const {
    return weights.empty() ? usual : weights[index_of<Rule>(List<Fs..., Ss...>())];
  }

  // Call `visitor<Rule>(key)` for each rule that does not abstain.
  void each_filter(const auto& visitor) const { (KeyOf<Fs>::visit(visitor), ...); }
  void each_score(const auto& visitor) const { (KeyOf<Ss>::visit(visitor), ...); }
  void each_rule(const auto& visitor) const { each_filter(visitor), each_score(visitor); }

  // The facets that any key reads.
  static Reads reads() {
    Reads reads;
    (append(reads, reads_in(ViewOf<&Fs::key>::kReads)), ...);
    (append(reads, reads_in(ViewOf<&Ss::key>::kReads)), ...);
    append(reads, reads_in(ViewOf<&Nomination::key>::kReads));
    append(reads, reads_in(ViewOf<&PreemptionOf<Profile>::key>::kReads));
    return reads;
  }

  Reads filter_reads() const;
  Reads reads_of_tallies() const;  // Of the filters.
  bool pass_local_filters(const State& state, Slot node) const;

 private:
  template <class Rule>
  void make_key(const typename Profile::Pod& pod, const State& state, Reads* objects) {
    if (weight<Rule>(1) != 0) KeyOf<Rule>::value = call<&Rule::key>(pod, state, 0, objects);
  }

  std::size_t hash_ = 0;
};

// These are outside the class, so that a large profile can have them compiled once, with `extern template`.
template <class Profile, class... Fs, class... Ss>
Keys<Profile, List<Fs...>, List<Ss...>>::Keys(const typename Profile::Pod& pod, const State& state, Reads* objects) {
  if constexpr (lists<Profile>("weights")) append(weights, Profile::weights(pod));
  if (!weights.empty() && weights.size() != sizeof...(Fs) + sizeof...(Ss))
    fatal("weights() must give one for each rule");
  (make_key<Fs>(pod, state, objects), ...);
  (make_key<Ss>(pod, state, objects), ...);
  nomination = call<&Nomination::key>(pod, state, 0, objects);
  if (state.preempt != Preempt::kNever) preemption = call<&PreemptionOf<Profile>::key>(pod, state, 0, objects);
  hash_ = mix(mix(hash_of(nomination), hash_of(preemption)), hash_of(weights));
  each_rule([&]<class Rule>(const auto& key) {
    hash_ = mix(hash_ + 1, hash_of(key));
    // Any name is better than none. If two filters name different nodes, the commit's checks refuse either.
    if constexpr (lists<Rule>("only_node")) only_node = std::max(only_node, Rule::only_node(key));
  });
}

template <class Profile, class... Fs, class... Ss>
Reads Keys<Profile, List<Fs...>, List<Ss...>>::filter_reads() const {
  Reads reads = reads_of_tallies();
  each_filter([&]<class Rule>(const auto& key) {
    if constexpr (!TallyRule<Rule>) append(reads, reads_of<Rule>(key));
  });
  return reads;
}

template <class Profile, class... Fs, class... Ss>
Reads Keys<Profile, List<Fs...>, List<Ss...>>::reads_of_tallies() const {
  Reads reads;
  each_filter([&]<class Rule>(const auto& key) {
    if constexpr (TallyRule<Rule>) append(reads, tally_reads<Rule>(key));
  });
  return reads;
}

template <class Profile, class... Fs, class... Ss>
bool Keys<Profile, List<Fs...>, List<Ss...>>::pass_local_filters(const State& state, Slot node) const {
  bool pass = true;
  each_filter([&]<class Rule>(const auto& key) {
    if constexpr (!TallyRule<Rule>) pass = pass && !call<&Rule::refuses>(key, state, node);
  });
  return pass;
}

// What a class is found by, in the queue and in the cache.
template <class Profile>
struct ClassKey {
  std::shared_ptr<const Keys<Profile>> keys;
  std::size_t hash = keys->hash();  // With the cache off, each pod has its own.

  bool operator==(const ClassKey& other) const {
    return hash == other.hash && (keys == other.keys || *keys == *other.keys);
  }
  friend std::size_t hash_value(const ClassKey& of) { return of.hash; }
  friend std::size_t heap_bytes(const ClassKey& of) {
    std::size_t bytes = sizeof(*of.keys) + heap_bytes_of(of.keys->preemption) + heap_bytes_of(of.keys->weights);
    of.keys->each_rule([&]<class Rule>(const auto& key) { bytes += heap_bytes_of(key); });
    return bytes;
  }
};

}  // namespace ecache::core
