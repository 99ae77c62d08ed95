#include "kube/manifests/compare.hpp"

#include <functional>
#include <map>
#include <set>

namespace ecache::kube {
namespace {

using Names = std::set<std::string_view>;

// The keys below these are the user's own, so an entry counts even if it is empty or zero.
const Names kLabelMaps{"labels", "annotations", "nodeSelector", "matchLabels"};
const Names kQuantityMaps{"requests", "limits", "overhead"};

// The API server stores no zero or false for these. For any other field, such as runAsUser, it does.
const Names kZeroIsAbsent{"divisor",   "failureThreshold",    "hostIPC",        "hostNetwork", "hostPID",
                          "hostPort",  "initialDelaySeconds", "periodSeconds",  "readOnly",    "stdin",
                          "stdinOnce", "successThreshold",    "timeoutSeconds", "tty",         "weight"};

// What the API server, a controller or `kubectl rollout restart` adds to a template, with whatever value.
const Names kAdded{"$patch",
                   "batch.kubernetes.io/controller-uid",
                   "batch.kubernetes.io/job-name",
                   "controller-uid",
                   "imagePullPolicy",
                   "job-name",
                   "kubectl.kubernetes.io/restartedAt",
                   "pod-template-hash",
                   "pullPolicy",
                   "rollouts-pod-template-hash",
                   "serviceAccount",
                   "serviceAccountName"};

const std::map<std::string_view, std::string_view> kDefaults{{"apiVersion", "v1"},
                                                             {"defaultMode", "420"},
                                                             {"dnsPolicy", "ClusterFirst"},
                                                             {"expirationSeconds", "3600"},
                                                             {"failureThreshold", "3"},
                                                             {"path", "/"},
                                                             {"periodSeconds", "10"},
                                                             {"protocol", "TCP"},
                                                             {"restartPolicy", "Always"},
                                                             {"schedulerName", "default-scheduler"},
                                                             {"scheme", "HTTP"},
                                                             {"successThreshold", "1"},
                                                             {"terminationGracePeriodSeconds", "30"},
                                                             {"terminationMessagePath", "/dev/termination-log"},
                                                             {"terminationMessagePolicy", "File"},
                                                             {"timeoutSeconds", "1"},
                                                             {"volumeMode", "Filesystem"}};

// Where a value is: its own key, and that of the mapping that holds it. An item of a list has neither.
struct Place {
  std::string_view outer, key;

  Place inner(std::string_view name) const { return {key, name}; }
  bool has_quantity() const { return kQuantityMaps.contains(outer) || key == "sizeLimit" || key == "divisor"; }
};

bool is_scalar(const Field& value) { return value && !value.is_list() && !value.is_mapping(); }

// A scalar's text, with YAML's other words for true and false replaced where they cannot be meant as text.
std::string word_at(const Place& at, const Field& scalar) {
  static const Names kTrue{"True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON"};
  static const Names kFalse{"False", "FALSE", "no", "No", "NO", "off", "Off", "OFF"};
  std::string word = scalar.spelling();
  if (at.key.empty() || at.key == "value" || kLabelMaps.contains(at.outer)) return word;
  if (kTrue.contains(word)) return "true";
  return kFalse.contains(word) ? "false" : word;
}

bool is_zero(const Place& at, const Field& value) {
  return is_scalar(value) && (word_at(at, value) == "0" || word_at(at, value) == "false");
}

// Whether the value is as good as none. In a `stored` template, so is what would have been added in its place.
bool says_nothing(const Place& at, const Field& value, bool stored) {
  if (!value || (stored && kAdded.contains(at.key))) return true;
  if (kLabelMaps.contains(at.outer) || kQuantityMaps.contains(at.outer)) return false;
  if (value.is_list()) return value.size() == 0;
  if (value.is_mapping()) {
    bool nothing = at.key != "labelSelector" && at.key != "namespaceSelector";  // An empty one selects everything.
    value.each_entry([&](std::string_view key, const Field& inner) {
      nothing = nothing && says_nothing(at.inner(key), inner, stored);
    });
    return nothing;
  }
  if (stored && kDefaults.contains(at.key) && kDefaults.at(at.key) == value.spelling()) return true;
  return value.spelling().empty() || (is_zero(at, value) && kZeroIsAbsent.contains(at.key));
}

struct Comparison {
  bool exact;
  std::string_view ignored;

  bool holds(const Place& at, const Field& typed, const Field& stored) const {
    if (typed.is_mapping() && stored.is_mapping()) return holds_for_keys(at, typed, stored);
    if (typed.is_list() && stored.is_list()) return holds_for_items(typed, stored);
    if (is_scalar(typed) && is_scalar(stored)) {
      if (word_at(at, typed) == word_at(at, stored)) return true;
      if (at.has_quantity()) return typed.quantity() == stored.quantity();
    }
    if (!says_nothing(at, typed, false)) return false;
    return says_nothing(at, stored, true) || (!exact && !is_zero(at, typed));
  }

  bool holds_for_keys(const Place& at, const Field& typed, const Field& stored) const {
    bool same = true;
    typed.each_entry([&](std::string_view key, const Field& value) {
      same = same && (key == ignored || holds(at.inner(key), value, stored[key]));
    });
    if (!exact) return same;
    stored.each_entry([&](std::string_view key, const Field& value) {
      same = same && (typed[key] || says_nothing(at.inner(key), value, true));
    });
    return same;
  }

  bool holds_for_items(const Field& typed, const Field& stored) const {
    const auto itself = [](const Field& item) { return item; };
    const std::vector<Field> wanted = typed.list(itself);
    const std::vector<Field> held = stored.list(itself);
    const auto alike = [&](const Field& one, const Field& other) { return holds({}, one, other); };
    if (exact) return std::ranges::equal(wanted, held, alike);
    return std::ranges::all_of(
        wanted, [&](const Field& item) { return std::ranges::any_of(held, std::bind_front(alike, item)); });
  }
};

}  // namespace

// Neither side is read as typed, since the labels `app` and `App` are no misspelling of each other.
bool same_template(const Field& typed, const Field& stored) {
  return Comparison{true, ""}.holds({}, typed.typed(false), stored.typed(false));
}

bool is_part_of(const Field& typed, const Field& stored, std::string_view key, std::string_view ignored) {
  return Comparison{false, ignored}.holds({"", key}, typed[key].typed(false), stored[key].typed(false));
}

}  // namespace ecache::kube
