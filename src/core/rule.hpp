// The contract: all that the core asks of a profile and its rules, and the checks that they keep to it.
//
// A rule never sees a pod and a node together. It makes a key from the pod, and then judges nodes by that key alone. So
// pods with equal keys get equal answers, and a pod's class is the list of all its rules' keys (PROMISE-KEYS).
//
// A function reads the cluster through a View<Facets...>, which shows it those facets and no others. So the type of
// that parameter is the rule's declaration of what it reads (PROMISE-READS). Besides the profile's facets there is the
// node's Name. All members are static, and all are pure. Below, * marks the optional ones.
// A plain filter needs only kName, Key, key(), kReasons and refuses(), as in spec/tour.md.
//
// A profile
//   Pod, Facets, Filters, Scores     A type derived from PodBase, and three Lists.
//   move(edit, slot, before, after)  Updates the facets when, on that node, one shared_ptr<const Pod> becomes another.
//                                    `before` is null for a pod that arrives, and `after` for one that leaves.
// * Reservation                      What a commit chooses besides the node, such as volumes, with
//                                    reserve(edit, pod, slot) and release(edit, reservation). Victims are gone by then.
// * Preemption                       See below.
// * nominate(edit, pod, sign)        A pod begins (+1) or ceases (-1) to be nominated. Keys are not made again in a
//                                    what-if, so this updates the cluster facets from which keys learn of such pods.
// * weights(pod)                     Nothing, or an int for each filter and then each score: 0 turns the rule off, and
//                                    a score takes any other in place of kWeight. Their sum is at most a million.
// Any rule
//   kName, Key                       A Key has ==, and a std::hash or a function hash_value(key) beside it.
//   key(pod), key(pod, View)         The view has only cluster facets.
// A filter
//   kReasons, or reason(key, bit)    The text for each of its reasons.
// * kJoinsPrevious                   It also reports on the nodes that the filter before it refused.
// * Narrow                           A List of Grew<F> and Shrank<F>, for a tally rule, which has no View for them.
// * narrows(key)                     Whether Narrow is true of this key, if it is not of all.
// * only_node(key)                   The name of a node, if it refuses all others; or else an empty string. It spares
//                                    the ranking of a pod that has no tally filter. refuses() still decides.
// A score
//   kWeight                          Its points, which are usually 0 to 100, are multiplied by this.
// * normalise(raw, Range)            Makes points of a raw score, given the range among the feasible nodes. If raw
//                                    scores may not fit in an int, it takes a double and a RangeOf<double>.
//
// A local rule judges a node by that node. Its key() gives an optional Key, which is empty if the rule abstains.
//   refuses(key, View)               For a filter: a bool, or a bit for each reason.
//   score(key, View)                 For a score: an integer.
// * topics(key)                      The only topics, of topical facets, that can change the result.
//
// A tally rule judges a node by sums over its domains. Its Key is a vector of terms, one for each sum, and it abstains
// with none. A term is a struct with a Tally::Key named `tally`, a Topology::Key named `topology`, and whatever else.
// Like any key it has == and a hash. spec/manual/library.md has a whole filter, and rules/scores/ a score.
//   Tally                            A type with Key, Topology, and count(key, View of node facets): an int or int64.
//   Tally::Topology                  A type with Key, and domain(key, View of node facets): a Domain.
// * Tally::topics(key)               As above.
// * Tally::Eligibility               Which nodes not to count: a type with Key, key_in(tally key), refuses(key, View).
// * Tally::Index                     An IndexFacet. Outside the nodes that it has for those topics, every count is 0.
//   figure(term, totals)             All that the term needs to judge a node: its own limit plus totals.least(), say,
//                                    or NoKey if nothing. `totals` is a `const auto&`. It also has nodes(), domains(),
//                                    occupied_domains(), all_terms_empty(), were_all_empty(), which overlooks what a
//                                    what-if has moved, and, for a score, feasible_domains().
//   refuses(figure, Place<Count>)    For a filter. Count is the type that count() returns.
//   score(figure, Place<Count>)      For a score: a double, which is summed over the terms.
//   raw(terms, sum)                  For a score: the whole number that the sum stands for.
//
// A profile's Preemption has a Key and key() like a local rule's. A pod with no key does not preempt.
//   may_evict(key, pod)              Whether that pod may be a victim.
//   cost(span<const Victim<Pod>>)    Any value with <. The node whose victims cost least is taken. On one node,
//                                    pods are reprieved in the order of what each would cost alone: the dearest first.
// * protect(key, span<Victim<Pod>>, View)  Sets is_protected, for cost() to see. It gets a node's pods, dearest first.
// * is_leaving(pod)                  Whether it is a victim already. A pod that is nominated to its node waits for it.
// * only_helps(key)                  True promises that taking a pod off never makes a local filter refuse the node,
//                                    and never raises a count. Far fewer pods are then taken off and put back.
// * resolvable(key, rule, bits, View)      False if it need not wait, when its node's first refusal is this one.
//
// C++ cannot list a type's members, so a misspelt optional one would just be ignored. A type that has any therefore
// names them too, and the two must agree:
//
//   static constexpr std::array kOptional{"normalise"};
#pragma once

#include <array>
#include <limits>
#include <optional>
#include <string_view>

#include "core/binding/hash.hpp"
#include "core/binding/view.hpp"
#include "core/containers/sparse.hpp"

namespace ecache {

using core::View;

// Where a topology puts a node, if anywhere. A node may be put in a domain although it lacks the label for one.
struct Domain {
  std::optional<std::string_view> name{};  // It is not copied, so it must point into the facet and not at a local.
  bool labelled = true;

  bool operator==(const Domain&) const = default;
};

// A tally, as seen from one node.
template <class Count>
struct Place {
  bool labelled;  // Without it, the sum means nothing.
  bool counted;   // The node is eligible.
  Count sum;      // Over the node's domain.
};

// As the count of a tally that has no Eligibility: the node is not eligible. A domain of such nodes does not exist.
inline constexpr int kNotCounted = -1;
// As a term's score: the node gets 0 from this rule, and is left out of the range.
inline constexpr double kUnranked = std::numeric_limits<double>::quiet_NaN();

// For a tally's Index: by topic, how many things on each node have that topic.
struct IndexFacet : ClusterFacet<Topic, core::Sparse> {};

namespace core {

template <class R>
concept TallyRule = requires { typename R::Tally; };

template <class R>
concept Normalised = requires { R::normalise(0, Range()); } || requires { R::normalise(0, RangeOf<double>()); };

// Whether the type's kOptional has this name.
template <class T>
constexpr bool lists(std::string_view member) {
  if constexpr (requires { T::kOptional; }) return std::ranges::count(T::kOptional, member) > 0;
  return false;
}

// Whether the type has a function, a constant or a type of this name.
#define ECACHE_HAS(member) (requires { &T::member; } || requires { typename T::member; })
#define ECACHE_NEEDS(member) static_assert(ECACHE_HAS(member), #member " is missing, or is a template or overloaded")
#define ECACHE_MISSPELT(wrong, right) static_assert(!ECACHE_HAS(wrong), #wrong " must be spelt " #right)
#define ECACHE_OPTIONAL(member, allowed)                                                                             \
  static_assert(lists<T>(#member) || !ECACHE_HAS(member), #member " must be listed in kOptional");                   \
  static_assert(!lists<T>(#member) || ECACHE_HAS(member),                                                            \
                "kOptional lists " #member ", which is missing or misspelt");                                        \
  static_assert((allowed) || !ECACHE_HAS(member), #member " has the wrong type, or no effect on this kind of type"); \
  known += lists<T>(#member) ? 1 : 0

enum class Role : std::uint8_t { kProfile, kFilter, kScore, kTally, kPreemption };

// Returns whether each name in kOptional is that of an optional member.
template <class T, Role Is>
constexpr bool check_optional_members() {
  // The likeliest slips are caught even where kOptional is forgotten too.
  ECACHE_MISSPELT(normalize, normalise);
  ECACHE_MISSPELT(normalised, normalise);
  ECACHE_MISSPELT(topic, topics);
  ECACHE_MISSPELT(narrow, narrows);
  ECACHE_MISSPELT(kJoinPrevious, kJoinsPrevious);
  std::size_t known = 0;
  ECACHE_OPTIONAL(Reservation, Is == Role::kProfile);
  ECACHE_OPTIONAL(Preemption, Is == Role::kProfile);
  ECACHE_OPTIONAL(nominate, Is == Role::kProfile);
  ECACHE_OPTIONAL(weights, Is == Role::kProfile);
  ECACHE_OPTIONAL(protect, Is == Role::kPreemption);
  ECACHE_OPTIONAL(is_leaving, Is == Role::kPreemption);
  ECACHE_OPTIONAL(only_helps, Is == Role::kPreemption);
  ECACHE_OPTIONAL(resolvable, Is == Role::kPreemption);
  ECACHE_OPTIONAL(kJoinsPrevious, Is == Role::kFilter);
  ECACHE_OPTIONAL(only_node, Is == Role::kFilter);
  ECACHE_OPTIONAL(Narrow, Is == Role::kFilter);
  ECACHE_OPTIONAL(narrows, ECACHE_HAS(Narrow));
  ECACHE_OPTIONAL(normalise, Is == Role::kScore && Normalised<T>);
  ECACHE_OPTIONAL(topics, Is != Role::kProfile && Is != Role::kPreemption && !TallyRule<T>);
  ECACHE_OPTIONAL(Eligibility, Is == Role::kTally);
  ECACHE_OPTIONAL(Index, Is == Role::kTally && ECACHE_HAS(topics) && ECACHE_HAS(Eligibility));
  if constexpr (ECACHE_HAS(kJoinsPrevious)) static_assert(T::kJoinsPrevious, "kJoinsPrevious is true, or left out");
  if constexpr (ECACHE_HAS(kOptional)) return known == T::kOptional.size();
  return true;
}

template <class T>
constexpr bool check_tally() {
  static_assert(check_optional_members<T, Role::kTally>(), "kOptional has a misspelt name");
  ECACHE_NEEDS(Key);
  ECACHE_NEEDS(Topology);
  ECACHE_NEEDS(count);
  static_assert(ViewOf<&T::count>::kOnlyNode, "count reads only node facets");
  static_assert(ViewOf<&T::Topology::domain>::kOnlyNode, "domain reads only node facets");
  return true;
}

template <class T, Role Is>
constexpr bool check_rule() {
  static_assert(check_optional_members<T, Is>(), "kOptional has a misspelt name");
  if constexpr (Is != Role::kPreemption) ECACHE_NEEDS(kName);
  ECACHE_NEEDS(Key);
  ECACHE_NEEDS(key);
  static_assert(std::equality_comparable<typename T::Key>, "Key has no ==");
  static_assert(ViewOf<&T::key>::kOnlyCluster, "key reads only the pod and cluster facets");
  if constexpr (Is == Role::kScore)
    static_assert(requires { requires T::kWeight <= kMaxScore / 100; }, "kWeight is missing or over 327");
  static_assert(Is != Role::kFilter || ECACHE_HAS(kReasons) || ECACHE_HAS(reason), "kReasons or reason is missing");
  if constexpr (Is == Role::kPreemption) {
    ECACHE_NEEDS(may_evict);
    ECACHE_NEEDS(cost);
  } else if constexpr (TallyRule<T>) {
    static_assert(check_tally<typename T::Tally>());
  } else {
    if constexpr (Is == Role::kFilter) ECACHE_NEEDS(refuses);
    if constexpr (Is == Role::kScore) ECACHE_NEEDS(score);
    static_assert(std::is_integral_v<ResultOf<T>>, "refuses and score must return a bool or an integer");
  }
  return true;
}

template <Role Is, class... Rules>
constexpr bool check_rules(List<Rules...> /*rules*/) {
  return (check_rule<Rules, Is>() && ...);
}

template <class T>
constexpr bool check_profile() {
  ECACHE_NEEDS(Pod);
  ECACHE_NEEDS(Facets);
  ECACHE_NEEDS(Filters);
  ECACHE_NEEDS(Scores);
  // An inherited == would not see the pod's own fields, and edits to them would be dropped as no change.
  static_assert(ComparesItself<typename T::Pod>, "Pod needs an operator== of its own");
  static_assert(ECACHE_HAS(Reservation) || !(ECACHE_HAS(reserve) || ECACHE_HAS(release)),
                "reserve and release need Reservation");
  static_assert(check_optional_members<T, Role::kProfile>(), "kOptional has a misspelt name");
  if constexpr (ECACHE_HAS(Preemption)) static_assert(check_rule<typename T::Preemption, Role::kPreemption>());
  return check_rules<Role::kFilter>(typename T::Filters{}) && check_rules<Role::kScore>(typename T::Scores{});
}

}  // namespace core
}  // namespace ecache
