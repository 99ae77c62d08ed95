#include "kube/field.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <array>
#include <bit>
#include <cmath>
#include <ctime>

#include "kube/text.hpp"
#include "rules/objects/labels.hpp"

namespace ecache::kube {
namespace {

using simdjson::dom::element;

bool same_but_for_case(std::string_view a, std::string_view b) {
  return a.size() == b.size() && (a[0] | ' ') == (b[0] | ' ') && strncasecmp(a.data(), b.data(), a.size()) == 0;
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

void Field::fail(std::string why) const { throw BadField(*this, why); }

std::string Field::path_from(const Field& root) const {
  std::string path;
  if (!find_path(root.value_, value_, path)) path.clear();
  if (!missing_.empty()) path += fmt::format(".{}", missing_);
  return path.erase(0, path.starts_with('.') ? 1 : 0);
}

simdjson::dom::object Field::members() const {
  if (!value_.is_object()) fail("must be a mapping of keys to values");
  return value_.get_object().value_unsafe();
}

Field Field::operator[](std::string_view key) const {
  Field found = *this;
  if (!present_) return found;
  found.present_ = false;
  found.missing_ = key;
  for (const auto [name, value] : members()) {
    if (!same_but_for_case(key, name)) continue;
    if (name != key) Field(value).fail(fmt::format("must be spelled {}", key));
    if (found.missing_.empty()) Field(value).fail("is given twice; is a --- or a - missing before it?");
    found = Field(value);
  }
  return found;
}

std::string_view Field::view() const {
  if (!present_) return "";
  if (!value_.is_string()) fail("must be text");
  return value_.get_string().value_unsafe();
}

std::string Field::text() const {
  if (present_ && value_.is_double() && !value_.is_int64() && !value_.is_uint64())
    return fmt::to_string(double(value_));
  return present_ && (value_.is_number() || value_.is_bool()) ? simdjson::minify(value_) : std::string(view());
}

Symbol Field::name() const {
  Symbol name = symbol();
  if (!name) fail("is missing");
  return name;
}

bool Field::flag() const {
  if (!present_) return false;
  const std::string word = text();
  const auto is = [&](std::string_view spelling) { return same_but_for_case(spelling, word); };
  if (std::ranges::any_of(std::array{"true", "yes", "on", "y"}, is)) return true;
  if (std::ranges::any_of(std::array{"false", "no", "off", "n"}, is)) return false;
  fail(fmt::format("{} is neither true nor false", json_string(word)));
}

std::int64_t Field::integer(std::int64_t fallback, std::int64_t least, std::int64_t most) const {
  if (!present_) return fallback;
  const std::string word = value_.is_int64() ? "" : text();
  if (word.size() > 1 && word[0] == '0' && std::isdigit(word[1]) != 0) {
    fail(fmt::format("{} could be decimal or octal; leave out the leading zero", word));
  }
  const auto number = value_.is_int64() ? std::int64_t(value_)
                                        : whole_number(word.substr(0, word.size() - (word.ends_with(".0") ? 2 : 0)));
  if (!number || *number < least || *number > most) {
    fail(fmt::format("{} is not a whole number from {} to {}", json_string(text()), least, most));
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
  const std::int64_t offset = time.tm_gmtoff;
  return timegm(&time) - offset;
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
