#include "kube/files/read.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <filesystem>
#include <set>

#include "kube/files/document.hpp"
#include "kube/shape.hpp"
#include "kube/text.hpp"

namespace ecache::kube {
namespace {

namespace fs = std::filesystem;

// A file in a folder is taken for Kubernetes objects if it has two of these keys. One is not enough: Chart.yaml has an
// apiVersion, and many a values.yaml has a kind.
constexpr std::array<std::string_view, 6> kObjectKeys{"apiVersion", "kind", "metadata", "spec", "status", "items"};

bool looks_like_objects(const Field& value) {
  bool any = false;
  if (value.is_list()) value.each([&](const Field& item) { any = any || looks_like_objects(item); });
  if (!value.is_mapping()) return any;
  const auto keys = std::ranges::count_if(kObjectKeys, [&](std::string_view key) { return bool(value[key]); });
  return keys >= 2 || value["kind"].json().ends_with("List\"") || looks_like_objects(value["items"]) ||
         looks_like_objects(value["object"]);
}

// The same for text that does not parse.
bool mentions_objects(std::string text) {
  std::erase(text, '\0');  // What is left of UTF-16 or UTF-32 has the keys in ASCII.
  const auto mentioned = [&](std::string_view key) {
    return text.find(std::string(key) + ':') != std::string::npos || text.find(json_string(key)) != std::string::npos;
  };
  return std::ranges::count_if(kObjectKeys, mentioned) >= 2;
}

// Adds a folder's JSON and YAML files at any depth, leaving out what is hidden. `seen` has the real paths so far, since
// links may lead to a place twice, or in a circle.
void find_files(const fs::path& folder, std::set<fs::path>& seen, std::vector<std::string>& found, Files& files) {
  for (const fs::path& path : std::set<fs::path>(fs::directory_iterator(folder), {})) {
    if (path.filename().string().starts_with('.')) continue;
    std::error_code broken;  // A broken link with the name of a manifest is reported when it is opened.
    const fs::file_status status = fs::status(path, broken);
    const std::string extension = boost::to_lower_copy(path.extension().string());
    const bool readable = contains(std::array{".json", ".jsonl", ".yaml", ".yml"}, extension) && !fs::is_other(status);
    if (!readable && !fs::is_directory(status)) {
      ++files.skipped;
    } else if (broken || seen.insert(fs::canonical(path)).second) {
      if (fs::is_directory(status)) find_files(path, seen, found, files);
      if (!fs::is_directory(status)) found.push_back(path);
    }
  }
}

// Finds the objects in a document, and returns whether it has an object or a list of them. `item.kind` is what a
// typed list implies for those that do not say.
bool collect(Item item, std::vector<Item>& items) {
  const Field& object = item.object;
  if (!object || object.is_list()) {
    bool any = false;
    object.each([&](const Field& member) { any |= collect({item.source, item.kind, member}, items); });
    return any;
  }
  within(item, [&] {
    item.stored = is_stored(object);
    item.object = object.typed(!item.stored);
    if (const Field kind = object["kind"]) item.kind = kind.view();
    const bool may_list =
        item.kind.empty() || item.kind.ends_with("List") || item.kind.ends_with("list") || item.kind.ends_with("LIST");
    // A custom kind may end in List, and so does an API server's list of its resources.
    const bool named =
        item.kind.ends_with("List") && item.kind != "List" && (object["metadata"]["name"] || object["groupVersion"]);
    if (!named && ((may_list && object["items"].is_list()) || (item.kind.ends_with("List") && !object["spec"]))) {
      check_shape("List", object);
      const std::string_view implied = item.kind.substr(0, item.kind.size() - 4);
      object["items"].each([&](const Field& member) { collect({item.source, implied, member}, items); });
    } else if (item.kind.empty()) {
      object["kind"].fail("is missing");
    } else {
      item.named = static_cast<bool>(object["metadata"]["name"]);
      items.push_back(item);
    }
  });
  return true;
}

// Returns whether the file holds anything.
bool read_file(const std::string& path, bool in_folder, Files& files) {
  auto source = std::make_unique<Source>(Source{shown(path), {}});
  bool opened = false;
  try {
    std::string bytes = read_all(path);
    opened = true;
    files.bytes += bytes.size();
    source->document = parse(std::move(bytes));
  } catch (const InputError& error) {
    if (in_folder && opened && !mentions_objects(read_all(path))) return false;
    throw InputError(fmt::format("{}: {}", source->name, error.what()));
  }
  const Field root(source->document->root());
  if (in_folder && !looks_like_objects(root)) return false;
  return collect({files.sources.emplace_back(std::move(source)).get(), "", root}, files.items);
}

bool read_folder(const std::string& path, Files& files) {
  std::set<fs::path> seen{fs::canonical(path)};
  std::vector<std::string> found;
  find_files(path, seen, found, files);
  if (found.empty()) throw InputError(fmt::format("{}: the folder has no .json or .yaml file", path));
  std::ranges::sort(found);
  std::size_t read = 0;
  for (const std::string& file : found) read += read_file(file, true, files) ? 1 : 0;
  files.skipped += found.size() - read;
  return read > 0;
}

}  // namespace

void blame(const Item& item, const BadField& fault) {
  const std::string place = item.named ? "" : item.object.path_from(Field(item.source->document->root()));
  throw InputError(fmt::format("{}{}{}: {}", item.source->name, place.empty() ? "" : ", at ", place,
                               describe(fault, item.kind, item.object)));
}

Files read_files(const std::vector<std::string>& paths) {
  Files files;
  for (const std::string& path : paths) {
    std::error_code unreadable;
    const bool folder = path != "-" && fs::is_directory(path, unreadable);
    const bool any = folder ? read_folder(path, files) : read_file(path, false, files);
    if (!any) throw InputError(fmt::format("{}: holds no Kubernetes object", shown(path)));
  }
  return files;
}

}  // namespace ecache::kube
