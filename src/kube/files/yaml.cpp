#include "kube/files/yaml.hpp"

#include <fmt/core.h>
#include <simdjson.h>
#include <yaml.h>

#include <set>
#include <unordered_map>

#include "kube/text.hpp"

namespace ecache::kube {
namespace {

constexpr int kMaxDepth = 200;
constexpr std::size_t kMaxAliasBytes = std::size_t{256} << 20U;

std::string_view view(const yaml_char_t* text, std::size_t size) { return {reinterpret_cast<const char*>(text), size}; }
std::string name_of(const yaml_char_t* anchor) {
  return anchor == nullptr ? "" : reinterpret_cast<const char*>(anchor);
}

class Converter {
 public:
  explicit Converter(std::string_view yaml) {
    out_.reserve(yaml.size() + yaml.size() / 4);
    yaml_parser_initialize(&parser_);
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(yaml.data()), yaml.size());
  }
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;
  ~Converter() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  std::string stream() && {
    next();
    out_ = '[';
    while (next() != YAML_STREAM_END_EVENT) {
      const bool braces =
          next() == YAML_MAPPING_START_EVENT && event_.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
      node(0);
      out_ += ',';
      next();
      if (braces) parser_.state = YAML_PARSE_IMPLICIT_DOCUMENT_START_STATE;  // JSON has no --- between its values.
    }
    close(']');
    return std::move(out_);
  }

 private:
  yaml_event_type_t next() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) != 0) return event_.type;
    if (parser_.error == YAML_READER_ERROR) {
      throw InputError(fmt::format("byte {}: {}; save it as UTF-8", parser_.problem_offset, parser_.problem));
    }
    if (std::string_view(parser_.problem).ends_with("cannot start any token")) {
      const std::string_view found = view(parser_.buffer.pointer, 1);
      fail(parser_.problem_mark, found == "\t" ? "a tab; YAML is indented with spaces"
                                               : fmt::format("neither JSON nor YAML allows {} here", found));
    }
    fail(parser_.problem_mark,
         parser_.context == nullptr ? parser_.problem : fmt::format("{} {}", parser_.problem, parser_.context));
  }

  [[noreturn]] static void fail(const yaml_mark_t& at, std::string_view why) {
    throw InputError(fmt::format("line {}, column {}: {}", at.line + 1, at.column + 1, why));
  }

  void close(char bracket) {
    if (out_.back() == ',') out_.pop_back();
    out_ += bracket;
  }

  bool plain(std::string_view text) const {
    return event_.type == YAML_SCALAR_EVENT && event_.data.scalar.plain_implicit != 0 &&
           view(event_.data.scalar.value, event_.data.scalar.length) == text;
  }

  // Writes the node that begins with the present event.
  void node(int depth, bool is_key = false) {
    if (depth > kMaxDepth) fail(event_.start_mark, fmt::format("nested more than {} deep", kMaxDepth));
    if (event_.type == YAML_ALIAS_EVENT) {
      alias();
      return;
    }
    const std::size_t start = out_.size();
    std::string anchor;
    if (event_.type == YAML_SCALAR_EVENT) {
      anchor = name_of(event_.data.scalar.anchor);
      if (!is_key && (plain("") || plain("~") || plain("null") || plain("Null") || plain("NULL"))) {
        out_ += "null";
      } else {
        append_json_string(out_, view(event_.data.scalar.value, event_.data.scalar.length));
      }
    } else if (event_.type == YAML_SEQUENCE_START_EVENT) {
      anchor = name_of(event_.data.sequence_start.anchor);
      for (out_ += '['; next() != YAML_SEQUENCE_END_EVENT; out_ += ',') node(depth + 1);
      close(']');
    } else {
      anchor = name_of(event_.data.mapping_start.anchor);
      mapping(depth);
    }
    if (!anchor.empty()) anchors_[anchor] = copied(out_.substr(start));
  }

  void alias() {
    const std::string name = name_of(event_.data.alias.anchor);
    const auto anchor = anchors_.find(name);
    if (anchor == anchors_.end()) fail(event_.start_mark, fmt::format("the alias *{} has no anchor before it", name));
    out_ += copied(anchor->second);
  }

  std::string copied(std::string text) {
    copied_ += text.size();
    if (copied_ > kMaxAliasBytes) fail(event_.start_mark, "anchors and aliases expand to over 256 MiB");
    return text;
  }

  void mapping(int depth) {
    const std::size_t start = out_.size();
    const yaml_mark_t mark = event_.start_mark;
    bool merges = false;
    for (out_ += '{'; next() != YAML_MAPPING_END_EVENT; out_ += ',') {
      merges |= plain("<<");
      const std::size_t key = out_.size();
      node(depth + 1, true);
      if (out_[key] != '"') fail(mark, "a key is not text; is this a template that was not rendered?");
      out_ += ':';
      next();
      node(depth + 1);
    }
    close('}');
    if (merges) merge(start, mark);
  }

  // Rewrites the mapping that begins at `start`. Its own keys win, then those of the earlier merged mappings.
  void merge(std::size_t start, const yaml_mark_t& mark) {
    const simdjson::dom::object own = json_.parse(copied(out_.substr(start)));
    out_.resize(start + 1);
    std::set<std::string_view> seen;
    const auto take = [&](simdjson::dom::element from, bool always) {
      if (!from.is_object()) fail(mark, "<< must be given a mapping, or a list of them");
      for (const auto [key, value] : simdjson::dom::object(from)) {
        if (key != "<<" && (seen.insert(key).second || always))
          out_ += json_string(key) + ':' + simdjson::minify(value) + ',';
      }
    };
    take(json_.doc.root(), true);
    for (const auto [key, value] : own) {
      if (key == "<<" && !value.is_array()) take(value, false);
      if (key != "<<" || !value.is_array()) continue;
      for (const simdjson::dom::element item : simdjson::dom::array(value)) take(item, false);
    }
    close('}');
  }

  yaml_parser_t parser_{};
  yaml_event_t event_{};
  simdjson::dom::parser json_;
  std::string out_;
  std::unordered_map<std::string, std::string> anchors_;
  std::size_t copied_ = 0;
};

}  // namespace

std::string yaml_to_json(std::string_view yaml) { return Converter(yaml).stream(); }

}  // namespace ecache::kube
