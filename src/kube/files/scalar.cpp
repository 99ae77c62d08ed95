#include "kube/files/scalar.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "kube/text.hpp"
#include "rules/objects/labels.hpp"

namespace ecache::kube {
namespace {

using Words = std::initializer_list<std::string_view>;

// The number that the text spells. Nothing for a plain whole number such as 12, which needs no rewriting.
std::optional<double> number_in(std::string_view text) {
  if (text.empty() || text[0] > '9' || (text[0] > '0' && whole_number(text))) return std::nullopt;
  const double sign = text[0] == '-' ? -1 : 1;
  std::string digits(text.substr(text[0] == '-' || text[0] == '+' ? 1 : 0));
  std::erase(digits, '_');
  std::optional<double> number;
  if (digits.size() > 1 && digits[0] == '0') {
    const int letter = std::tolower(static_cast<unsigned char>(digits[1]));
    const int base = letter == 'x' ? 16 : letter == 'b' ? 2 : 8;
    number = parsed<std::uint64_t>(digits.substr(base != 8 || letter == 'o' ? 2 : 1), base);
  }
  if (!number) number = parsed<double>(digits);  // Also 08, which is not octal.
  return number ? std::optional(sign * *number) : std::nullopt;
}

}  // namespace

std::optional<std::string> unquoted_value(std::string_view text) {
  if (contains(Words{"", "~", "null", "Null", "NULL"}, text)) return "null";
  const std::optional<double> number = number_in(text);
  if (!number) return std::nullopt;
  // kubectl rounds it to a double.
  const bool rounded = text.size() > std::numeric_limits<double>::digits10;
  if (!rounded && number == parsed<double>(text.substr(text[0] == '+' ? 1 : 0))) return std::nullopt;
  return fmt::format("{:.17e}", *number);
}

std::optional<std::string> unquoted_key(std::string_view text) {
  if (contains(Words{"y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "True", "TRUE"}, text)) return R"("true")";
  if (contains(Words{"n", "N", "no", "No", "NO", "off", "Off", "OFF", "False", "FALSE"}, text)) return R"("false")";
  const std::optional<double> number = number_in(text);
  if (!number) return std::nullopt;
  return *number == std::trunc(*number) ? fmt::format(R"("{}")", *number)
                                        : fmt::format(R"("{}")", static_cast<float>(*number));
}

}  // namespace ecache::kube
