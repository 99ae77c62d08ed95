// Finds who read what a change touched, at a cost that does not depend on how many others are watching.
#pragma once

#include <algorithm>
#include <bit>
#include <unordered_map>
#include <vector>

#include "core/facet.hpp"

namespace ecache {

// A Watcher has a member `Watchers<Watcher>::Links links`, and stays where it is while it watches.
template <class Watcher>
class Watchers {
  struct Seat {
    Watcher* watcher;
    std::size_t link;
  };
  using Index = std::unordered_map<std::uint64_t, std::vector<Seat>>;  // A row for each facet, direction and topic.

  struct Link {
    typename Index::value_type* row;
    std::size_t seat;
  };

 public:
  using Links = std::vector<Link>;

  void watch(Watcher& watcher, const Reads& reads) {
    watcher.links.reserve(reads.size());
    for (auto read = reads.begin(); read != reads.end(); ++read) {
      if (std::find(reads.begin(), read, *read) != read) continue;
      watched_ |= read->facets;
      each_facet(read->facets, [&](unsigned facet, unsigned direction) {
        auto& row = *index_.try_emplace(row_of(facet, direction, read->topic)).first;
        watcher.links.push_back({&row, row.second.size()});
        row.second.push_back({&watcher, watcher.links.size() - 1});
      });
    }
  }

  void unwatch(Watcher& watcher) {
    for (const Link& link : watcher.links) {
      std::vector<Seat>& seats = link.row->second;
      const Seat moved = seats[link.seat] = seats.back();
      moved.watcher->links[moved.link].seat = link.seat;
      seats.pop_back();
      if (seats.empty()) index_.erase(std::uint64_t{link.row->first});
    }
    watcher.links.clear();
    if (index_.empty()) watched_ = 0;
  }

  // Adds to `hit` everyone whom the change concerns, and ends their watch.
  void take(const Change& change, std::vector<Watcher*>& hit) {
    each_facet(change.facets & watched_, [&](unsigned facet, unsigned direction) {
      for (const unsigned watched : {kGrew, kShrank, kChanged}) {
        if ((watched & direction) == 0) continue;
        take_row(row_of(facet, watched, kAnyTopic), hit);
        if (change.topic != kAnyTopic) take_row(row_of(facet, watched, change.topic), hit);
      }
    });
  }

 private:
  static std::uint64_t row_of(std::uint64_t facet, unsigned direction, Topic topic) {
    return ((facet << 2U | direction) << 32U) | topic;
  }

  static void each_facet(Mask facets, const auto& visit) {
    while (facets != 0) {
      const unsigned facet = std::countr_zero(facets) / 2;
      visit(facet, (facets >> (2 * facet)) & kChanged);
      facets &= ~(Mask{kChanged} << (2 * facet));
    }
  }

  void take_row(std::uint64_t key, std::vector<Watcher*>& hit) {
    for (auto row = index_.find(key); row != index_.end(); row = index_.find(key)) {
      hit.push_back(row->second.back().watcher);
      unwatch(*hit.back());
    }
  }

  Index index_;
  Mask watched_ = 0;  // Every facet that has a row, and perhaps more.
};

}  // namespace ecache
