// SPDX-License-Identifier: Apache-2.0
#include "api/storage/storage.h"
#include "keelson/rules/field.h"
#include "keelson/server/resource.h"
#include "resources/storage/storage.h"

namespace keelson::resources {
namespace {

using storage::v1::VolumeAttachment;

// They are behind a gate that is off. An attachment that has one may keep them.
void DropErrorCodes(VolumeAttachment& attachment, const VolumeAttachment* old) {
  if (old->status().attach_error().has_error_code() ||
      old->status().detach_error().has_error_code()) {
    return;
  }
  storage::v1::VolumeAttachmentStatus& status = *attachment.mutable_status();
  if (status.has_attach_error()) status.mutable_attach_error()->clear_error_code();
  if (status.has_detach_error()) status.mutable_detach_error()->clear_error_code();
}

}  // namespace

absl::Status AddVolumeAttachments(Catalog& catalog) {
  ResourceDefinition definition = Resource<VolumeAttachment>{
      .style = ResourceStyle::kBuiltin,
      .require_version = true,
      .return_deleted = true,
      .write = {.validate = rules::ValidateAttachment},
      .status = {.prepare = DropErrorCodes, .validate = rules::ValidateAttachment},
      .table = {NameColumn(),
                {{.name = "Attacher", .format = "name"},
                 [](const VolumeAttachment& a) { return a.spec().attacher(); }},
                {{"PV"},
                 [](const VolumeAttachment& a) {
                   return a.spec().source().persistent_volume_name();
                 }},
                {{"Node"}, [](const VolumeAttachment& a) { return a.spec().node_name(); }},
                {{"Attached", "boolean"},
                 [](const VolumeAttachment& a) { return a.status().attached(); }},
                AgeColumn()},
  };
  if (definition.status) definition.status->metadata = StatusRules::Metadata::kIgnored;
  return catalog.Add(std::move(definition));
}

}  // namespace keelson::resources
