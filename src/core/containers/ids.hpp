// Small numbers for names, reused once released.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/containers/block.hpp"

namespace ecache::core {

class Ids {
 public:
  std::optional<std::uint32_t> find(const std::string& name) const {
    const auto found = ids_.find(name);
    return found == ids_.end() ? std::nullopt : std::optional(found->second);
  }

  std::uint32_t acquire(const std::string& name) {
    const auto [entry, added] = ids_.try_emplace(name);
    if (!added) return entry->second;
    if (free_.empty()) free_.push_back(names_.size());
    entry->second = free_.back();
    free_.pop_back();
    at_growing(names_, entry->second) = &entry->first;
    return entry->second;
  }

  void release(std::uint32_t id) {
    ids_.erase(ids_.find(*names_[id]));
    free_.push_back(id);
  }

  std::size_t size() const { return ids_.size(); }
  std::size_t limit() const { return names_.size(); }  // Every id is below this.

 private:
  std::unordered_map<std::string, std::uint32_t> ids_;
  std::vector<const std::string*> names_;
  std::vector<std::uint32_t> free_;
};

}  // namespace ecache::core
