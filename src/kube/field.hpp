// A place in an object's tree, which may be absent. Reading it as the wrong type throws, and the fault can be located.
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

// Rounded up, and capped at the largest int64, as Kubernetes does.
std::int64_t in_units(Milli amount, int thousandths_a_unit = 1000);

class Field {
 public:
  explicit Field(simdjson::dom::element value) : value_(value), present_(!value.is_null()) {}

  // Null counts as absent, as it does for the API server.
  explicit operator bool() const { return present_; }
  bool is_list() const { return present_ && value_.is_array(); }
  Field operator[](std::string_view key) const;
  const Field& required() const { return present_ ? *this : (fail("is missing"), *this); }

  // An absent field reads as empty, or as the fallback.
  std::string_view view() const;
  std::string text() const;  // Also of a number or a flag, as people leave the quotes off.
  Symbol symbol() const { return present_ ? Symbol(text()) : Symbol(); }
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
    for (const simdjson::dom::element item : simdjson::dom::array(value_)) visit(Field(item));
  }

  void each_entry(const auto& visit) const {
    if (!present_) return;
    for (const auto [key, value] : members()) visit(key, Field(value));
  }

  auto list(const auto& read) const {
    std::vector<decltype(read(*this))> items;
    each([&](const Field& item) { items.push_back(read(item)); });
    return items;
  }
  std::vector<Symbol> symbols() const { return list(std::mem_fn(&Field::symbol)); }

  [[noreturn]] void fail(std::string why) const;

  // The way from `root` to here, as in "spec.containers[0].image".
  std::string path_from(const Field& root) const;

 private:
  simdjson::dom::object members() const;

  simdjson::dom::element value_;  // Or the nearest ancestor that is there,
  std::string_view missing_;      // and the key that it lacks.
  bool present_;
};

struct BadField : std::runtime_error {
  BadField(const Field& where, const std::string& why) : runtime_error(why), field(where) {}
  Field field;
};

}  // namespace ecache::kube
