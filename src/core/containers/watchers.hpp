// Finds who is watching for a change, at a cost that does not depend on how many others are watching.
// It gives the same answers as a loop over everyone's reads. A port may use a map from a read to a set.
#pragma once

#include <bit>
#include <bitset>
#include <memory>
#include <vector>

#include "core/binding/hash.hpp"
#include "core/containers/block.hpp"
#include "core/facet.hpp"

namespace ecache::core {

template <class Who>
class Watchers {
 public:
  // A watch lasts for as long as its owner keeps this.
  using Watch = std::shared_ptr<const Who>;

  [[nodiscard]] Watch watch(Who who, const Reads& reads) {
    if (reads.empty()) return nullptr;
    if (entries_.size() > sweep_at_ || 2 * (rows_used_ + reads.size()) > rows_.size()) sweep(reads.size());
    Watch watch = std::make_shared<const Who>(std::move(who));
    for (const Read& read : reads) {
      entries_.push_back({watch, read});
      link(entries_.size() - 1);
    }
    return watch;
  }

  // Calls `visit` for each read that the change hits. It may end watches, which are then not visited, and must not
  // start any.
  void each_hit(const Read& change, const auto& visit) {
    if (!facets_[change.facet % facets_.size()]) return;
    for (const Direction direction : {kGrew, kShrank, kChanged}) {
      if ((direction & change.direction) == 0) continue;
      visit_row({change.facet, change.per_node, direction, kAnyTopic}, visit);
      if (change.topic != kAnyTopic) visit_row({change.facet, change.per_node, direction, change.topic}, visit);
    }
  }

  std::size_t bytes() const {
    return bytes_of(entries_, rows_) + 32 * entries_.size();
  }  // With a guess at the watches.

 private:
  static constexpr std::uint32_t kEnd = ~0U;

  // The entries of one read are a linked list. All lists share one vector, since most pods watch several objects of
  // their own, and to allocate a list for each would cost more than to make their keys.
  struct Entry {
    std::weak_ptr<const Who> watch;
    Read read;
    std::uint32_t next = kEnd;
  };

  struct Row {
    Read read{};  // With no direction, the row is free.
    std::uint32_t first = kEnd;
  };

  // The read's row, or a free one. This is a hash table with linear probing, which is never more than half full.
  Row& row_of(Read read) {
    for (std::size_t at = mix(0, std::bit_cast<std::uint64_t>(read)) >> 32U;; ++at) {
      Row& row = rows_[at & (rows_.size() - 1)];
      if (row.read == read || row.read.direction == kSame) return row;
    }
  }

  void link(std::uint32_t index) {
    Entry& entry = entries_[index];
    Row& row = row_of(entry.read);
    if (row.read.direction == kSame) ++rows_used_;
    facets_.set(entry.read.facet % facets_.size());
    entry.next = row.first;
    row = {entry.read, index};
  }

  void visit_row(Read read, const auto& visit) {
    for (std::uint32_t* link = &row_of(read).first; *link != kEnd;) {
      Entry& entry = entries_[*link];
      if (const Watch watch = entry.watch.lock()) visit(*watch);
      if (entry.watch.expired()) {
        *link = entry.next;
      } else {
        link = &entry.next;
      }
    }
  }

  // Drops the watches that have ended (PROMISE-BOUNDED), and makes room for `more` reads and as many again.
  void sweep(std::size_t more) {
    std::erase_if(entries_, [](const Entry& entry) { return entry.watch.expired(); });
    sweep_at_ = 4 * entries_.size();
    rows_.assign(std::bit_ceil(4 * (std::min(rows_used_, entries_.size()) + more)), Row());
    rows_used_ = 0;
    facets_.reset();
    for (std::uint32_t index = 0; index < entries_.size(); ++index) link(index);
  }

  std::vector<Entry> entries_;
  std::vector<Row> rows_;
  std::size_t rows_used_ = 0, sweep_at_ = 0;
  std::bitset<64> facets_;  // That may be watched. Most changes are to others.
};

}  // namespace ecache::core
