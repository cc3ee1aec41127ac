// SPDX-License-Identifier: Apache-2.0
#include <array>
#include <set>

#include "absl/strings/ascii.h"
#include "base/strings.h"
#include "keelson/meta/ip.h"
#include "keelson/rules/names.h"
#include "resources/core/pod/spec.h"
#include "resources/devices/rules.h"
#include "resources/vocabulary.h"

namespace keelson::resources::devices {
namespace {

constexpr int kMaxConsumers = 256;
constexpr int kMaxAllocatedConfigurations = 64;
constexpr int kMaxDeviceConditions = 8;
constexpr int kMaxInterfaceAddresses = 16;

// Views of the four parts of what tells one device, or one consumer, from another.
using Identity = std::array<std::string_view, 4>;

template <typename Device>
Identity IdentityOf(const Device& device) {
  return {device.driver(), device.pool(), device.device(), device.share_id()};
}

Identity IdentityOf(const dra::ResourceClaimConsumerReference& consumer) {
  return {consumer.api_group(), consumer.resource(), consumer.name(), consumer.uid()};
}

template <typename T>
std::set<Identity> IdentitiesOf(const List<T>& items) {
  std::set<Identity> all;
  for (const T& item : items) all.insert(IdentityOf(item));
  return all;
}

bool IsNormalUuid(std::string_view text) {
  constexpr std::string_view kShape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  return std::ranges::equal(text, kShape, [](char c, char wanted) {
    return wanted == '-' ? c == '-' : absl::ascii_isxdigit(c) && !absl::ascii_isupper(c);
  });
}

template <typename Device>
void ValidateDeviceIdentity(const Device& device, const Field& field) {
  rules::ValidateCsiDriverName(device.driver(), field / "driver");
  ValidatePoolName(device.pool(), field / "pool");
  (field / "device").Name(device.device(), CheckDnsLabel);
  if (device.has_share_id() && !IsNormalUuid(device.share_id())) {
    (field / "shareID")
        .Invalid(device.share_id(), "uid must be in RFC 4122 normalized form, in lower case");
  }
}

void ValidateAllocationResult(const dra::AllocationResult& allocation, const RequestNames& names,
                              const Field& field) {
  const Field devices = field / "devices";
  ValidateList(allocation.devices().results(), kMaxEntries, devices / "results",
               [&](const auto& result, const Field& at) {
                 names.ValidateOne(result.request(), at / "request");
                 ValidateDeviceIdentity(result, at);
                 ValidateBindingConditions(result.binding_conditions(),
                                           result.binding_failure_conditions(), at);
               });
  ValidateList(allocation.devices().config(), kMaxAllocatedConfigurations, devices / "config",
               [&](const auto& config, const Field& at) {
                 if ((at / "source").Present(config.source())) {
                   (at / "source").OneOf(config.source(), {"FromClaim", "FromClass"});
                 }
                 names.ValidateAll(config.requests(), at / "requests");
                 ValidateConfiguration(config.device_configuration(), at);
               });
  if (allocation.has_node_selector()) {
    ValidateNodeSelector(allocation.node_selector(), field / "nodeSelector");
  }
}

void ValidateConsumers(const dra::ResourceClaim& claim, const dra::ResourceClaim& old,
                       const Field& field) {
  const auto& consumers = claim.status().reserved_for();
  absl::flat_hash_set<std::string> uids;
  ValidateList(consumers, kMaxConsumers, field, [&](const auto& consumer, const Field& at) {
    (at / "resource").Present(consumer.resource());
    (at / "name").Present(consumer.name());
    (at / "uid").Present(consumer.uid());
    (at / "uid").Unique(consumer.uid(), uids);
  });
  if (consumers.empty()) return;
  if (!claim.status().has_allocation()) {
    field.Forbidden("may not be specified when `allocated` is not set");
  } else if (claim.metadata().has_deletion_timestamp() &&
             !std::ranges::includes(IdentitiesOf(old.status().reserved_for()),
                                    IdentitiesOf(consumers))) {
    field.Forbidden(
        "new entries may not be added while `deallocationRequested` or `deletionTimestamp` are "
        "set");
  }
}

// An address with the length of its network's prefix: "192.0.2.7/24".
void ValidateInterfaceAddress(std::string_view text, const Field& field) {
  const std::optional<IpNetwork> network = IpNetwork::Parse(text);
  const std::optional<IpAddress> address = IpAddress::Parse(text.substr(0, text.find('/')));
  if (!network || !address) {
    return field.Invalid(text, "must be a valid address in CIDR form, such as 192.0.2.7/24");
  }
  const std::string canonical = Cat(address->ToString(), "/", network->prefix_length());
  if (text != canonical) {
    field.Invalid(text, Cat("must be in canonical form (", Quote(canonical), ")"));
  }
}

void ValidateNetworkData(const dra::NetworkDeviceData& data, const Field& field) {
  (field / "interfaceName").MaxLength(data.interface_name(), 256);
  (field / "hardwareAddress").MaxLength(data.hardware_address(), 128);
  absl::flat_hash_set<std::string> seen;
  ValidateList(data.ips(), kMaxInterfaceAddresses, field / "ips",
               [&](const std::string& address, const Field& at) {
                 ValidateInterfaceAddress(address, at);
                 at.Unique(address, seen);
               });
}

void ValidateDeviceStatuses(const dra::ResourceClaimStatus& status, const Field& field) {
  const std::set<Identity> allocated = IdentitiesOf(status.allocation().devices().results());
  std::set<Identity> seen;
  field.Each(status.devices(), [&](const dra::AllocatedDeviceStatus& device, const Field& at) {
    ValidateDeviceIdentity(device, at);
    const std::string shown = Cat(device.driver(), "/", device.pool(), "/", device.device());
    if (!allocated.contains(IdentityOf(device))) {
      at.Invalid(shown, "must be an allocated device in the claim");
    }
    if (!seen.insert(IdentityOf(device)).second) (at / "deviceID").Duplicate(shown);
    (at / "conditions").MaxItems(device.conditions_size(), kMaxDeviceConditions);
    ValidateConditions(device.conditions(), (at / "conditions").path(), at.errors());
    if (!device.data().raw().empty()) ValidateEmbeddedJson(device.data(), at / "data");
    ValidateNetworkData(device.network_data(), at / "networkData");
  });
}

}  // namespace

void DropDeallocatedStatuses(dra::ResourceClaimStatus& status,
                             const dra::ResourceClaimStatus& old) {
  const std::set<Identity> before = IdentitiesOf(old.allocation().devices().results());
  const std::set<Identity> after = IdentitiesOf(status.allocation().devices().results());
  const auto is_gone = [&](const dra::AllocatedDeviceStatus& device) {
    return before.contains(IdentityOf(device)) && !after.contains(IdentityOf(device));
  };
  auto& devices = *status.mutable_devices();
  devices.erase(std::remove_if(devices.begin(), devices.end(), is_gone), devices.end());
}

void ValidateClaimStatus(const dra::ResourceClaim& claim, const dra::ResourceClaim& old,
                         const Field& field) {
  const dra::ResourceClaimStatus& status = claim.status();
  ValidateConsumers(claim, old, field / "reservedFor");
  ValidateDeviceStatuses(status, field / "devices");
  if (!status.has_allocation()) return;
  if (old.status().has_allocation()) {
    (field / "allocation").Immutable(status.allocation(), old.status().allocation());
  } else {
    ValidateAllocationResult(status.allocation(), RequestNames(claim.spec().devices()),
                             field / "allocation");
  }
}

}  // namespace keelson::resources::devices
