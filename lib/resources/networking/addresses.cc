// SPDX-License-Identifier: Apache-2.0
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "base/strings.h"
#include "keelson/api/networking/v1/types.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/rules/address.h"
#include "keelson/server/resource.h"
#include "resources/networking/networking.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using networking::v1::IPAddress;
using networking::v1::ServiceCIDR;

void ValidateParentReference(const networking::v1::ParentReference& parent, const Field& field) {
  if (!parent.group().empty()) (field / "group").Name(parent.group(), CheckDnsSubdomain);
  (field / "resource").Present(parent.resource());
  (field / "resource").Name(parent.resource(), CheckPathSegmentName);
  (field / "name").Present(parent.name());
  (field / "name").Name(parent.name(), CheckPathSegmentName);
  (field / "namespace").Name(parent.namespace_(), CheckPathSegmentName);
}

void ValidateServiceBlocks(const List<std::string>& cidrs, const Field& field) {
  if (cidrs.empty()) return field.Required("at least one CIDR required");
  if (cidrs.size() > 2) return field.Invalid(ShownValue(cidrs), "may only hold up to 2 values");
  std::vector<bool> v6;
  field.Each(cidrs, [&](const std::string& text, const Field& item) {
    if (const auto block = rules::ValidateCanonicalBlock(text, item))
      v6.push_back(block->first().is_v6());
  });
  if (v6.size() == 2 && v6[0] == v6[1]) {
    field.Invalid(ShownValue(cidrs), "may specify no more than one IP for each IP family");
  }
}

// An IP address in its canonical form.
NameProblems CheckAddressName(std::string_view name) {
  NameProblems problems;
  const std::optional<IpAddress> address = IpAddress::Parse(name);
  if (!address) {
    problems.Add("must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)");
  } else if (address->ToString() != name) {
    problems.Add(name.find(':') == std::string_view::npos ? "must not have leading 0s"
                                                          : "must be in canonical form");
  }
  return problems;
}

void ValidateIpAddressObject(const networking::v1::IPAddress& address,
                             const networking::v1::IPAddress* old, const Field& root) {
  const Field field = root / "spec" / "parentRef";
  if (old != nullptr) field.Immutable(address.spec().parent_ref(), old->spec().parent_ref());
  if (!address.spec().has_parent_ref()) return field.Required();
  ValidateParentReference(address.spec().parent_ref(), field);
}

void ValidateServiceCidr(const networking::v1::ServiceCIDR& cidr,
                         const networking::v1::ServiceCIDR* old, const Field& root) {
  const Field field = root / "spec" / "cidrs";
  const List<std::string>& now = cidr.spec().cidrs();
  if (old == nullptr) return ValidateServiceBlocks(now, field);
  // The one change allowed is to add a block of the other family.
  const List<std::string>& before = old->spec().cidrs();
  if (now.size() == before.size()) {
    for (int i = 0; i < now.size(); ++i) (field / i).Immutable(now[i], before[i]);
  } else if (before.size() == 1 && now.size() == 2) {
    (field / 0).Immutable(now[0], before[0]);
    ValidateServiceBlocks(now, field);
  } else {
    field.Immutable(now, before);
  }
}

Value ParentCell(const IPAddress& address) {
  const networking::v1::ParentReference& parent = address.spec().parent_ref();
  std::string text = parent.resource();
  if (!parent.group().empty()) Append(text, ".", parent.group());
  absl::AsciiStrToLower(&text);
  if (!parent.namespace_().empty()) Append(text, "/", parent.namespace_());
  return Cat(text, "/", parent.name());
}

Value CidrsCell(const ServiceCIDR& cidr) { return absl::StrJoin(cidr.spec().cidrs(), ","); }

}  // namespace

ResourceDefinition DefineIpAddresses() {
  return Resource<IPAddress>{
      .style = ResourceStyle::kBuiltin,
      .names = CheckAddressName,
      .former_version = "v1beta1",
      .write = {.validate = ValidateIpAddressObject},
      .table = {NameColumn(), {{"ParentRef"}, ParentCell}},
  };
}

ResourceDefinition DefineServiceCidrs() {
  ResourceDefinition cidrs = Resource<ServiceCIDR>{
      .status_subresource = true,
      .style = ResourceStyle::kBuiltin,
      .former_version = "v1beta1",
      .write = {.validate = ValidateServiceCidr},
      .table = {NameColumn(), {{"CIDRs"}, CidrsCell}, AgeColumn()},
  };
  cidrs.status->set_on_create = true;
  return cidrs;
}

}  // namespace keelson::resources
