// Each container against the plain one that a port would use. Both get the same random steps.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <map>
#include <set>
#include <span>

#include "core/containers/domains.hpp"
#include "core/containers/lru.hpp"
#include "core/containers/name_order.hpp"
#include "core/containers/sparse.hpp"
#include "core/editor.hpp"
#include "proptests/core/pick.hpp"

namespace ecache::checks {
namespace {

using namespace core;

constexpr int kBlocks = 3, kNodes = kBlocks * kBlock;

// Edits and copies among three containers, each beside a std::map. Returns them.
template <class Container, class Value>
auto edit_and_copy(const auto& any_key, const auto& any_value) {
  std::array<std::pair<Container, std::map<std::uint64_t, Value>>, 3> copies;
  for (int steps = pick(300); steps > 0; --steps) {
    auto& [container, plain] = copies[pick(3)];
    if (pick(20) == 19) {
      copies[pick(3)] = {container, plain};
      continue;
    }
    const auto key = any_key();
    const Value value = pick(3) == 0 ? Value{} : any_value();
    container.update(key, [&](Value& stored) {
      RC_ASSERT(stored == plain[key]);
      stored = value;
    });
    plain[key] = value;
  }
  return copies;
}

template <class Value, class Container = Column<Value>>
void check_column(const auto& any_value) {
  for (auto& [column, plain] : edit_and_copy<Container, Value>([] { return pick(kNodes); }, any_value)) {
    for (Slot node = 0; node < kNodes + kBlock; ++node) RC_ASSERT(column[node] == plain[node]);
  }
}

// A number is stored in its block, and a string apart from it.
RC_GTEST_PROP(Containers, ColumnAndItsCopies, ()) {
  check_column<int>([] { return pick(100); });
  check_column<std::string>([] { return std::to_string(pick(100)); });
}

struct Numbers {
  std::int64_t whole = 0;
  double real = 0;
  std::uint64_t last = 0;

  bool operator==(const Numbers&) const = default;
};

RC_GTEST_PROP(Containers, NumberColumnAndItsCopies, ()) {
  check_column<Numbers, NumberColumn<Numbers>>([] { return Numbers{pick(100) - 50, pick(100) / 8.0, ~0ULL}; });
}

// A number is its own hash, so keys that are shifted share a long path in the trie.
RC_GTEST_PROP(Containers, MapAndItsCopies, ()) {
  const int keys = one_of({4, 12, 64}), shift = one_of({0, 4, 58});
  const auto any_key = [&] { return std::uint64_t(pick(keys)) << shift; };
  for (auto& [map, plain] : edit_and_copy<Map<std::uint64_t, int>, int>(any_key, [] { return pick(100); })) {
    for (std::uint64_t key = 0; key < 64; ++key) RC_ASSERT(map[key << shift] == plain[key << shift]);
    std::erase_if(plain, [](const auto& entry) { return entry.second == 0; });
    std::map<std::uint64_t, int> visited;
    map.for_each([&](std::uint64_t key, int value) { RC_ASSERT(visited.emplace(key, value).second); });
    RC_ASSERT(std::ranges::equal(visited, plain));
  }
}

RC_GTEST_PROP(Containers, AMapLaidOverAnother, ()) {
  const auto any_key = [] { return std::uint64_t(pick(40)); };
  const auto maps = edit_and_copy<Map<std::uint64_t, int>, int>(any_key, [] { return pick(100); });
  Map<std::uint64_t, int> layer;
  for (auto [under, plain] : maps) {
    const std::map<std::uint64_t, int> before = plain;
    layer.lay_over(under, 0);
    for (int edits = pick(20); edits > 0; --edits) {
      const std::uint64_t key = any_key();
      const int factor = pick(3);
      layer.update(key, [&](int& value) { value = factor * (value + 1); });
      plain[key] = factor * (plain[key] + 1);
    }
    for (const auto& [key, value] : before) RC_ASSERT(under[key] == value);
    for (const auto& [key, value] : plain) RC_ASSERT(layer[key] == value);
    std::erase_if(plain, [](const auto& entry) { return entry.second == 0; });
    std::map<std::uint64_t, int> visited;
    layer.for_each([&](std::uint64_t key, int value) { RC_ASSERT(visited.emplace(key, value).second); });
    RC_ASSERT(visited == plain);
  }
}

struct Colliding {
  int number;
  bool operator==(const Colliding&) const = default;
};

}  // namespace
}  // namespace ecache::checks

template <>
struct std::hash<ecache::checks::Colliding> {
  std::size_t operator()(ecache::checks::Colliding /*key*/) const { return 7; }
};

namespace ecache::checks {
namespace {

RC_GTEST_PROP(Containers, MapWithOneHashForAllKeys, ()) {
  Map<Colliding, int> map;
  std::array<int, 20> plain{};
  for (int steps = pick(100); steps > 0; --steps) {
    const int key = pick(plain.size());
    plain[key] = pick(3);
    map.update({key}, [&](int& value) { value = plain[key]; });
  }
  for (int key = 0; key < std::ssize(plain); ++key) RC_ASSERT(map[{key}] == plain[key]);
}

RC_GTEST_PROP(Containers, Sparse, ()) {
  Sparse sparse;
  std::array<std::int64_t, kNodes> plain{};
  for (int steps = pick(200); steps > 0; --steps) {
    const int place = pick(kNodes);
    const auto amount = one_of<std::int64_t>({1, -1, 0, -plain[place], std::int64_t{1} << 40U});
    sparse.add(place, amount);
    plain[place] += amount;
  }
  std::vector<SparseEntry> entries;
  for (std::uint32_t place = 0; place < kNodes; ++place) {
    RC_ASSERT(sparse.get(place) == plain[place]);
    RC_ASSERT(sparse.before(place) == entries.size());
    if (plain[place] != 0) entries.push_back({place, plain[place]});
  }
  RC_ASSERT(std::ranges::equal(sparse, entries));

  const std::size_t first = pick(kBlocks) * kBlock;
  Block<std::int64_t> block{};
  for (const auto& [place, value] : sparse.in_block(first / kBlock)) block.at(place - first) = value;
  RC_ASSERT(std::ranges::equal(block, std::span(plain).subspan(first, kBlock)));
}

RC_GTEST_PROP(Containers, UnionOfSparse, ()) {
  std::vector<Sparse> sets(pick(4));
  std::vector<const Sparse*> addresses;
  std::set<std::uint32_t> plain;
  for (Sparse& set : sets) {
    addresses.push_back(&set);
    for (int steps = pick(20); steps > 0; --steps) {
      const std::uint32_t place = pick(kNodes);
      set.add(place, 1);
      plain.insert(place);
    }
  }
  RC_ASSERT(std::ranges::equal(union_of(addresses), plain));
}

// Stamps are searched 64 at a time, and several places may be stamped at one revision.
RC_GTEST_PROP(Containers, StampsAndTheirCopies, ()) {
  const int places = one_of({2, 6, 150});
  std::array<std::pair<Stamps, std::vector<Revision>>, 2> copies;
  for (auto& [stamps, plain] : copies) plain.resize(places);
  Revision now = 1;
  for (int steps = pick(20); steps > 0; --steps) {
    auto& [stamps, plain] = copies[pick(2)];
    now += one_of({1, 1, 0});
    if (pick(6) == 5) {
      stamps.stamp_all(places, now);
      std::ranges::fill(plain, now);
    } else {
      const std::size_t place = pick(places);
      stamps.stamp(place, now);
      plain[place] = now;
    }
    if (pick(4) == 3) copies[1] = copies[0];
  }
  for (const auto& [stamps, plain] : copies) {
    RC_ASSERT(stamps.latest() == std::ranges::max(plain));
    for (Revision since = 0; since <= now; ++since) {
      Blocks newer, plain_newer;
      stamps.each_newer(since, [&](std::size_t place) { newer.push_back(place); });
      for (std::size_t place = 0; place < plain.size(); ++place) {
        if (plain[place] > since) plain_newer.push_back(place);
      }
      RC_ASSERT(newer == plain_newer);
    }
    for (int place = 0; place < places; ++place) RC_ASSERT(stamps.of(place) == plain[place]);
  }

  const Revision since = pick(now + 1);
  NewerBlocks in_either(since, places);
  for (const auto& [stamps, plain] : copies) in_either.add(stamps);
  Blocks plain_in_either;
  for (int place = 0; place < places; ++place) {
    if (std::max(copies[0].second[place], copies[1].second[place]) > since) plain_in_either.push_back(place);
  }
  RC_ASSERT(in_either.list() == plain_in_either);
}

RC_GTEST_PROP(Containers, Ids, ()) {
  Ids ids;
  std::map<std::string, std::uint32_t> plain;
  std::size_t most = 0;
  for (int steps = pick(100); steps > 0; --steps) {
    const std::string name = std::to_string(pick(20));
    RC_ASSERT(ids.find(name).has_value() == plain.contains(name));
    if (!plain.contains(name)) {
      const std::uint32_t id = ids.acquire(name);
      for (const auto& [other, its_id] : plain) RC_ASSERT(id != its_id);
      RC_ASSERT(id < ids.limit());
      plain[name] = id;
    } else if (pick(2) == 0) {
      RC_ASSERT(ids.acquire(name) == plain[name]);
      RC_ASSERT(*ids.find(name) == plain[name]);
    } else {
      ids.release(plain.extract(name).mapped());
    }
    most = std::max(most, plain.size());
    RC_ASSERT(ids.size() == plain.size());
    RC_ASSERT(ids.limit() == most);  // So each number is used again before a new one is made.
  }
}

struct Item : Lru<Item>::Hook {
  int key;
};

RC_GTEST_PROP(Containers, Lru, ()) {
  Lru<Item> lru;
  std::array<std::shared_ptr<Item>, 8> items;
  std::array<std::size_t, 8> bytes{};
  std::vector<int> plain;  // The keys that are kept, oldest first.
  const auto hash = [](int key) -> std::size_t { return key % 3; };
  for (int steps = pick(100); steps > 0; --steps) {
    const int key = pick(items.size()), step = pick(4);
    const bool kept = std::ranges::count(plain, key) > 0;
    if (step == 0 && !kept) {
      items[key] = std::make_shared<Item>(Item{{.hash = hash(key)}, key});
      lru.add(items[key]);
      bytes[key] = 0;
      plain.push_back(key);
    } else if (step == 1 && items[key]) {
      lru.touch(*items[key]);
      if (std::erase(plain, key) > 0) plain.push_back(key);
    } else if (step == 2 && items[key]) {
      bytes[key] = pick(1000);
      lru.resize(*items[key], bytes[key]);
    } else if (step == 3 && plain.size() > 3) {
      lru.evict_oldest();
      plain.erase(plain.begin());
    }

    std::size_t sum = 0;
    for (int each = 0; each < std::ssize(items); ++each) {
      const bool is_kept = std::ranges::count(plain, each) > 0;
      const auto found = lru.find(hash(each), [&](const Item& item) { return item.key == each; });
      RC_ASSERT(found.get() == (is_kept ? items[each].get() : nullptr));
      sum += is_kept ? bytes[each] : 0;
    }
    RC_ASSERT(lru.bytes() == sum);
  }
}

// It may forget a hash, and must not make one up.
RC_GTEST_PROP(Containers, LruNotesWhatItHasSeen, ()) {
  Lru<Item> lru;
  std::set<std::size_t> plain;
  for (int steps = pick(50); steps > 0; --steps) {
    const std::size_t hash = (std::size_t(1 + pick(9)) << 42U) + pick(3);
    RC_ASSERT(!lru.note_seen(hash) || plain.contains(hash));
    RC_ASSERT(lru.note_seen(hash));
    plain.insert(hash);
  }
}

Read any_read() {
  return {static_cast<std::uint16_t>(pick(2)), true, one_of({kChanged, kGrew, kShrank}),
          one_of<Topic>({kAnyTopic, 1, 0xffffffff})};
}

bool hits(const Read& change, const Read& read) {
  return read.facet == change.facet && (read.direction & change.direction) != 0 &&
         (read.topic == kAnyTopic || read.topic == change.topic);
}

RC_GTEST_PROP(Containers, Watchers, ()) {
  Watchers<Slot> watchers;
  std::array<Watchers<Slot>::Watch, 6> watches;
  std::array<Reads, 6> plain;
  for (int steps = pick(100); steps > 0; --steps) {
    const Slot who = pick(plain.size());
    const int step = pick(16);
    if (step < 9) {
      plain[who].resize(pick(4));
      std::ranges::generate(plain[who], any_read);
      watches[who] = watchers.watch(who, plain[who]);
    } else if (step < 11) {
      plain[who].clear();
      watches[who].reset();
    } else {
      // A watch that is ended by its first visit gets no second.
      const bool ends = pick(2) == 1;
      const Read change = any_read();
      std::vector<Slot> hit, plain_hit;
      watchers.each_hit(change, [&](Slot each) {
        hit.push_back(each);
        if (ends) watches[each].reset();
      });
      for (Slot each = 0; each < plain.size(); ++each) {
        const auto count = std::ranges::count_if(plain[each], [&](const Read& read) { return hits(change, read); });
        plain_hit.insert(plain_hit.end(), ends && count > 0 ? 1 : count, each);
        if (ends && count > 0) plain[each].clear();
      }
      std::ranges::sort(hit);
      RC_ASSERT(hit == plain_hit);
    }
  }
}

// PROMISE-BOUNDED
TEST(Containers, WatchersDropEndedWatchesThatNoChangeVisits) {
  Watchers<Slot> watchers;
  Watchers<Slot>::Watch watch;
  for (Topic topic = 1; topic <= 10'000; ++topic) watch = watchers.watch(0, {{0, true, kChanged, topic}});
  EXPECT_LT(watchers.bytes(), 10'000U);
}

// A node with no zone is in no domain. One whose zone starts with "?" is in a domain, and lacks its label.
struct Zone : NodeFacet<std::string> {};

struct Zones : Domains {
  Zones() : Domains({read_of<Zone>()}) {}
  Domain domain_of(const State& now, Slot node) const override {
    const std::string_view zone = now.get<Zone>(node);
    if (zone.empty()) return {};
    return {zone.substr(1), zone[0] != '?'};
  }
};

void check_domains(const Zones& domains, const State& state) {
  NodeSet set(state.blocks()), refused(state.blocks());
  std::map<std::string_view, std::uint32_t> number_of;
  std::set<std::uint32_t> numbers;
  std::set<std::string_view> among;
  std::size_t members = 0;
  for (Slot node = 0; node < state.slots; ++node) {
    set(node) = pick(2);
    refused(node) = one_of({0, 0, 1, 2});
    const Domain plain = state.present(node) ? domains.domain_of(state, node) : Domain{};
    const std::uint32_t number = domains.numbers(node);
    RC_ASSERT((number != 0) == plain.name.has_value());
    RC_ASSERT((domains.members(node) == 1) == plain.name.has_value());
    RC_ASSERT((domains.labelled(node) == 1) == (plain.name && plain.labelled));
    if (!plain.name) continue;
    ++members;
    numbers.insert(number);
    RC_ASSERT(number < domains.limit());
    RC_ASSERT(number_of.emplace(*plain.name, number).first->second == number);
    if (set(node) == 1 && refused(node) == 0) among.insert(*plain.name);
  }
  RC_ASSERT(numbers.size() == number_of.size());
  RC_ASSERT(domains.limit() <= kNodes + std::size_t{1});
  RC_ASSERT(domains.each_alone() == (members == numbers.size()));
  RC_ASSERT(domains.count_among(set, refused) == std::ssize(among));
}

RC_GTEST_PROP(Containers, Domains, ()) {
  State state;
  Ids slots;
  Zones domains;
  const int names = one_of({1, 4, 200, 1'000'000'000});
  for (int rounds = pick(6); rounds > 0; --rounds) {
    for (int events = one_of({1, kNodes}); events > 0; --events) {
      std::vector<Change> changes;
      Editor<List<Zone>> edit(state, slots, changes);
      const Slot node = edit.slot(std::to_string(pick(kNodes)));
      edit.set_present(node, pick(4) < 3);
      const std::string zone = one_of({"=", "=", "?"}) + std::to_string(pick(names));
      edit.set<Zone>(node, pick(5) == 0 ? "" : zone);
    }
    domains.catch_up(state);
    check_domains(domains, state);
  }
}

// Nodes join and leave, a few or many between two looks, and take over each other's slots.
RC_GTEST_PROP(Containers, NameOrder, ()) {
  State state;
  Ids slots;
  NameOrder order(Reads{});
  std::set<std::string> plain;
  for (int rounds = pick(6); rounds > 0; --rounds) {
    for (int events = one_of({1, 2, 2 * kNodes}); events > 0; --events) {
      const std::string name = std::to_string(pick(2 * kNodes));
      const bool joins = plain.erase(name) == 0;
      if (joins) plain.insert(name);
      std::vector<Change> changes;
      Editor<List<>> edit(state, slots, changes);
      edit.set_present(edit.slot(name), joins);
    }
    order.catch_up(state);
    RC_ASSERT(std::ranges::equal(order.nodes, plain, {}, [&](Slot node) { return state.get<Name>(node); }));
    for (std::uint32_t rank = 0; rank < order.nodes.size(); ++rank) RC_ASSERT(order.ranks(order.nodes[rank]) == rank);
  }
}

}  // namespace
}  // namespace ecache::checks
