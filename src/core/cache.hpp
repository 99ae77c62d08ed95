// The tables that readers share, found by key and kept within a budget. Any thread may call anything.
//
// A reader takes a lease on a ranking and all its inputs at once, so two readers cannot deadlock. It has each stale
// table to itself and catches it up, and it shares each fresh one. That work is done under no lock.
//
// Invariants:
// - No table is ahead of the snapshot that it is leased with (ORD-FRESH). This is why a stale answer cannot be stored:
//   a table is only ever marked with the revision of the very snapshot that it was computed from.
// - A table that is being caught up has no other reader (ORD-LEASE).
// - A kept table was used no earlier than any table that needs it, so it is never evicted before them (CACHE-EVICT).
#pragma once

#include <memory>
#include <ranges>
#include <typeinfo>
#include <vector>

#include "core/binding/parts.hpp"
#include "core/containers/lru.hpp"
#include "core/store.hpp"

namespace ecache::core {

template <class Profile, class Sync>
class Cache {
  struct Entry;
  using EntryPtr = std::shared_ptr<Entry>;
  // A var is a plain field, whose read() and write() let a checker see races.
  using Owned = typename Sync::template var<std::unique_ptr<Table>>;

  struct Entry : Lru<Entry>::Hook {
    Owned table;
    const Table* address = nullptr;  // The same, for its type and key, which need no lease.
    std::size_t key_bytes = 0;       // All that its key keeps alive.
    std::vector<EntryPtr> inputs;    // With their inputs in turn, each after those that it needs.
    typename Sync::template var<int> readers{0};
    typename Sync::template var<bool> catching_up{false};
  };

 public:
  Cache(const Options& options, Store<Profile, Sync>& store) : options_(options), store_(store) {}

  // Calls `use` with a table of the class, its ranking or its victims, and with the state that it is true for.
  // A class that `repeats` is kept at once; any other is kept when it is seen again (CACHE-ADMIT).
  template <class T>
  void look_up(const ClassKey<Profile>& key, bool repeats, const auto& use) {
    std::vector<Entry*> leased;
    EntryPtr top;
    const Snapshot<Sync> state = lease<T>(key, repeats, top, leased);
    std::size_t evaluations = 0;
    for (Entry* entry : leased) {
      if (entry->catching_up.read()) evaluations += entry->table.write()->catch_up(*state);
      assert(!entry->table.read()->is_stale(*state));
    }
    use(static_cast<const T&>(*top->table.read()), *state);
    release(std::move(top), leased, evaluations);
  }

  Stats stats() {
    const Lock<Sync> lock(mutex_);
    return data_.read().stats;
  }

 private:
  struct Data {
    Lru<Entry> kept;
    Stats stats;
  };

  // The snapshot is taken, and freshness is judged, under the lock that hands out the tables. Any earlier, and another
  // reader could take a table past our snapshot in between. That was the fault of Kubernetes' cache in 2018.
  template <class T>
  Snapshot<Sync> lease(const ClassKey<Profile>& key, bool repeats, EntryPtr& top, std::vector<Entry*>& leased) {
    const Lock<Sync> lock(mutex_);
    Data& data = data_.write();
    top = Finder{options_, data}.template find_or_make<T>(key, repeats && options_.cache);
    leased.assign(top->inputs.size() + 1, top.get());  // Its inputs, and then itself.
    std::ranges::transform(top->inputs, leased.begin(), &EntryPtr::get);
    // Inputs come before their users in the list, so in this order each table is newer than all that need it.
    for (const Entry* entry : std::views::reverse(leased)) data.kept.touch(*entry);

    for (bool first = true;; first = false) {
      if (!first) mutex_.wait(mutex_.signals());  // For a release, and then all is judged anew.
      Snapshot<Sync> state = store_.snapshot();
      const auto is_stale = [&](const Entry* entry) { return entry->table.read()->is_stale(*state); };
      const auto is_taken = [&](const Entry* of) {
        return of->catching_up.read() || (of->readers.read() > 0 && is_stale(of));
      };
      if (std::ranges::any_of(leased, is_taken)) continue;
      for (Entry* entry : leased) {
        if (is_stale(entry)) entry->catching_up.write() = true;
        ++entry->readers.write();
      }
      return state;
    }
  }

  // The lock orders what we did to the tables before what their next readers do.
  void release(EntryPtr top, const std::vector<Entry*>& leased, std::size_t evaluations) {
    constexpr std::size_t kEntryBytes = 600;  // About what an entry and its table take, when they are empty.
    const Lock<Sync> lock(mutex_);
    Data& data = data_.write();
    for (Entry* entry : leased) {
      --entry->readers.write();
      data.kept.resize(*entry, kEntryBytes + entry->key_bytes + entry->table.read()->bytes());
      if (entry->catching_up.read()) entry->catching_up.write() = false;
    }
    top.reset();
    // A reader with a lease on an evicted table goes on with it, and is then its last owner.
    for (; data.kept.bytes() > options_.budget; ++data.stats.evictions) data.kept.evict_oldest();
    data.stats.bytes = data.kept.bytes();
    data.stats.evaluations += evaluations;
    mutex_.signal();
  }

  // Each new table's constructor is given one of these, and asks it for each input. Those may be new in turn.
  struct Finder {
    const Options& options;
    Data& data;
    bool table_is_kept = false;
    std::vector<EntryPtr> found{};

    template <class T>
    const T& need(const typename T::Key& key, bool always_keep = false) {
      const EntryPtr entry = find_or_make<T>(key, always_keep || table_is_kept);
      for (const EntryPtr& input : entry->inputs) append_if_new(found, input);
      append_if_new(found, entry);
      return static_cast<const T&>(*entry->address);
    }

    // Most tables are nearly as dear to keep as to make, so they are kept only if they are likely to be used again:
    // their user is kept, or their key has been seen before (CACHE-ADMIT).
    template <class T>
    EntryPtr find_or_make(const typename T::Key& key, bool keep) {
      static const std::size_t kType = typeid(T).hash_code();
      const std::size_t hash = mix(kType, hash_of(key)) & options.hash_mask;
      // The hash only picks a bucket. Keys are compared whole (PROMISE-KEYS).
      EntryPtr entry = data.kept.find(hash, [&](const Entry& of) { return is_table<T>(*of.address, key); });
      if (std::is_base_of_v<Ranking, T>) ++(entry ? data.stats.hits : data.stats.classes);
      if (entry) return entry;

      keep = keep || (options.cache && data.kept.note_seen(hash));
      Finder its_own{options, data, keep};
      return its_own.enter(new T(key, its_own), hash, heap_bytes_of(key));
    }

    // Makes an entry of the table that this has found the inputs of.
    [[gnu::noinline]] EntryPtr enter(Table* table, std::size_t hash, std::size_t key_bytes) {
      EntryPtr entry(new Entry{{hash}, Owned(std::unique_ptr<Table>(table)), table, key_bytes, std::move(found)});
      if (table_is_kept) data.kept.add(entry);
      return entry;
    }
  };

  const Options options_;
  Store<Profile, Sync>& store_;
  Mutex<Sync> mutex_;  // The cache's lock. It also guards each entry's readers and catching_up.
  typename Sync::template var<Data> data_ ECACHE_GUARDED_BY(mutex_);
};

}  // namespace ecache::core
