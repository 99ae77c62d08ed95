#include "kube/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/json/serializer.hpp>

namespace ecache::kube {

void append_json_string(std::string& out, std::string_view text) {
  if (std::ranges::none_of(text, [](unsigned char byte) { return byte < ' ' || byte == '"' || byte == '\\'; })) {
    ((out += '"') += text) += '"';
    return;
  }
  boost::json::serializer serializer;
  serializer.reset(text);
  for (std::array<char, 256> buffer; !serializer.done();) out += serializer.read(buffer.data(), buffer.size());
}

std::string json_string(std::string_view text) {
  std::string out;
  append_json_string(out, text);
  return out;
}

std::string printable(std::string_view text) {
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(text[at]); };
    const bool c1 = byte(i) == 0xc2 && i + 1 < text.size() && byte(i + 1) < 0xa0;  // U+0080 to U+009F.
    if (c1) ++i;
    if (c1 || byte(i) < 0x20 || byte(i) == 0x7f) {
      out += fmt::format("\\x{:02x}", byte(i));
    } else {
      out += text[i];
    }
  }
  return out;
}

}  // namespace ecache::kube
