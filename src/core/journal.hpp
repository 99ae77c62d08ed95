// The record of recent changes. Writers append to it, and everyone else learns from it what to redo.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

#include "core/block.hpp"
#include "core/hash.hpp"

namespace ecache {

using Revision = std::uint64_t;  // How many changes were ever recorded, so it never repeats.
using Mask = std::uint64_t;      // Two bits a facet: it grew, it shrank.

inline constexpr Revision kNever = std::numeric_limits<Revision>::max();
inline constexpr Slot kNoNode = std::numeric_limits<Slot>::max();

struct Change {
  Mask facets;
  Topic topic;
  Slot node;
};

// Something that a result was computed from.
struct Read {
  Mask facets;
  Topic topic = kAnyTopic;

  bool operator==(const Read&) const = default;
  bool hit_by(const Change& change) const {
    return (facets & change.facets) != 0 && (topic == kAnyTopic || topic == change.topic);
  }
};
using Reads = std::vector<Read>;

inline bool hit(const Reads& reads, const Change& change) {
  return std::ranges::any_of(reads, [&](const Read& read) { return read.hit_by(change); });
}

// Keeps at least the last `length` changes, in two segments. Copies share the segments: a copy reads only below its own
// revision and the writer appends only above, so the two never meet.
class Journal {
 public:
  explicit Journal(std::size_t length) : length_(length), newer_(std::make_shared_for_overwrite<Change[]>(length)) {}

  Revision revision() const { return start_ + used_; }
  bool remembers(Revision since) const { return since != kNever && since + length_ >= start_; }

  void append(const Change& change) {
    if (used_ == length_) {
      older_ = std::exchange(newer_, std::make_shared_for_overwrite<Change[]>(length_));
      start_ += std::exchange(used_, 0);
    }
    newer_.get()[used_++] = change;
  }

  Change& last() { return newer_.get()[used_ - 1]; }

  // Requires remembers(since).
  void each_since(Revision since, const auto& visit) const {
    for (; since < start_; ++since) visit(older_.get()[since + length_ - start_]);
    for (const Change *change = newer_.get() + (since - start_), *end = newer_.get() + used_; change != end; ++change) {
      visit(*change);
    }
  }

 private:
  std::size_t length_;
  std::shared_ptr<Change[]> newer_, older_;
  Revision start_ = 0;  // Of the newer segment.
  std::size_t used_ = 0;
};

}  // namespace ecache
