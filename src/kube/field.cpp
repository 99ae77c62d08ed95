#include "kube/field.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstring>
#include <ctime>

#include "kube/text.hpp"
#include "rules/objects/labels.hpp"

namespace ecache::kube {
namespace {

using simdjson::dom::element;

bool same_but_for_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

// Appends the way from `at` to `target`, if there is one. Only a fault pays for knowing where it is.
bool find_path(element at, element target, std::string& path) {
  using Identity = std::array<std::byte, sizeof(element)>;
  if (std::bit_cast<Identity>(at) == std::bit_cast<Identity>(target)) return true;
  const std::size_t length = path.size();
  const auto leads = [&](element child, const std::string& step) {
    return find_path(child, target, path.erase(length) += step);
  };
  if (at.is_object()) {
    for (const auto [key, child] : simdjson::dom::object(at)) {
      if (leads(child, fmt::format(".{}", key))) return true;
    }
  } else if (at.is_array()) {
    for (std::size_t index = 0; const element child : simdjson::dom::array(at)) {
      if (leads(child, fmt::format("[{}]", index++))) return true;
    }
  }
  return false;
}

}  // namespace

void Field::fail(const std::string& why) const { throw BadField(*this, why); }

std::string Field::path_from(const Field& root) const {
  std::string path;
  if (!find_path(root.value_, value_, path)) path.clear();
  if (!missing_.empty()) path += fmt::format(".{}", missing_);
  return path.erase(0, path.starts_with('.') ? 1 : 0);
}

// The hottest function of reading, with all of simdjson's steps inlined.
[[gnu::flatten]] Field Field::member(std::string_view key) const {
  const simdjson::dom::object all = members();
  std::uint64_t keys = 0;
  for (auto at = all.begin(), end = all.end(); at != end; ++at) {
    const std::string_view name = at.key();
    if (name == key) return Field(at.value(), typed_);
    keys |= key_bit(name);
  }
  if (typed_ && (keys & key_bit(key)) != 0) check_case(key);
  keys_ = keys;
  return {value_, key, typed_};
}

[[gnu::noinline]] void Field::check_case(std::string_view key) const {
  each_entry([&](std::string_view name, const Field& value) {
    if (same_but_for_case(key, name)) value.fail(fmt::format("must be spelled {}", key));
  });
}

void Field::fail_as_too_long(std::size_t most) const {
  fail(fmt::format("has more than the limit of {} entries", most));
}

std::string_view Field::view() const {
  if (!present_) return "";
  if (!value_.is_string()) fail("must be text");
  return value_.get_string().value_unsafe();
}

std::string Field::spelling() const {
  if (!present_ || value_.is_string()) return std::string(view());
  if (value_.type() == simdjson::dom::element_type::DOUBLE) return fmt::to_string(double(value_));
  return value_.is_number() || value_.is_bool() ? simdjson::minify(value_) : std::string(view());
}

std::string Field::text() const {
  if (!present_ || value_.is_string()) return std::string(view());
  // What was written is lost: 1.10 is now 1.1, and YAML's 010 is 8.
  if (value_.type() == simdjson::dom::element_type::DOUBLE) fail("must be text; put the number in quotes");
  return spelling();
}

Symbol Field::symbol() const { return value_.is_string() ? Symbol(view()) : Symbol(text()); }

Symbol Field::name() const {
  Symbol name = symbol();
  if (!name) fail("is missing");
  return name;
}

bool Field::flag() const {
  if (!present_ || value_.is_bool()) return present_ && bool(value_);
  const std::string word = spelling();
  const auto is = [&](std::string_view spelling) { return same_but_for_case(spelling, word); };
  if (std::ranges::any_of(std::array{"true", "yes", "on", "y"}, is)) return true;
  if (std::ranges::any_of(std::array{"false", "no", "off", "n"}, is)) return false;
  fail(fmt::format("{} is neither true nor false", json_string(word)));
}

std::int64_t Field::integer(std::int64_t fallback, std::int64_t least, std::int64_t most) const {
  if (!present_) return fallback;
  const std::string word = value_.is_int64() ? "" : spelling();
  std::optional<std::int64_t> number = value_.is_int64() ? std::int64_t(value_) : whole_number(word);
  // Quotes kept this from being octal, and an API server takes no number in quotes.
  if (word.starts_with('0') && number > 9) fail(fmt::format("{} could be decimal or octal; leave out the zero", word));
  const std::optional<double> real = number ? std::nullopt : parsed<double>(word);
  // kubectl sends 2.0 and 1e3 as whole numbers.
  if (real && std::abs(*real) < 1e18 && *real == std::trunc(*real)) number = static_cast<std::int64_t>(*real);
  if (!number || *number < least || *number > most) {
    fail(fmt::format("{} is not a whole number from {} to {}", json_string(spelling()), least, most));
  }
  return *number;
}

std::int64_t Field::seconds(std::int64_t fallback) const {
  if (!present_) return fallback;
  const std::string word(view());
  std::tm time{};
  const char* rest = strptime(word.c_str(), "%Y-%m-%dT%T", &time);
  if (rest == nullptr) rest = strptime(word.c_str(), "%Y-%m-%d %T", &time);
  if (rest != nullptr) rest = strptime(rest + std::strspn(rest, ".0123456789"), "%z", &time);
  if (rest == nullptr || *rest != '\0')
    fail(fmt::format("{} is not a time like 2025-01-31T12:00:00Z", json_string(word)));
  using namespace std::chrono;
  const sys_days date = year(time.tm_year + 1900) / (time.tm_mon + 1) / time.tm_mday;
  return ((date.time_since_epoch().count() * 24 + time.tm_hour) * 60 + time.tm_min) * 60 + time.tm_sec - time.tm_gmtoff;
}

int Field::one_of(std::initializer_list<std::string_view> choices) const {
  const auto* found = std::ranges::find(choices, view());
  if (found != choices.end()) return static_cast<int>(found - choices.begin());
  std::vector<std::string_view> named(choices);
  std::erase(named, "");
  fail(fmt::format("{} one of {}", present_ ? json_string(view()) + " is not" : "is missing; it must be",
                   fmt::join(named, ", ")));
}

}  // namespace ecache::kube
