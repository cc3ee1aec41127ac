// SPDX-License-Identifier: Apache-2.0
#include <cstdint>
#include <limits>

#include "keelson/api/storage/v1/types.pb.h"
#include "keelson/rules/names.h"
#include "keelson/server/resource.h"
#include "resources/core/volumes/volume_spec.h"
#include "resources/storage/storage.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using storage::v1::VolumeAttachment;

void ValidateAttachmentSource(const storage::v1::VolumeAttachmentSource& source,
                              const Field& field) {
  constexpr std::string_view kOne =
      "must specify exactly one of inlineVolumeSpec and persistentVolumeName";
  if (source.has_persistent_volume_name()) {
    if (source.has_inline_volume_spec()) return field.Forbidden(kOne);
    (field / "persistentVolumeName")
        .Present(source.persistent_volume_name(), "must specify non empty persistentVolumeName");
  } else if (source.has_inline_volume_spec()) {
    ValidateInlineVolumeSpec(source.inline_volume_spec(), field / "inlineVolumeSpec");
  } else {
    field.Required(kOne);
  }
}

void ValidateVolumeError(const storage::v1::VolumeError& error, const Field& field) {
  constexpr std::size_t kMaxMessage = 1024;
  (field / "message").MaxLength(error.message(), kMaxMessage);
  (field / "errorCode").Between(error.error_code(), 0, std::numeric_limits<std::int32_t>::max());
}

// For the status too.
void ValidateAttachment(const storage::v1::VolumeAttachment& attachment,
                        const storage::v1::VolumeAttachment* old, const Field& root) {
  const storage::v1::VolumeAttachmentSpec& spec = attachment.spec();
  const Field field = root / "spec";
  (field / "attacher").Present(spec.attacher());
  ValidateAttachmentSource(spec.source(), field / "source");
  (field / "nodeName").Name(spec.node_name(), CheckDnsSubdomain);
  const storage::v1::VolumeAttachmentStatus& status = attachment.status();
  ValidateDriverDataSize(status.attachment_metadata(), root / "status" / "attachmentMetadata");
  ValidateVolumeError(status.attach_error(), root / "status" / "attachError");
  ValidateVolumeError(status.detach_error(), root / "status" / "detachError");
  if (old != nullptr) {
    field.Immutable(spec, old->spec());
    return;
  }
  // An older version of the API took any names, so only a new attachment's are judged.
  rules::ValidateCsiDriverName(spec.attacher(), field / "attacher");
  if (spec.source().has_persistent_volume_name()) {
    (field / "source" / "persistentVolumeName")
        .Name(spec.source().persistent_volume_name(), CheckDnsSubdomain);
  }
}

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

ResourceDefinition DefineVolumeAttachments() {
  ResourceDefinition definition = Resource<VolumeAttachment>{
      .style = ResourceStyle::kBuiltin,
      .require_version = true,
      .return_deleted = true,
      .write = {.validate = ValidateAttachment},
      .status = {.prepare = DropErrorCodes, .validate = ValidateAttachment},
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
  return definition;
}

}  // namespace keelson::resources
