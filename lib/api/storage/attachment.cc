// SPDX-License-Identifier: Apache-2.0
#include "api/core/persistent_volume.h"
#include "api/rules/names.h"
#include "api/storage/storage.h"

namespace keelson::rules {
namespace {

void ValidateAttachmentSource(const storage::v1::VolumeAttachmentSource& source,
                              const Field& field) {
  constexpr std::string_view kOne = "needs one of persistentVolumeName and inlineVolumeSpec";
  const Field name = field / "persistentVolumeName";
  if (source.has_persistent_volume_name()) {
    name.Name(source.persistent_volume_name(), CheckDnsSubdomain);
    if (source.has_inline_volume_spec()) return field.Forbidden(kOne);
    name.Present(source.persistent_volume_name());
  } else if (source.has_inline_volume_spec()) {
    ValidateInlineVolumeSpec(source.inline_volume_spec(), field / "inlineVolumeSpec");
  } else {
    field.Required(kOne);
  }
}

}  // namespace

void ValidateAttachment(const storage::v1::VolumeAttachment& attachment,
                        const storage::v1::VolumeAttachment* old, const Field& root) {
  const storage::v1::VolumeAttachmentSpec& spec = attachment.spec();
  const Field field = root / "spec";
  ValidateCsiDriverName(spec.attacher(), field / "attacher");
  ValidateAttachmentSource(spec.source(), field / "source");
  (field / "nodeName").Name(spec.node_name(), CheckDnsSubdomain);
  if (old != nullptr) field.Immutable(spec, old->spec());
}

void ValidateAttachmentStatus(const storage::v1::VolumeAttachment& attachment,
                              const storage::v1::VolumeAttachment*, const Field& root) {
  constexpr std::size_t kMaxMessage = 1024;
  const storage::v1::VolumeAttachmentStatus& status = attachment.status();
  const Field field = root / "status";
  ValidateDriverDataSize(status.attachment_metadata(), field / "attachmentMetadata");
  (field / "attachError" / "message").MaxLength(status.attach_error().message(), kMaxMessage);
  (field / "detachError" / "message").MaxLength(status.detach_error().message(), kMaxMessage);
}

}  // namespace keelson::rules
