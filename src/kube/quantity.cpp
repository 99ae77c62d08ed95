// Kubernetes quantities: 100m, 1.5Gi, 12e6 and so on, read exactly.
#include <fmt/core.h>

#include <optional>

#include "kube/field.hpp"
#include "kube/text.hpp"
#include "rules/objects/labels.hpp"

namespace ecache::kube {
namespace {

constexpr Milli kMost = Milli{std::numeric_limits<std::int64_t>::max()} * 1000;

struct Scale {
  std::int64_t tens = 0;
  std::size_t twos = 0;
};

std::optional<Scale> scale_of(std::string_view suffix) {
  if (suffix.empty()) return Scale{};
  const std::size_t decimal = std::string_view("num\0kMGTPE", 10).find(suffix[0]);
  const std::size_t binary = std::string_view("KMGTPE").find(suffix[0]);
  if (suffix.size() == 1 && decimal < 10 && decimal != 3) return Scale{.tens = 3 * static_cast<int>(decimal) - 9};
  if (suffix.substr(1) == "i" && binary < 6) return Scale{.twos = 10 * (binary + 1)};
  const auto exponent = whole_number(suffix.substr(1));
  if ((suffix[0] != 'e' && suffix[0] != 'E') || !exponent) return std::nullopt;
  return Scale{.tens = std::clamp<std::int64_t>(*exponent, -1'000'000, 1'000'000)};
}

}  // namespace

std::int64_t in_units(Milli amount, int thousandths_a_unit) {
  const Milli units = (amount + thousandths_a_unit - 1) / thousandths_a_unit;
  return static_cast<std::int64_t>(std::min(units, kMost / 1000));
}

Milli Field::quantity() const {
  if (!present_) return 0;
  const std::string written = spelling();
  std::string_view rest = written;
  while (rest.starts_with(' ')) rest.remove_prefix(1);
  while (rest.ends_with(' ')) rest.remove_suffix(1);
  const bool negative = rest.starts_with('-');
  if (negative || rest.starts_with('+')) rest.remove_prefix(1);
  const std::string_view number(rest.begin(),
                                std::ranges::find_if(rest, [](char c) { return c != '.' && (c < '0' || c > '9'); }));
  const auto points = std::ranges::count(number, '.');
  std::optional<Scale> scale = scale_of(rest.substr(number.size()));
  if (!scale || points > 1 || points == std::ssize(number)) {
    fail(fmt::format("{} is not a quantity like 2, 0.5, 250m, 64Mi or 1G", json_string(written)));
  }

  Milli amount = 0;
  std::int64_t tens = scale->tens + 3;
  for (bool fraction = false; const char digit : number) {
    if (digit == '.') {
      fraction = true;
    } else if (amount < 10'000'000'000'000'000'000U) {
      amount = amount * 10 + (digit - '0');
      tens -= fraction ? 1 : 0;
    } else if (!fraction) {
      ++tens;
    } else if (digit != '0') {
      fail(fmt::format("{} has more than the limit of 20 significant digits", written));
    }
  }
  if (negative && amount > 0) fail(fmt::format("{} is negative", written));
  amount <<= scale->twos;
  for (; tens > 0 && amount > 0 && amount < kMost; --tens) amount *= 10;
  for (; tens < 0 && amount > 1; ++tens) amount = (amount + 9) / 10;
  return std::min(amount, kMost);
}

}  // namespace ecache::kube
