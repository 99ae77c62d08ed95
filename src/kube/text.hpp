// Users' text: read, refused, or made safe for where it is going.
#pragma once

#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace ecache::kube {

// Input that cannot be used. The message names the cause and as much of file, object and field as is known.
struct InputError : std::runtime_error {
  using runtime_error::runtime_error;
};

// Ends the program from any thread. An exception would itself need memory, and no caller could go on.
[[noreturn]] inline void out_of_memory() {
  std::fputs("ecache: out of memory\n", stderr);
  std::_Exit(2);
}

// The number that all of the text spells, if it is a finite one.
template <class Number>
std::optional<Number> parsed(std::string_view text, auto... base) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base...);
  return error == std::errc() && end == text.end() && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

void append_json_string(std::string& out, std::string_view text);
std::string json_string(std::string_view text);

// With control characters written out, so that a terminal shows them and does not obey them.
std::string printable(std::string_view text);

}  // namespace ecache::kube
