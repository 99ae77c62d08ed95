// From the bytes of a file to one tree, whichever way they were written.
#pragma once

#include <simdjson.h>

#include <cstdio>
#include <memory>
#include <string>

namespace ecache::kube {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

inline std::string shown(const std::string& path) { return path == "-" ? "standard input" : path; }

// "-" is standard input. These throw InputError, without the name of the file.
void check_size(std::size_t bytes);
File open_file(const std::string& path);
std::string read_all(const std::string& path);
bool read_line(std::FILE* file, std::string& text);  // Appends one, and returns whether there was one.

bool repeats_a_key(simdjson::dom::element value);  // At any depth.

// A JSON value as it is. A stream of JSON values, or of YAML documents, as an array of them. Of two equal keys in a
// mapping, only the last is kept.
std::unique_ptr<simdjson::dom::document> parse(std::string bytes);

}  // namespace ecache::kube
