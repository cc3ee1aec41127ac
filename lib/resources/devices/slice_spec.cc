// SPDX-License-Identifier: Apache-2.0
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "keelson/rules/choice.h"
#include "keelson/rules/names.h"
#include "resources/core/pod/spec.h"
#include "resources/devices/rules.h"
#include "resources/vocabulary.h"

namespace keelson::resources::devices {
namespace {

constexpr int kMaxDevices = 128;
constexpr std::size_t kMaxAttributeNameSize = kMaxDomainSize + 1 + kMaxIdSize;

bool IsVersionWord(absl::string_view text) {
  return !text.empty() &&
         std::ranges::all_of(text, [](char c) { return absl::ascii_isalnum(c) || c == '-'; });
}

bool IsVersionNumber(absl::string_view text) {
  return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit) &&
         (text.size() == 1 || text.front() != '0');
}

bool IsPrereleaseLabel(absl::string_view text) {
  return std::ranges::all_of(text, absl::ascii_isdigit) ? IsVersionNumber(text)
                                                        : IsVersionWord(text);
}

// Takes `mark` and the dotted parts after it off `text`. Returns whether each part is `valid`.
bool TakeVersionLabels(absl::string_view& text, char mark, bool (*valid)(absl::string_view)) {
  const std::size_t start = text.find(mark);
  if (start == absl::string_view::npos) return true;
  const std::vector<absl::string_view> parts = absl::StrSplit(text.substr(start + 1), '.');
  text = text.substr(0, start);
  return std::ranges::all_of(parts, valid);
}

// Unlike CEL's `isSemver`, it takes numbers of any size.
bool IsSemanticVersion(absl::string_view text) {
  if (!TakeVersionLabels(text, '+', IsVersionWord)) return false;
  if (!TakeVersionLabels(text, '-', IsPrereleaseLabel)) return false;
  const std::vector<absl::string_view> numbers = absl::StrSplit(text, '.');
  return numbers.size() == 3 && std::ranges::all_of(numbers, IsVersionNumber);
}

void ValidateAttribute(const std::string& name, const dra::DeviceAttribute& attribute,
                       const Field& field) {
  ValidateAttributeName(name, field);
  (field / "string").MaxLength(attribute.string(), kMaxValueSize);
  (field / "version").MaxLength(attribute.version(), kMaxValueSize);
  if (attribute.has_version() && !IsSemanticVersion(attribute.version())) {
    (field / "version")
        .Invalid(attribute.version(), "must be a string compatible with semver.org spec 2.0.0");
  }
  const int values = rules::CountSet({attribute.has_int_(), attribute.has_bool_(),
                                      attribute.has_string(), attribute.has_version()});
  if (values == 0) field.Required("exactly one value must be specified");
  if (values > 1) field.Invalid(attribute, "exactly one value must be specified");
}

// Each of these reports a member that is set to nothing, and notes one that is set to something.
void TakeFlag(bool present, bool value, std::string_view name, const Field& parent,
              std::vector<std::string>& chosen) {
  if (value) chosen.push_back(Cat("`", name, "`"));
  if (present && !value) (parent / name).Invalid(false, "must be either unset or set to true");
}

template <typename T>
std::vector<std::string> TakeNodeSelection(const T& holder, const Field& field) {
  std::vector<std::string> chosen;
  if (!holder.node_name().empty()) {
    chosen.emplace_back("`nodeName`");
    (field / "nodeName").Name(holder.node_name(), CheckDnsSubdomain);
  } else if (holder.has_node_name()) {
    (field / "nodeName").Invalid("", "must be either unset or set to a non-empty string");
  }
  if (holder.has_node_selector()) {
    chosen.emplace_back("`nodeSelector`");
    ValidateNodeSelector(holder.node_selector(), field / "nodeSelector");
  }
  TakeFlag(holder.has_all_nodes(), holder.all_nodes(), "allNodes", field, chosen);
  return chosen;
}

void ValidateSliceNodes(const dra::ResourceSliceSpec& spec, const Field& field) {
  constexpr std::string_view kOneOf =
      "exactly one of `nodeName`, `nodeSelector`, `allNodes`, `perDeviceNodeSelection` is required";
  std::vector<std::string> chosen = TakeNodeSelection(spec, field);
  TakeFlag(spec.has_per_device_node_selection(), spec.per_device_node_selection(),
           "perDeviceNodeSelection", field, chosen);
  if (chosen.empty()) field.Required(kOneOf);
  if (chosen.size() > 1) {
    field.Invalid(Cat("{", absl::StrJoin(chosen, ", "), "}"),
                  Cat(kOneOf, ", but multiple fields are set"));
  }
  if (spec.has_node_selector() && spec.node_selector().node_selector_terms_size() != 1) {
    (field / "nodeSelector" / "nodeSelectorTerms")
        .Invalid(ShownValue(spec.node_selector().node_selector_terms()),
                 "must have exactly one node selector term");
  }
}

void ValidateDeviceNodes(const dra::Device& device, bool per_device, const Field& field) {
  if (!per_device) {
    if (!device.has_node_name() && !device.has_node_selector() && !device.has_all_nodes()) return;
    return field.Invalid(Value(),
                         "`nodeName`, `nodeSelector` and `allNodes` can only be set if "
                         "`perDeviceNodeSelection` is set to true in the ResourceSlice spec");
  }
  constexpr std::string_view kOneOf =
      "exactly one of `nodeName`, `nodeSelector`, or `allNodes` is required when "
      "`perDeviceNodeSelection` is set to true in the ResourceSlice spec";
  const std::vector<std::string> chosen = TakeNodeSelection(device, field);
  if (chosen.empty()) field.Required(kOneOf);
  if (chosen.size() > 1) field.Invalid(Cat("{", absl::StrJoin(chosen, ", "), "}"), kOneOf);
}

void ValidateDeviceFacts(const dra::Device& device, const Field& field) {
  if (const int count = device.attributes_size() + device.capacity_size(); count > kMaxEntries) {
    field.Invalid(
        count, Cat("the total number of attributes and capacities must not exceed ", kMaxEntries));
  }
  ValidateMap(device.attributes(), kMaxAttributeNameSize, field / "attributes", ValidateAttribute);
  ValidateMap(device.capacity(), kMaxAttributeNameSize, field / "capacity",
              [&](const std::string& name, const dra::DeviceCapacity& capacity, const Field& at) {
                ValidateAttributeName(name, at);
                ValidateRequestPolicy(capacity, device.allow_multiple_allocations(), at);
              });
}

void ValidatePool(const dra::ResourcePool& pool, const Field& field) {
  ValidatePoolName(pool.name(), field / "name");
  if (pool.resource_slice_count() <= 0) {
    (field / "resourceSliceCount")
        .Invalid(pool.resource_slice_count(), "must be greater than zero");
  }
  if (pool.generation() < 0) {
    (field / "generation").Invalid(pool.generation(), "must be greater than or equal to zero");
  }
}

}  // namespace

void ValidateSliceSpec(const dra::ResourceSliceSpec& spec, const Field& field) {
  rules::ValidateCsiDriverName(spec.driver(), field / "driver");
  ValidatePool(spec.pool(), field / "pool");
  ValidateSliceNodes(spec, field);
  ValidateNamedList(spec.devices(), kMaxDevices, field / "devices",
                    [&](const dra::Device& device, const Field& at) {
                      ValidateDeviceFacts(device, at);
                      ValidateDeviceNodes(device, spec.per_device_node_selection(), at);
                    });
  ValidateAlphaSliceFields(spec, field);
}

}  // namespace keelson::resources::devices
