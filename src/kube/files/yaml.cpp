#include "kube/files/yaml.hpp"

#include <fmt/core.h>
#include <yaml.h>

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "kube/files/scalar.hpp"
#include "kube/text.hpp"

namespace ecache::kube {
namespace {

constexpr int kMaxDepth = 200;

// Aliases may make a file this many times longer, within these bounds.
constexpr std::size_t kAliasGrowth = 100, kLeastAliasMiB = 16, kMostAliasMiB = 256;

std::string_view name_of(const yaml_char_t* name) { return name == nullptr ? "" : reinterpret_cast<const char*>(name); }

class Converter {
 public:
  explicit Converter(std::string_view yaml)
      : yaml_(yaml), alias_mib_(std::clamp((yaml.size() * kAliasGrowth) >> 20U, kLeastAliasMiB, kMostAliasMiB)) {
    out_.reserve(yaml.size() + yaml.size() / 4);
  }
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;
  ~Converter() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  std::string stream() && {
    start();
    out_ = '[';
    while (event_.type != YAML_STREAM_END_EVENT) {
      const bool braces =
          next() == YAML_MAPPING_START_EVENT && event_.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
      node(0);
      out_ += ',';
      const yaml_mark_t end = event_.end_mark;
      next();
      if (!braces) {
        next();
      } else if (!try_next()) {
        // JSON has no --- between its values, so the rest is read as a stream of its own.
        yaml_ = from(end);
        origin_ = in_file(end);
        start();
      }
    }
    close(']');
    return std::move(out_);
  }

 private:
  // Goes to the first document of `yaml_`.
  void start() {
    yaml_parser_delete(&parser_);
    if (yaml_parser_initialize(&parser_) == 0) out_of_memory();
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(yaml_.data()), yaml_.size());
    next();
    next();
  }

  bool try_next() {
    yaml_event_delete(&event_);
    return yaml_parser_parse(&parser_, &event_) != 0;
  }

  yaml_event_type_t next() {
    if (try_next()) return event_.type;
    if (parser_.problem == nullptr) out_of_memory();
    if (parser_.error == YAML_READER_ERROR) {
      const auto line = origin_.line + std::ranges::count(yaml_.substr(0, parser_.problem_offset), '\n') + 1;
      throw InputError(fmt::format("line {}: {}; save it as UTF-8", line, parser_.problem));
    }
    fail(parser_.problem_mark, problem());
  }

  // libyaml's words, unless the cause is one that they hide.
  std::string problem() const {
    const std::string_view rest = from(parser_.problem_mark), before = yaml_.substr(0, yaml_.size() - rest.size());
    std::string words = parser_.problem;
    if (words.ends_with("cannot start any token")) {
      if (rest.starts_with('\t')) return "a tab; YAML is indented with spaces";
      return fmt::format("neither JSON nor YAML allows {} here", rest.substr(0, 1));
    }
    if (parser_.context != nullptr) words += fmt::format(" {}", parser_.context);
    if (before.find(":\u00A0") != std::string::npos) words += "; a colon is followed by a non-breaking space";
    if (before.find(" // ") != std::string::npos || before.starts_with("//")) words += "; // begins no comment";
    return words;
  }

  // The text from a mark on. A mark counts characters, and in UTF-8 a byte 10xxxxxx begins none.
  std::string_view from(const yaml_mark_t& mark) const {
    std::size_t characters = 0;
    const auto at_mark = [&](unsigned char byte) { return byte >> 6U != 2 && characters++ == mark.index; };
    return {std::ranges::find_if(yaml_, at_mark), yaml_.end()};
  }

  yaml_mark_t in_file(const yaml_mark_t& mark) const {
    return {0, origin_.line + mark.line, mark.column + (mark.line == 0 ? origin_.column : 0)};
  }

  [[noreturn]] void fail(const yaml_mark_t& at, std::string_view why) const {
    throw InputError(fmt::format("line {}, column {}: {}", in_file(at).line + 1, in_file(at).column + 1, why));
  }

  void close(char bracket) {
    if (out_.back() == ',') out_.pop_back();
    out_ += bracket;
  }

  std::string_view scalar_text() const {
    if (event_.type != YAML_SCALAR_EVENT) return "";
    return {reinterpret_cast<const char*>(event_.data.scalar.value), event_.data.scalar.length};
  }

  // Whether the scalar's spelling or its tag may make it something other than text.
  bool unquoted() const {
    const std::string_view tag = name_of(event_.data.scalar.tag);
    if (tag.empty()) return event_.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    return tag.starts_with("tag:yaml.org,2002:") && tag != YAML_STR_TAG;
  }

  void scalar(bool is_key) {
    std::optional<std::string> json;
    if (unquoted()) json = is_key ? unquoted_key(scalar_text()) : unquoted_value(scalar_text());
    // No field that scheduling reads is written in base 64. As a list, one that is will be refused.
    if (name_of(event_.data.scalar.tag) == "tag:yaml.org,2002:binary") json = "[]";
    if (json) out_ += *json;
    if (!json) append_json_string(out_, scalar_text());
  }

  // Writes the node that begins with the present event.
  void node(int depth, bool is_key = false) {
    if (depth > kMaxDepth) fail(event_.start_mark, fmt::format("nested more than {} deep", kMaxDepth));
    if (event_.type == YAML_ALIAS_EVENT) {
      alias();
      return;
    }
    const std::size_t begin = out_.size();
    std::string anchor;
    if (event_.type == YAML_SCALAR_EVENT) {
      anchor = name_of(event_.data.scalar.anchor);
      scalar(is_key);
    } else if (event_.type == YAML_SEQUENCE_START_EVENT) {
      anchor = name_of(event_.data.sequence_start.anchor);
      for (out_ += '['; next() != YAML_SEQUENCE_END_EVENT; out_ += ',') node(depth + 1);
      close(']');
    } else {
      anchor = name_of(event_.data.mapping_start.anchor);
      mapping(depth);
    }
    if (!anchor.empty()) anchors_[anchor] = copied(std::string_view(out_).substr(begin));
  }

  void alias() {
    const std::string name(name_of(event_.data.alias.anchor));
    const auto anchor = anchors_.find(name);
    if (anchor == anchors_.end()) fail(event_.start_mark, fmt::format("the alias *{} has no anchor before it", name));
    out_ += copied(anchor->second);
  }

  std::string_view copied(std::string_view text) {
    copied_ += text.size();
    if (copied_ <= alias_mib_ << 20U) return text;
    fail(event_.start_mark, fmt::format("anchors and aliases expand past this file's limit of {} MiB", alias_mib_));
  }

  void mapping(int depth) {
    const yaml_mark_t mark = event_.start_mark;
    int kinds = 0, objects = 0;
    bool whole_object = depth == 0;
    for (out_ += '{'; next() != YAML_MAPPING_END_EVENT;) {
      if (scalar_text() == "<<" && unquoted()) {
        merge(depth + 1);
        continue;
      }
      // The last of two equal keys counts, which would lose the first of two objects or events that ran together.
      kinds += scalar_text() == "kind" ? 1 : 0;
      objects += scalar_text() == "object" ? 1 : 0;
      whole_object |= scalar_text() == "metadata";
      if ((kinds > 1 && whole_object) || (objects > 1 && depth <= 1)) {
        fail(event_.start_mark,
             fmt::format("{} is given twice; is a --- or a - missing?", kinds > 1 ? "kind" : "object"));
      }
      const std::size_t key = out_.size();
      node(depth + 1, true);
      if (out_[key] != '"') fail(mark, "a key is not text; is this a template that was not rendered?");
      out_ += ':';
      next();
      node(depth + 1);
      out_ += ',';
    }
    close('}');
  }

  // Writes the entries of the value of `<<` in its place, so they replace the keys before it and yield to those after
  // it. Of a list of mappings the first wins, so it is written last.
  void merge(int depth) {
    std::vector<std::string> merged;
    const auto take = [&] {
      const std::size_t begin = out_.size();
      node(depth);
      if (out_[begin] != '{') fail(event_.start_mark, "<< must be given a mapping, or a list of them");
      if (out_[begin + 1] != '}') merged.push_back(out_.substr(begin + 1, out_.size() - begin - 2) + ',');
      out_.resize(begin);
    };
    if (next() == YAML_SEQUENCE_START_EVENT) {
      while (next() != YAML_SEQUENCE_END_EVENT) take();
    } else {
      take();
    }
    std::ranges::reverse(merged);
    for (const std::string& entries : merged) out_ += entries;
  }

  std::string_view yaml_;  // What the parser reads,
  yaml_mark_t origin_{};   // and where in the file that begins.
  std::size_t alias_mib_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  std::string out_;
  std::unordered_map<std::string, std::string> anchors_;
  std::size_t copied_ = 0;
};

}  // namespace

std::string yaml_to_json(std::string_view yaml) { return Converter(yaml).stream(); }

}  // namespace ecache::kube
