// SPDX-License-Identifier: Apache-2.0
//
// What the files that make up the rules of resource.k8s.io ask of each other.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "keelson/api/resource/v1/types.pb.h"
#include "keelson/cel/program.h"
#include "resources/vocabulary.h"

namespace keelson::resources::devices {

namespace dra = resource::v1;

// Of the requests, constraints, configurations or selectors in one list, of the devices in an
// allocation, and of a device's attributes and capacities together.
inline constexpr int kMaxEntries = 32;
// The two parts of an attribute's name, "DOMAIN/ID", and its value.
inline constexpr std::size_t kMaxDomainSize = 63;
inline constexpr std::size_t kMaxIdSize = 32;
inline constexpr std::size_t kMaxValueSize = 64;

// Checks the length of a list, and calls `rule(item, field)` for each item.
template <typename T, typename Rule>
void ValidateList(const List<T>& items, int most, const Field& field, const Rule& rule) {
  field.MaxItems(items.size(), most);
  field.Each(items, rule);
}

// Likewise, for items with a `name` that is a DNS label and that no other has.
template <typename T, typename Rule>
void ValidateNamedList(const List<T>& items, int most, const Field& field, const Rule& rule) {
  absl::flat_hash_set<std::string> seen;
  ValidateList(items, most, field, [&](const T& item, const Field& at) {
    (at / "name").Name(item.name(), CheckDnsLabel);
    (at / "name").Unique(item.name(), seen);
    rule(item, at);
  });
}

// The entry of a map, with the middle of a key that is longer than `most` left out.
Field EntryField(const Field& map, std::string_view key, std::size_t most);

// Calls `rule(key, value, field)` for the entries of a map, in the order of their keys.
template <typename T, typename Rule>
void ValidateMap(const google::protobuf::Map<std::string, T>& map, std::size_t max_key_size,
                 const Field& field, const Rule& rule) {
  std::vector<const std::string*> keys;
  keys.reserve(map.size());
  for (const auto& entry : map) keys.push_back(&entry.first);
  std::ranges::sort(keys, [](const auto* a, const auto* b) { return *a < *b; });
  for (const std::string* key : keys)
    rule(*key, map.at(*key), EntryField(field, *key, max_key_size));
}

void ValidatePoolName(std::string_view name, const Field& field);
// "ID" or "DOMAIN/ID".
void ValidateAttributeName(std::string_view name, const Field& field);
// An object of at most 10 KiB.
void ValidateEmbeddedJson(const meta::v1::RawExtension& json, const Field& field);
void ValidateConfiguration(const dra::DeviceConfiguration& configuration, const Field& field);
// One `budget` bounds the work of compiling all of an object's selectors.
void ValidateSelectors(const List<dra::DeviceSelector>& selectors, cel::Budget& budget,
                       const Field& field);

// The names by which the rest of a claim refers to its requests: "gpu", and "gpu/small" for one of
// several choices.
class RequestNames {
 public:
  explicit RequestNames(const dra::DeviceClaim& claim);

  void ValidateOne(const std::string& name, const Field& field) const;
  void ValidateAll(const List<std::string>& names, const Field& field) const;

 private:
  absl::flat_hash_set<std::string> names_;
};

void ValidateClaimSpec(const dra::ResourceClaimSpec& spec, const Field& field);
// Drops the statuses of the devices that the write takes out of the allocation.
void DropDeallocatedStatuses(dra::ResourceClaimStatus& status, const dra::ResourceClaimStatus& old);
void ValidateClaimStatus(const dra::ResourceClaim& claim, const dra::ResourceClaim& old,
                         const Field& field);

void ValidateSliceSpec(const dra::ResourceSliceSpec& spec, const Field& field);

// A feature that Kubernetes has off by default loses its fields in a write, unless the stored
// object uses it. `old` is empty for a creation.
void DropDisabledFields(dra::DeviceClassSpec& spec, const dra::DeviceClassSpec& old);
void DropDisabledFields(dra::ResourceClaim& claim, const dra::ResourceClaim& old);
void DropDisabledFields(dra::ResourceClaimTemplateSpec& spec,
                        const dra::ResourceClaimTemplateSpec& old);
void DropDisabledFields(dra::ResourceSliceSpec& spec, const dra::ResourceSliceSpec& old);

// The rules of those fields, where they are kept. `field` is what holds them.
void ValidateAlphaSliceFields(const dra::ResourceSliceSpec& spec, const Field& field);
void ValidateRequestPolicy(const dra::DeviceCapacity& capacity, bool shareable, const Field& field);
void ValidateBindingConditions(const List<std::string>& conditions,
                               const List<std::string>& failures, const Field& field);

}  // namespace keelson::resources::devices
