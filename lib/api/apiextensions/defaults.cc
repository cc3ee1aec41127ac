// SPDX-License-Identifier: Apache-2.0
#include "api/apiextensions/defaults.h"

#include "absl/strings/ascii.h"
#include "keelson/api/apiextensions/v1/types.pb.h"

namespace keelson::rules {
namespace {

void DefaultCrd(apiextensions::v1::CustomResourceDefinition& crd) {
  auto& spec = *crd.mutable_spec();
  auto& names = *spec.mutable_names();
  if (names.singular().empty()) names.set_singular(absl::AsciiStrToLower(names.kind()));
  if (names.list_kind().empty() && !names.kind().empty())
    names.set_list_kind(names.kind() + "List");
  if (!spec.has_conversion()) spec.mutable_conversion()->set_strategy("None");
  if (const auto& client = spec.conversion().webhook().client_config();
      client.has_service() && !client.service().has_port()) {
    spec.mutable_conversion()
        ->mutable_webhook()
        ->mutable_client_config()
        ->mutable_service()
        ->set_port(443);
  }
  for (const auto& version : spec.versions()) {
    if (version.storage() && crd.status().stored_versions().empty()) {
      crd.mutable_status()->add_stored_versions(version.name());
    }
  }
}

}  // namespace

void AddCrdDefaults(Scheme::Builder& builder) {
  builder.AddDefaults<apiextensions::v1::CustomResourceDefinition>(DefaultCrd);
}

}  // namespace keelson::rules
