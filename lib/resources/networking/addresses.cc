// SPDX-License-Identifier: Apache-2.0
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "api/networking/networking.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/rules/field.h"
#include "keelson/server/resource.h"
#include "resources/networking/networking.h"

namespace keelson::resources {
namespace {

using networking::v1::IPAddress;
using networking::v1::ServiceCIDR;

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

absl::Status AddAddressResources(Catalog& catalog) {
  KEELSON_RETURN_IF_ERROR(catalog.Add(Resource<IPAddress>{
      .style = ResourceStyle::kBuiltin,
      .names = rules::CheckAddressName,
      .former_version = "v1beta1",
      .write = {.validate = rules::ValidateIpAddressObject},
      .table = {NameColumn(), {{"ParentRef"}, ParentCell}},
  }));
  ResourceDefinition cidrs = Resource<ServiceCIDR>{
      .status_subresource = true,
      .style = ResourceStyle::kBuiltin,
      .former_version = "v1beta1",
      .write = {.validate = rules::ValidateServiceCidr},
      .table = {NameColumn(), {{"CIDRs"}, CidrsCell}, AgeColumn()},
  };
  cidrs.status->set_on_create = true;
  return catalog.Add(std::move(cidrs));
}

}  // namespace keelson::resources
