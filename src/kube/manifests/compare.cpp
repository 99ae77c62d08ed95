#include "kube/manifests/compare.hpp"

#include <array>
#include <functional>

namespace ecache::kube {
namespace {

// What the API server, a controller or `kubectl rollout restart` adds to a template.
constexpr auto kAdded = std::to_array<std::string_view>({"annotations",
                                                         "apiVersion",
                                                         "batch.kubernetes.io/controller-uid",
                                                         "batch.kubernetes.io/job-name",
                                                         "controller-uid",
                                                         "defaultMode",
                                                         "divisor",
                                                         "dnsPolicy",
                                                         "expirationSeconds",
                                                         "failureThreshold",
                                                         "imagePullPolicy",
                                                         "job-name",
                                                         "path",
                                                         "periodSeconds",
                                                         "pod-template-hash",
                                                         "protocol",
                                                         "pullPolicy",
                                                         "restartPolicy",
                                                         "rollouts-pod-template-hash",
                                                         "schedulerName",
                                                         "scheme",
                                                         "serviceAccount",
                                                         "serviceAccountName",
                                                         "successThreshold",
                                                         "terminationGracePeriodSeconds",
                                                         "terminationMessagePath",
                                                         "terminationMessagePolicy",
                                                         "timeoutSeconds",
                                                         "volumeMode"});

// Below these keys, 0.5 and 500m are one value.
constexpr auto kQuantities =
    std::to_array<std::string_view>({"requests", "limits", "overhead", "sizeLimit", "divisor"});

// The API server leaves out most values that are empty, zero or false.
bool is_blank(const Field& value) {
  if (value.is_list() || value.is_mapping()) return value.size() == 0;
  return contains(std::array{"", "0", "false"}, value.text());
}

struct Comparison {
  bool exact;
  std::string_view ignored;

  bool holds(const Field& typed, const Field& stored, bool quantity) const {
    if (!typed || !stored) return all_blank(typed) && (!exact || all_blank(stored));
    if (typed.is_mapping() != stored.is_mapping() || typed.is_list() != stored.is_list()) return false;
    if (typed.is_mapping()) return holds_for_keys(typed, stored, quantity);
    if (typed.is_list()) return holds_for_items(typed, stored);
    return quantity ? typed.quantity() == stored.quantity() : typed.text() == stored.text();
  }

  static bool all_blank(const Field& value) {
    if (!value.is_mapping()) return is_blank(value);
    bool blank = true;
    value.each_entry([&](std::string_view /*key*/, const Field& inner) { blank = blank && all_blank(inner); });
    return blank;
  }

  bool holds_for_keys(const Field& typed, const Field& stored, bool quantity) const {
    bool same = true;
    typed.each_entry([&](std::string_view key, const Field& value) {
      const bool defaulted = contains(kAdded, key) && is_blank(value);
      if (key == ignored || defaulted) return;
      same = same && holds(value, stored[key], quantity || contains(kQuantities, key));
    });
    if (!exact) return same;
    stored.each_entry([&](std::string_view key, const Field& value) {
      const bool added = contains(kAdded, key) || key == "kubectl.kubernetes.io/restartedAt";
      same = same && (typed[key] || added || all_blank(value));
    });
    return same;
  }

  bool holds_for_items(const Field& typed, const Field& stored) const {
    const auto itself = [](const Field& item) { return item; };
    const std::vector<Field> wanted = typed.list(itself);
    const std::vector<Field> held = stored.list(itself);
    const auto alike = [&](const Field& one, const Field& other) { return holds(one, other, false); };
    if (exact) return std::ranges::equal(wanted, held, alike);
    return std::ranges::all_of(
        wanted, [&](const Field& item) { return std::ranges::any_of(held, std::bind_front(alike, item)); });
  }
};

}  // namespace

bool same_template(const Field& typed, const Field& stored) { return Comparison{true, ""}.holds(typed, stored, false); }

bool is_part_of(const Field& typed, const Field& stored, std::string_view ignored) {
  return Comparison{false, ignored}.holds(typed, stored, false);
}

}  // namespace ecache::kube
