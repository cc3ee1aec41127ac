// SPDX-License-Identifier: Apache-2.0
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "api/networking/networking.h"
#include "keelson/base/status_macros.h"
#include "resources/definition.h"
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
  KEELSON_RETURN_IF_ERROR(catalog.Add(Builtin<IPAddress>()
                                          .FormerVersion("v1beta1")
                                          .Names(rules::CheckAddressName)
                                          .Validate(rules::ValidateIpAddressObject)
                                          .Name()
                                          .Column(Text("ParentRef"), ParentCell)));
  ResourceDefinition cidrs = Builtin<ServiceCIDR>()
                                 .FormerVersion("v1beta1")
                                 .Validate(rules::ValidateServiceCidr)
                                 .Status()
                                 .Name()
                                 .Column(Text("CIDRs"), CidrsCell)
                                 .Age();
  cidrs.status->set_on_create = true;
  return catalog.Add(std::move(cidrs));
}

}  // namespace keelson::resources
