#include "kube/load.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <filesystem>

#include "kube/decode.hpp"
#include "kube/document.hpp"
#include "kube/manifest.hpp"
#include "kube/text.hpp"

namespace ecache::kube {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxObjects = 5'000'000;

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

class Loader {
 public:
  void read(const std::string& path) {
    Source& source =
        *sources_.emplace_back(std::make_unique<Source>(Source{path == "-" ? "standard input" : path, {}}));
    try {
      std::string bytes;
      read_rest(open_file(path).get(), bytes);
      input_.bytes += bytes.size();
      source.document = parse(std::move(bytes));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", source.name, error.what()));
    }
    collect({&source, "", Field(source.document->root())});
  }

  // Admission has been seen whole by now. Manifests come last, to know the nodes and the names in use, but their pods
  // keep the manifest's place in the input.
  Input finish() && {
    if (items_.empty() && input_.skipped.empty() && !listed_) {
      throw InputError(fmt::format("{}: holds no Kubernetes object", sources_.at(0)->name));
    }
    made_.reserve(items_.size());
    index_.reserve(items_.size());
    for (const Item& item : items_) {
      within(item, [&] {
        if (auto object = decode(item.kind, item.object, admission_)) add(*std::move(object), item);
      });
    }
    expand_manifests();
    input_.objects.reserve(made_.size());
    for (Made& made : made_) input_.objects.push_back(std::move(made.object));
    return std::move(input_);
  }

 private:
  struct Source {
    std::string name;
    std::unique_ptr<simdjson::dom::document> document;
  };

  struct Item {
    const Source* source;
    std::string_view kind;
    Field object;

    bool stored() const { return !object["metadata"]["uid"].text().empty(); }
    bool named() const { return static_cast<bool>(object["metadata"]["name"]); }
  };

  struct Made {
    Object object;
    const Item* from;
  };

  static void within(const Item& item, const auto& work) {
    try {
      work();
    } catch (const BadField& fault) {
      throw InputError(fmt::format("{}: {}", item.source->name, describe(fault, item.kind, item.object)));
    }
  }

  // Finds the objects in a document. `item.kind` is what a typed list implies for those that do not say.
  void collect(Item item) {
    const Field& object = item.object;
    if (!object) return;
    if (object.is_list()) return object.each([&](const Field& member) { collect({item.source, item.kind, member}); });
    within(item, [&] {
      if (const Field kind = object["kind"]) item.kind = kind.view();
      if (item.kind.empty() ? object["items"].is_list() : item.kind.ends_with("List") && !object["spec"]) {
        listed_ = true;
        const std::string_view implied = item.kind.substr(0, item.kind.rfind("List"));
        object["items"].each([&](const Field& member) { collect({item.source, implied, member}); });
      } else if (item.kind.empty()) {
        object["kind"].fail("is missing");
      } else if (is_known(item.kind, object)) {
        admission_.note(item.kind, object, false);
        items_.push_back(item);
      } else {
        ++input_.skipped[std::string(item.kind)];
      }
    });
  }

  // The object that already has this one's kind and name. If there is none, this one is added.
  Made* add_or_find(Object& object, const Item& from) {
    const auto [at, added] = index_.try_emplace({object.value.index(), object.name}, made_.size());
    if (!added) return &made_[at->second];
    if (made_.size() == kMaxObjects) from.object.fail(fmt::format("is past the limit of {} objects", kMaxObjects));
    made_.push_back({std::move(object), &from});
    return nullptr;
  }

  // For an object whose name the API server would make up.
  void add_with_free_name(Object object, const Item& from) {
    const std::string wanted = object.name;
    while (add_or_find(object, from) != nullptr) {
      object.name = fmt::format("{}-{}", wanted, ++renamed_[wanted] + 1);
      if (object.pod() == nullptr) continue;
      Pod pod = *object.pod();
      pod.name = object.name;
      object.value = std::make_shared<const Pod>(std::move(pod));
    }
  }

  void add(Object object, const Item& from) {
    if (!from.named()) return add_with_free_name(std::move(object), from);
    Made* first = add_or_find(object, from);
    if (first == nullptr) return;
    const Pod *pod = object.pod(), *twin = first->object.pod();
    if (pod != nullptr && twin != nullptr ? *pod == *twin : object.value == first->object.value) return;
    if (from.stored() == first->from->stored()) differs(from, *first->from);
    // Applying a manifest changes what an object says, but not where a pod runs or what a claim is bound to.
    const bool keeps_state = from.kind == "Pod" || from.kind == "Node" || from.kind.starts_with("PersistentVolume");
    if (from.stored() == keeps_state) *first = {std::move(object), &from};
  }

  static void differs(const Item& item, const Item& first) {
    item.object.fail(fmt::format("is also in {}, and the two differ", first.source->name));
  }

  void expand_manifests() {
    std::vector<Object> nodes;
    std::map<std::string, const Item*> seen;
    for (const Item& item : items_) {
      within(item, [&] {
        if (!is_manifest(item.kind, item.object)) return;
        const Field metadata = item.object["metadata"];
        const auto [first, fresh] =
            seen.emplace(owner_name(item.kind, namespace_in(metadata), name_in(metadata)), &item);
        if (!fresh && item.named()) {
          if (item.object["spec"].json() != first->second->object["spec"].json()) differs(item, *first->second);
          return;
        }
        if (item.kind == "DaemonSet" && nodes.empty()) nodes = nodes_by_name();
        expand(item.kind, item.object, admission_, nodes, [&](Object object, bool fixed) {
          fixed ? void(add_or_find(object, item)) : add_with_free_name(std::move(object), item);
        });
      });
    }
    if (!std::ranges::is_sorted(made_, {}, &Made::from)) std::ranges::stable_sort(made_, {}, &Made::from);
  }

  std::vector<Object> nodes_by_name() const {
    std::vector<Object> nodes;
    for (const Made& made : made_) {
      if (made.from->kind == "Node") nodes.push_back(made.object);
    }
    std::ranges::sort(nodes, {}, &Object::name);
    return nodes;
  }

  std::vector<std::unique_ptr<Source>> sources_;
  std::vector<Item> items_;
  bool listed_ = false;
  Admission admission_;
  std::vector<Made> made_;
  boost::unordered_flat_map<std::pair<std::size_t, std::string>, std::size_t> index_;
  std::map<std::string, int> renamed_;
  Input input_;
};

}  // namespace

Input load(const std::vector<std::string>& paths) {
  Loader loader;
  for (const std::string& path : paths) {
    for (const std::string& file : files_in(path)) loader.read(file);
  }
  return std::move(loader).finish();
}

}  // namespace ecache::kube
