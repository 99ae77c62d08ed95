// Finds or makes the table for a rule and a key. A table's functions refer to its key, which the cache keeps with it.
#pragma once

#include "core/binding/keys.hpp"
#include "core/tally.hpp"

namespace ecache::core {

// Two rules may have keys of one type, so a table's key is tagged with whose it is.
template <class... Whose>
struct Tag {
  bool operator==(const Tag&) const = default;
  friend std::size_t hash_value(Tag /*tag*/) { return kHash; }
  static inline const std::size_t kHash = typeid(List<Whose...>).hash_code();
};

template <class Rule>
using ValueOf = std::conditional_t<std::is_same_v<ResultOf<Rule>, bool>, std::uint8_t, ResultOf<Rule>>;

template <class Rule>
void evaluate_blocks(typename Rule::Key key, const State& state, const Blocks& blocks, PerNode<ValueOf<Rule>>& values) {
  const auto loops = [&] {
    for (const std::size_t b : blocks) {
      const ViewOf<kJudge<Rule>> first(state, b * kBlock);
      Block<ValueOf<Rule>> results;  // A local, so that the compiler knows that the results overwrite no input.
      for (std::size_t i = 0; i < kBlock; ++i) results[i] = kJudge<Rule>(key, first + i);
      values[b] = results;
    }
  };
  if constexpr (ViewOf<kJudge<Rule>>::kOnlyNumbers) return vectorised(loops);
  if constexpr (!ViewOf<kJudge<Rule>>::kOnlyNumbers) loops();
}

template <class Rule>
const Results<ValueOf<Rule>>& need_results(const typename Rule::Key& key, bool always_keep, auto& tables) {
  return tables.need(std::pair(Tag<Rule>(), key), always_keep, [](const auto& tagged) {
    auto table = std::make_unique<Results<ValueOf<Rule>>>(reads_of<Rule>(tagged.second));
    table->evaluate = [&](const State& state, Slot node, Reads& objects) {
      return call<kJudge<Rule>>(tagged.second, state, node, &objects);
    };
    if constexpr (ViewOf<kJudge<Rule>>::kOnlyNode) {
      table->evaluate_blocks = [&](auto&... rest) { evaluate_blocks<Rule>(tagged.second, rest...); };
    }
    table->in_vectors = ViewOf<kJudge<Rule>>::kOnlyNumbers;
    return table;
  });
}

// A term's tally, after its inputs. These are always kept, as they are dear to make and small to keep.
template <class Kind>
const Tally& need_tally(const auto& term, auto& tables) {
  constexpr auto kDomain = &Kind::Topology::domain;
  const Domains* domains =
      &tables.need(std::pair(Tag<Domains, typename Kind::Topology>(), term.topology), true, [](const auto& tagged) {
        auto table = std::make_unique<Domains>(reads_in(ViewOf<kDomain>::kReads));
        table->domain_of = [&](const State& state, Slot node) { return call<kDomain>(tagged.second, state, node); };
        return table;
      });
  const auto* ineligible = &need_results<EligibilityOf<Kind>>(EligibilityOf<Kind>::key_in(term.tally), true, tables);

  const std::pair key(std::pair(Tag<Tally, Kind>(), term.tally), std::pair(domains, ineligible));
  return tables.need(key, true, [&](const auto& held) {
    auto table = std::make_unique<Tally>(reads_of<Kind>(term.tally));
    table->inputs = {domains, ineligible};
    table->domains = domains;
    table->ineligible = ineligible;
    table->count = [&](const State& state, Slot node) { return call<&Kind::count>(held.first.second, state, node); };
    table->index = [topics = topics_of<Kind>(term.tally)]([[maybe_unused]] const State& state) {
      std::vector<const Sparse*> sets;
      if constexpr (lists<Kind>("Index")) {
        for (const Topic topic : topics) sets.push_back(&state.get<typename Kind::Index>(topic));
      }
      return sets;
    };
    return table;
  });
}

}  // namespace ecache::core
