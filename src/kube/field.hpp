// A place in an object's tree, which may be absent. Reading it as the wrong type throws, and the fault can be located.
// No mapping in the tree repeats a key: `parse` sees to that, as does an API server.
#pragma once

#include <simdjson.h>

#include <boost/config.hpp>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "rules/objects/interned.hpp"

namespace ecache::kube {

using Milli = boost::uint128_type;  // Thousandths of a unit, as precise as the API server keeps a quantity.

constexpr std::size_t kMaxEntries = 1000;  // The usual limit for Field::at_most.

// Rounded up, and capped at the largest int64, as Kubernetes does.
std::int64_t in_units(Milli amount, int thousandths_a_unit = 1000);

// A hash of one bit, the same for keys that differ only in case. Keys with different bits need not be compared.
inline std::uint64_t key_bit(std::string_view key) {
  return key.empty() ? 1 : std::uint64_t{1} << (key.size() + (key[0] | ' ') * std::size_t{5}) % 64;
}

class Field {
 public:
  // In what a person has `typed`, as opposed to what an API server has stored, a key in the wrong case is a fault.
  explicit Field(simdjson::dom::element value, bool typed = false)
      : value_(value), present_(!value.is_null()), typed_(typed) {}
  Field typed(bool by_hand) const { return present_ ? Field(value_, by_hand) : *this; }
  bool is_typed() const { return typed_; }

  // Null counts as absent, as it does for the API server.
  explicit operator bool() const { return present_; }
  bool is_list() const { return present_ && value_.is_array(); }
  bool is_mapping() const { return present_ && value_.is_object(); }
  std::size_t size() const {
    return is_list() ? value_.get_array().value_unsafe().size() : is_mapping() ? members().size() : 0;
  }
  Field operator[](std::string_view key) const {
    if (!present_) return *this;
    return (keys_ & key_bit(key)) != 0 ? member(key) : Field(value_, key, typed_);
  }
  Field required() const {
    if (!present_) fail("is missing");
    return *this;
  }
  // For a list or a mapping whose cost grows faster than its size.
  Field at_most(std::size_t entries) const {
    if (size() > entries) fail_as_too_long(entries);
    return *this;
  }

  // An absent field reads as empty, or as the fallback.
  std::string_view view() const;
  std::string text() const;      // Also of a whole number or a flag, as people leave the quotes off.
  std::string spelling() const;  // Of any scalar.
  Symbol symbol() const;
  Symbol name() const;  // Text that must be there.
  std::string json() const { return present_ ? simdjson::minify(value_) : "null"; }
  bool flag() const;
  std::int64_t integer(std::int64_t fallback, std::int64_t least, std::int64_t most) const;
  int count(int fallback, int least = 0, int most = std::numeric_limits<int>::max()) const {
    return static_cast<int>(integer(fallback, least, most));
  }
  Milli quantity() const;
  std::int64_t seconds(std::int64_t fallback) const;  // Of a timestamp.
  // The index of the text among the choices. An absent field is "".
  int one_of(std::initializer_list<std::string_view> choices) const;

  void each(const auto& visit) const {
    if (!present_) return;
    if (!value_.is_array()) fail("must be a list");
    for (const simdjson::dom::element item : simdjson::dom::array(value_)) visit(Field(item, typed_));
  }

  void each_entry(const auto& visit) const {
    if (!present_) return;
    for (const auto [key, value] : members()) visit(key, Field(value, typed_));
  }

  auto list(const auto& read) const {
    std::vector<decltype(read(*this))> items;
    items.reserve(size());
    each([&](const Field& item) { items.push_back(read(item)); });
    return items;
  }
  std::vector<Symbol> symbols() const { return list(std::mem_fn(&Field::symbol)); }

  [[noreturn]] void fail(const std::string& why) const;

  // The way from `root` to here, as in "spec.containers[0].image".
  std::string path_from(const Field& root) const;

 private:
  Field(simdjson::dom::element parent, std::string_view missing, bool typed)
      : value_(parent), missing_(missing), present_(false), typed_(typed) {}

  Field member(std::string_view key) const;
  [[noreturn]] void fail_as_too_long(std::size_t most) const;
  void check_case(std::string_view key) const;
  simdjson::dom::object members() const {
    if (!value_.is_object()) fail("must be a mapping of keys to values");
    return value_.get_object().value_unsafe();
  }

  simdjson::dom::element value_;  // Or the nearest ancestor that is there,
  std::string_view missing_;      // and the key that it lacks.
  bool present_, typed_;
  // Most look-ups are for a key that is absent. The first of them notes the bits of the keys that are there, so that
  // the others need not search. For that reason two threads may not share one Field, although each may have a copy.
  mutable std::uint64_t keys_ = UINT64_MAX;
};

struct BadField : std::runtime_error {
  BadField(const Field& where, const std::string& why) : runtime_error(why), field(where) {}
  Field field;
};

}  // namespace ecache::kube
