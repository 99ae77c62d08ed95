#include "kube/files/document.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <boost/container/small_vector.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <cstring>
#include <map>
#include <optional>
#include <system_error>
#include <utility>

#include "kube/field.hpp"
#include "kube/files/yaml.hpp"
#include "kube/text.hpp"

namespace ecache::kube {
namespace {

constexpr std::size_t kMaxBytes = std::size_t{2} << 30U;

[[noreturn]] void fail_with_errno() { throw InputError(std::generic_category().message(errno)); }

void check_depth(simdjson::error_code error) {
  if (error == simdjson::DEPTH_ERROR) throw InputError("nested more than the limit of 1024 levels");
}

// As Windows PowerShell saves a command's output. The byte order mark says which half of a unit comes first.
std::string from_utf16(const std::string& bytes) {
  std::u16string units(bytes.size() / 2, 0);
  std::memcpy(units.data(), bytes.data(), units.size() * 2);
  if (units[0] != u'\uFEFF') swab(bytes.data(), units.data(), std::ssize(units) * 2);
  try {
    return boost::locale::conv::utf_to_utf<char>(units, boost::locale::conv::stop);
  } catch (const boost::locale::conv::conversion_error&) {
    throw InputError("is not valid UTF-16; save it as UTF-8");
  }
}

// The array of a stream's values, if that is what the text is.
std::optional<std::string> json_stream_to_array(simdjson::dom::parser& parser, const std::string& text) {
  simdjson::dom::document_stream stream;
  if (parser.parse_many(text, text.size()).get(stream) != simdjson::SUCCESS) return std::nullopt;
  std::string array = "[";
  for (auto value : stream) {
    check_depth(value.error());
    if (!value.is_object() && !value.is_array()) return std::nullopt;
    array += simdjson::minify(value.value_unsafe()) + ',';
  }
  array.back() = ']';
  return stream.truncated_bytes() == 0 && array.size() > 1 ? std::optional(std::move(array)) : std::nullopt;
}

// Writes the value as JSON. Of two equal keys only the last counts, as for kubectl.
void append_without_repeats(std::string& out, simdjson::dom::element value) {
  if (value.is_object()) {
    std::map<std::string_view, std::size_t> copies;
    for (const auto [key, member] : simdjson::dom::object(value)) ++copies[key];
    out += '{';
    for (const auto [key, member] : simdjson::dom::object(value)) {
      if (--copies[key] > 0) continue;
      if (out.back() != '{') out += ',';
      append_json_string(out, key);
      append_without_repeats(out += ':', member);
    }
    out += '}';
  } else if (value.is_array()) {
    out += '[';
    for (const simdjson::dom::element item : simdjson::dom::array(value)) {
      if (out.back() != '[') out += ',';
      append_without_repeats(out, item);
    }
    out += ']';
  } else {
    out += simdjson::minify(value);
  }
}

bool has_equal_keys(simdjson::dom::object object) {
  boost::container::small_vector<std::string_view, 32> keys;
  for (const auto [key, member] : object) keys.push_back(key);
  std::ranges::sort(keys);
  return std::ranges::adjacent_find(keys) != keys.end();
}

std::unique_ptr<simdjson::dom::document> parse_as_written(std::string bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) bytes = from_utf16(bytes);
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  auto document = std::make_unique<simdjson::dom::document>();
  simdjson::dom::parser parser;
  std::optional<std::string> array;
  if (const std::size_t first = bytes.find_first_not_of(" \t\r\n");
      first != std::string::npos && (bytes[first] == '{' || bytes[first] == '[')) {
    bytes.reserve(bytes.size() + simdjson::SIMDJSON_PADDING);
    if (parser.parse_into_document(*document, bytes).error() == simdjson::SUCCESS) return document;
    array = json_stream_to_array(parser, bytes);
  }
  bytes = array ? *std::move(array) : yaml_to_json(bytes);
  const simdjson::error_code error = parser.parse_into_document(*document, bytes).error();
  check_depth(error);
  if (error != simdjson::SUCCESS) throw InputError(simdjson::error_message(error));
  return document;
}

}  // namespace

[[gnu::flatten]] bool repeats_a_key(simdjson::dom::element value) {
  const auto within = [](simdjson::dom::element inner) {
    return (inner.is_object() || inner.is_array()) && repeats_a_key(inner);
  };
  if (simdjson::dom::array items; value.get(items) == simdjson::SUCCESS) {
    for (const simdjson::dom::element item : items) {
      if (within(item)) return true;
    }
  }
  simdjson::dom::object object;
  if (value.get(object) != simdjson::SUCCESS) return false;
  std::uint64_t bits = 0;
  for (const auto [key, member] : object) {
    if (within(member)) return true;
    bits |= key_bit(key);
  }
  return std::cmp_less(std::popcount(bits), object.size()) && has_equal_keys(object);
}

void check_size(std::size_t bytes) {
  if (bytes > kMaxBytes) throw InputError("larger than the limit of 2 GiB; split it into several files");
}

File open_file(const std::string& path) {
  File file =
      path == "-" ? File(stdin, [](std::FILE*) { return 0; }) : File(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) fail_with_errno();
  return file;
}

std::string read_all(const std::string& path) {
  const File file = open_file(path);
  std::string bytes;
  if (struct stat status{}; fstat(fileno(file.get()), &status) == 0) {
    check_size(status.st_size);
    bytes.reserve(status.st_size + simdjson::SIMDJSON_PADDING);
  }
  std::array<char, 1U << 16U> buffer;
  while (std::feof(file.get()) == 0) {
    const std::size_t size = std::fread(buffer.data(), 1, buffer.size(), file.get());
    if (std::ferror(file.get()) != 0) fail_with_errno();
    check_size(bytes.size() + size);
    bytes.append(buffer.data(), size);
  }
  return bytes;
}

bool read_line(std::FILE* file, std::string& text) {
  const std::size_t before = text.size();
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has the file.
  for (int byte = 0; byte != '\n' && (byte = getc_unlocked(file)) != EOF;) {
    check_size(text.size() + 1);
    text += static_cast<char>(byte);
  }
  if (std::ferror(file) != 0) fail_with_errno();
  return text.size() > before;
}

std::unique_ptr<simdjson::dom::document> parse(std::string bytes) {
  auto document = parse_as_written(std::move(bytes));
  if (!repeats_a_key(document->root())) return document;
  std::string json;
  append_without_repeats(json, document->root());
  document.reset();
  return parse_as_written(std::move(json));
}

}  // namespace ecache::kube
