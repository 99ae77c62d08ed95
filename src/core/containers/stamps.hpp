// For each of some places, such as blocks, the revision at which it last changed. Cheap to copy.
#pragma once

#include <algorithm>
#include <vector>

#include "core/containers/cow.hpp"
#include "core/kernels/kernels.hpp"

namespace ecache::core {

class Stamps {
 public:
  Revision latest() const { return latest_; }
  Revision of(std::size_t place) const { return place < places_->size() ? (*places_)[place] : 0; }
  bool operator==(const Stamps& other) const { return latest_ == other.latest_; }  // Enough for a Map to see none.

  void stamp(std::size_t place, Revision now) {
    if (place != last_place_) latest_elsewhere_ = latest_;
    last_place_ = place;
    at_growing(places_.edit(), place) = latest_ = now;
  }
  void stamp_all(std::size_t places, Revision now) { places_.edit().assign(places, latest_elsewhere_ = latest_ = now); }

  // Calls `visit` with each place whose stamp is later than `since`.
  void each_newer(Revision since, const auto& visit) const {
    each_word(since, [&](std::size_t word, std::uint64_t bits) { each_bit(bits, 64 * word, visit); });
  }

  // The same, with a bit for each of 64 places. Most often only the last place is newer.
  void each_word(Revision since, const auto& visit) const {
    if (latest_ <= since) return;
    if (latest_elsewhere_ <= since) return visit(last_place_ / 64, std::uint64_t{1} << last_place_ % 64);
    for (std::size_t word = 0; 64 * word < places_->size(); ++word)
      visit(word, newer_bits(std::span(*places_).subspan(64 * word), since));
  }

 private:
  Revision latest_ = 0;
  Revision latest_elsewhere_ = 0;  // No place but the last to be stamped has a later stamp than this.
  std::size_t last_place_ = 0;
  Cow<std::vector<Revision>> places_;
};

// Gathers the blocks that any of several Stamps has stamped since a revision.
class NewerBlocks {
 public:
  NewerBlocks(Revision since, std::size_t blocks) : since_(since), words_((blocks + 63) / 64) {}

  void add(const Stamps& stamps) {
    stamps.each_word(since_, [&](std::size_t word, std::uint64_t bits) { words_[word] |= bits; });
  }

  Blocks list() const {
    Blocks blocks;
    blocks.reserve(64 * words_.size());
    for (std::size_t word = 0; word < words_.size(); ++word)
      each_bit(words_[word], 64 * word, [&](std::uint32_t b) { blocks.push_back(b); });
    return blocks;
  }

 private:
  Revision since_;
  std::vector<std::uint64_t> words_;
};

}  // namespace ecache::core
