// SPDX-License-Identifier: Apache-2.0
#include <cstdint>
#include <limits>

#include "api/core/persistent_volume.h"
#include "api/storage/storage.h"
#include "keelson/rules/names.h"

namespace keelson::rules {
namespace {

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

}  // namespace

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
  ValidateCsiDriverName(spec.attacher(), field / "attacher");
  if (spec.source().has_persistent_volume_name()) {
    (field / "source" / "persistentVolumeName")
        .Name(spec.source().persistent_volume_name(), CheckDnsSubdomain);
  }
}

}  // namespace keelson::rules
