// What the core asks of a profile and its rules. spec/manual/library.md describes each member.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <tuple>

#include "core/report.hpp"
#include "core/state.hpp"

namespace ecache {

// Where a topology puts a node, if anywhere. A node may be put in a domain although it lacks the label for one.
struct Domain {
  std::optional<std::string_view> name{};
  bool labelled = true;

  bool operator==(const Domain&) const = default;
};

// As a tally's count: the node is not eligible, and a domain of such nodes does not exist. No other count is negative.
inline constexpr int kNotCounted = -1;

// A tally, as seen from one node.
template <class Count>
struct Place {
  bool labelled;  // Without it, the sum means nothing.
  bool counted;
  Count sum;  // Over the node's domain.
};

// The lowest and highest raw score among the feasible nodes.
struct Range {
  int low = std::numeric_limits<int>::max(), high = std::numeric_limits<int>::min();

  bool operator==(const Range&) const = default;
};

// As a term's score: the node gets 0 from this rule, and is left out of the range.
inline constexpr double kUnranked = std::numeric_limits<double>::quiet_NaN();

// A local rule judges a node by that node's facets. A tally rule judges it by sums over its topology domains.
template <class Rule>
concept TallyRule = requires { typename Rule::Tally; };

template <class Rule>
concept Normalised = requires { Rule::normalise(0, Range{}); };

// The view that a function takes as its second parameter, if it takes one.
template <class Result, class First, class V>
V view_parameter(Result (*)(First, V));
template <class Result, class First>
View<> view_parameter(Result (*)(First));
template <auto Function>
using ViewOf = decltype(view_parameter(Function));
template <auto Function>
using ReadsOf = typename ViewOf<Function>::Declaration;

// The one function of a node that is evaluated: a local filter's refuses(), a local score's score(), a tally's count().
template <class Rule>
inline constexpr auto kJudge = [] {
  if constexpr (requires { &Rule::refuses; }) return &Rule::refuses;
  if constexpr (requires { &Rule::score; }) return &Rule::score;
  if constexpr (requires { &Rule::count; }) return &Rule::count;
}();

// Where a rule has nothing to say about a pod, it abstains: a local rule with no key, a tally rule with no terms.
template <class Rule>
struct KeyOf {
  std::conditional_t<TallyRule<Rule>, typename Rule::Key, std::optional<typename Rule::Key>> value;

  bool operator==(const KeyOf&) const = default;
};

// An equivalence class: every rule's key. Compared whole; the hash only picks a bucket (PROMISE-KEYS).
template <class Filters, class Scores>
class Keys;

template <class... Fs, class... Ss>
class Keys<List<Fs...>, List<Ss...>> : KeyOf<Fs>..., KeyOf<Ss>... {
 public:
  Keys(const auto& pod, const auto& state, Reads* log = nullptr)
      : KeyOf<Fs>{make<Fs>(pod, state, log)}..., KeyOf<Ss>{make<Ss>(pod, state, log)}... {
    ((hash_ = mix(hash_, hash_of(of<Fs>()))), ...);
    ((hash_ = mix(hash_, hash_of(of<Ss>()))), ...);
  }

  bool operator==(const Keys&) const = default;
  std::size_t hash() const { return hash_; }

  template <class Rule>
  const auto& of() const {
    return KeyOf<Rule>::value;
  }

  // These were the pod's keys at `since`. Are they still?
  template <class State>
  bool hold(const auto& pod, Revision since, const State& state) const {
    constexpr Mask kReads = (State::reads(ReadsOf<&Fs::key>{}) | ... | (State::reads(ReadsOf<&Ss::key>{}) | ... | 0));
    return !state.changed_since(since, kReads) || Keys(pod, state) == *this;
  }

 private:
  template <class Rule>
  static auto make(const auto& pod, const auto& state, Reads* log) {
    static_assert(ViewOf<&Rule::key>::kOnlyCluster, "a key is made from the pod and from cluster facets");
    if constexpr (requires { Rule::key(pod); }) {
      return Rule::key(pod);
    } else {
      return Rule::key(pod, state.template view<ViewOf<&Rule::key>>(0, log));
    }
  }

  std::size_t hash_ = 0;
};

template <class Profile>
using StateOf = State<typename Profile::Facets>;
template <class Profile>
using KeysOf = Keys<typename Profile::Filters, typename Profile::Scores>;
template <class Profile>
using PodPtr = std::shared_ptr<const typename Profile::Pod>;

}  // namespace ecache
