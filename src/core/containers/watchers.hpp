// Finds who is watching for a change, at a cost that does not depend on how many others are watching.
// It gives the same answers as a loop over everyone's reads.
#pragma once

#include <list>
#include <unordered_map>
#include <vector>

#include "core/facet.hpp"

namespace ecache::core {

// `Who` is a pointer or a number.
template <class Who>
class Watchers {
 public:
  // In place of whatever it watched before.
  void watch(Who who, const Reads& reads) {
    unwatch(who);
    if (reads.empty()) return;
    std::vector<Link>& links = links_[who];
    links.reserve(reads.size());
    for (const Read& read : reads) {
      auto& row = *rows_.try_emplace(row_of(read.facet, read.direction, read.topic)).first;
      const bool read_twice = !row.second.empty() && row.second.back() == who;
      if (!read_twice) links.emplace_back(&row, row.second.insert(row.second.end(), who));
    }
  }

  void unwatch(Who who) {
    const auto links = links_.extract(who);
    if (!links) return;
    for (const auto& [row, place] : links.mapped()) {
      row->second.erase(place);
      if (row->second.empty()) rows_.erase(std::uint64_t{row->first});
    }
  }

  // Adds to `hit` everyone whom the change concerns, and ends their watch.
  void take(const Read& change, std::vector<Who>& hit) {
    for (const Direction direction : {kGrew, kShrank, kChanged}) {
      if (rows_.empty() || (direction & change.direction) == 0) continue;
      for (const Topic topic : {kAnyTopic, change.topic}) take_row(row_of(change.facet, direction, topic), hit);
    }
  }
  void take_all(std::vector<Who>& hit) {
    while (!rows_.empty()) take_row(rows_.begin()->first, hit);
  }

  std::size_t bytes() const { return 200 * links_.size(); }  // An estimate, for a watcher with a row or two.

 private:
  using Rows = std::unordered_map<std::uint64_t, std::list<Who>>;  // One for each facet, direction and topic.
  using Link = std::pair<typename Rows::value_type*, typename std::list<Who>::iterator>;

  static std::uint64_t row_of(std::uint64_t facet, std::uint64_t way, Topic topic) {
    return facet << 34U | way << 32U | topic;
  }

  void take_row(std::uint64_t key, std::vector<Who>& hit) {
    for (auto row = rows_.find(key); row != rows_.end(); row = rows_.find(key)) {
      hit.push_back(row->second.front());
      unwatch(hit.back());
    }
  }

  Rows rows_;
  std::unordered_map<Who, std::vector<Link>> links_;
};

}  // namespace ecache::core
