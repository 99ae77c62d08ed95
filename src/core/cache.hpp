// The tables and rankings that readers share, within a budget. Any thread may call anything.
//
// A reader leases a ranking together with its tables, all at once, so two readers cannot deadlock. It holds each stale
// table alone and catches it up, and shares each fresh one. No table is read or written under the cache's lock.
// Invariants: no table is ahead of the newest snapshot, and a kept table was used no earlier than any that needs it.
#pragma once

#include <array>
#include <list>
#include <memory>
#include <mutex>
#include <ranges>
#include <typeinfo>
#include <unordered_map>
#include <vector>

#include "core/ranking.hpp"
#include "core/store.hpp"

namespace ecache {

template <class Profile, class Sync>
class Cache {
  using State = StateOf<Profile>;
  using Keys = KeysOf<Profile>;
  using Snapshot = typename Store<Profile, Sync>::Snapshot;
  using Lock = std::unique_lock<typename Sync::mutex>;

  struct Entry;
  using Entries = std::list<std::shared_ptr<Entry>>;

  struct Entry {
    explicit Entry(std::unique_ptr<Table<State>> made)
        : address(made.get()), facets(made->facets()), table(std::move(made)) {}

    const Table<State>* address;  // For its key and its type, which never change.
    Mask facets;
    typename Sync::template var<std::unique_ptr<Table<State>>> table;
    std::vector<std::shared_ptr<Entry>> inputs;  // A ranking's tables, each after those that it needs.

    // Written under the lock.
    Revision revision = kNever;
    int holders = 0;
    std::optional<Revision> behind;  // Set while its one holder catches it up from there.
    std::optional<typename Entries::iterator> kept;
    std::size_t hash = 0, bytes = 0;
  };

 public:
  explicit Cache(const Options& options) : options_(options) {}

  // Calls `use` with the class's ranking and the snapshot that it is true for, and returns that snapshot.
  // A class that `repeats` is kept at once; any other is kept when it is seen again (CACHE-ADMIT).
  Snapshot look_up(const std::shared_ptr<const Keys>& keys, bool repeats, Store<Profile, Sync>& store,
                   const auto& use) {
    Lock lock(mutex_);
    std::shared_ptr<Entry> ranking = find_or_make(keys, repeats && options_.cache);
    Snapshot state = lease(*ranking, store, lock);
    lock.unlock();

    std::size_t evaluations = 0;
    each(*ranking, [&](Entry& entry) {
      if (entry.behind) evaluations += entry.table.write()->catch_up(*state, *entry.behind);
      entry.table.read();
    });
    use(static_cast<const Ranking<Profile>&>(*ranking->table.read()), state);

    // The lock orders what we did to the tables before what their next holders do (ORD-LEASE).
    lock.lock();
    Stats& stats = data_.write().stats;
    stats.evaluations += evaluations;
    each(*ranking, [&](Entry& entry) { release(entry); });
    ranking.reset();
    while (stats.bytes > options_.budget) evict();
    released_.notify_all();
    lock.unlock();
    return state;
  }

  Stats stats() {
    const Lock lock(mutex_);
    return data_.read().stats;
  }

 private:
  struct Data {
    Entries by_use;  // The least recently used first.
    std::unordered_multimap<std::size_t, Entry*> by_hash;
    std::vector<std::size_t> seen = std::vector<std::size_t>(4096, 1);  // Hashes of keys that were not kept.
    Stats stats;
  };

  // What a new ranking gets its tables from.
  class Finder {
   public:
    Finder(Cache& cache, bool keep) : cache_(cache), keep_(keep) {}

    template <class T>
    const T& need(const typename T::Key& key) {
      static const std::size_t kType = typeid(T).hash_code();
      const std::size_t hash = mix(kType, hash_of(key)) & cache_.options_.hash_mask;
      std::shared_ptr<Entry> entry = cache_.template find<T>(key, hash);
      if (!entry) {
        entry = std::make_shared<Entry>(std::make_unique<T>(key));
        if (keep_ || !T::kVerdicts || cache_.seen_before(hash)) cache_.keep(entry, hash);
      }
      if (std::ranges::find(found, entry) == found.end()) found.push_back(entry);
      return static_cast<const T&>(*entry->address);
    }

    std::vector<const Table<State>*> needed() const {
      std::vector<const Table<State>*> tables(found.size());
      std::ranges::transform(found, tables.begin(), &Entry::address);
      return tables;
    }

    std::vector<std::shared_ptr<Entry>> found;

   private:
    Cache& cache_;
    bool keep_;
  };

  static void each(Entry& ranking, const auto& visit) {
    for (const auto& input : ranking.inputs) visit(*input);
    visit(ranking);
  }

  template <class T>
  std::shared_ptr<Entry> find(const typename T::Key& key, std::size_t hash) {
    for (auto [at, end] = data_.read().by_hash.equal_range(hash); at != end; ++at) {
      const Table<State>& table = *at->second->address;
      if (typeid(table) != typeid(T)) continue;
      const auto& held = static_cast<const T&>(table).key();
      if (&held == &key || held == key) return **at->second->kept;
    }
    return nullptr;
  }

  std::shared_ptr<Entry> find_or_make(const std::shared_ptr<const Keys>& keys, bool repeats) {
    const std::size_t hash = keys->hash() & options_.hash_mask;
    std::shared_ptr<Entry> ranking = find<Ranking<Profile>>(*keys, hash);
    Data& data = data_.write();
    ++(ranking ? data.stats.hits : data.stats.classes);
    if (!ranking) {
      const bool admit = repeats || seen_before(hash);
      Finder tables(*this, admit);
      ranking = std::make_shared<Entry>(std::make_unique<Ranking<Profile>>(keys, tables));
      ranking->inputs = std::move(tables.found);
      if (admit) keep(ranking, hash);
    }
    // In this order, a table is evicted only after everything that needs it (CACHE-EVICT).
    const auto touch = [&](const Entry& entry) {
      if (entry.kept) data.by_use.splice(data.by_use.end(), data.by_use, *entry.kept);
    };
    touch(*ranking);
    for (const auto& input : std::views::reverse(ranking->inputs)) touch(*input);
    return ranking;
  }

  bool seen_before(std::size_t hash) {
    std::vector<std::size_t>& seen = data_.write().seen;
    return options_.cache && std::exchange(seen[(hash >> 32U) % seen.size()], hash) == hash;
  }

  void keep(const std::shared_ptr<Entry>& entry, std::size_t hash) {
    Data& data = data_.write();
    entry->kept = data.by_use.insert(data.by_use.end(), entry);
    entry->hash = hash;
    data.by_hash.emplace(hash, entry.get());
  }

  // The snapshot is taken and freshness is judged under the lock that hands out the tables. Any earlier, and another
  // reader could take a table past our snapshot in between (ORD-FRESH).
  Snapshot lease(Entry& ranking, Store<Profile, Sync>& store, Lock& lock) {
    for (;; released_.wait(lock)) {
      Snapshot state = store.snapshot();
      const auto stale = [&](const Entry& entry) { return state->changed_since(entry.revision, entry.facets); };
      bool free = true;
      each(ranking, [&](const Entry& entry) { free &= entry.holders == 0 || (!entry.behind && !stale(entry)); });
      if (!free) continue;
      each(ranking, [&](Entry& entry) {
        if (stale(entry)) entry.behind = entry.revision;
        entry.revision = state->revision();
        ++entry.holders;
      });
      return state;
    }
  }

  void release(Entry& entry) {
    --entry.holders;
    if (!entry.behind) return;
    entry.behind.reset();
    if (!entry.kept) return;
    const std::size_t bytes = sizeof(Entry) + entry.table.read()->bytes();
    data_.write().stats.bytes += bytes - std::exchange(entry.bytes, bytes);
  }

  // A reader that holds the entry goes on with it, and is then its last owner.
  void evict() {
    Data& data = data_.write();
    Entry& entry = *data.by_use.front();
    auto indexed = data.by_hash.equal_range(entry.hash).first;
    while (indexed->second != &entry) ++indexed;
    data.by_hash.erase(indexed);
    data.stats.bytes -= entry.bytes;
    ++data.stats.evictions;
    entry.kept.reset();
    data.by_use.pop_front();
  }

  const Options options_;
  typename Sync::mutex mutex_;
  typename Sync::condition_variable released_;
  typename Sync::template var<Data> data_;
};

}  // namespace ecache
