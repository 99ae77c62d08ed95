#include "kube/files/read.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <filesystem>

#include "kube/files/document.hpp"
#include "kube/shape.hpp"
#include "kube/text.hpp"

namespace ecache::kube {
namespace {

namespace fs = std::filesystem;

// A folder's JSON and YAML files at any depth, by name, leaving out what is hidden.
std::vector<std::string> files_in(const std::string& path) {
  if (std::error_code unreadable; path == "-" || !fs::is_directory(path, unreadable)) return {path};
  std::vector<std::string> files;
  for (fs::recursive_directory_iterator at(path), end; at != end; ++at) {
    const std::string extension = boost::to_lower_copy(at->path().extension().string());
    if (at->path().filename().string().starts_with('.')) {
      at.disable_recursion_pending();
    } else if (!at->is_directory() && contains(std::array{".json", ".jsonl", ".yaml", ".yml"}, extension)) {
      files.push_back(at->path());
    }
  }
  if (files.empty()) throw InputError(fmt::format("{}: the folder has no .json or .yaml file", path));
  std::ranges::sort(files);
  return files;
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
    item.object = object.typed(!is_stored(object));
    if (const Field kind = object["kind"]) item.kind = kind.view();
    const bool may_list = item.kind.empty() || boost::iends_with(item.kind, "List", std::locale::classic());
    const bool named =
        item.kind.ends_with("List") && item.kind != "List" && object["metadata"]["name"];  // A custom kind.
    if (!named && ((may_list && object["items"].is_list()) || (item.kind.ends_with("List") && !object["spec"]))) {
      check_shape("List", object);
      const std::string_view implied = item.kind.substr(0, item.kind.size() - 4);
      object["items"].each([&](const Field& member) { collect({item.source, implied, member}, items); });
    } else if (item.kind.empty()) {
      object["kind"].fail("is missing");
    } else {
      item.named = object["metadata"].is_mapping() && object["metadata"]["name"];
      items.push_back(item);
    }
  });
  return true;
}

// Returns whether the file holds anything.
bool read_file(const std::string& path, Files& files) {
  Source& source = *files.sources.emplace_back(std::make_unique<Source>(Source{shown(path), {}}));
  try {
    std::string bytes;
    read_rest(open_file(path).get(), bytes);
    files.bytes += bytes.size();
    source.document = parse(std::move(bytes));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", source.name, error.what()));
  }
  return collect({&source, "", Field(source.document->root())}, files.items);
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
    bool any = false;
    for (const std::string& file : files_in(path)) any |= read_file(file, files);
    if (!any) throw InputError(fmt::format("{}: holds no Kubernetes object", shown(path)));
  }
  return files;
}

}  // namespace ecache::kube
