// SPDX-License-Identifier: Apache-2.0
//
// The rules of storage.k8s.io. `old` is null for a creation.
#pragma once

#include "keelson/api/storage/v1/types.pb.h"
#include "keelson/rules/field.h"

namespace keelson::rules {

void ValidateStorageClass(const storage::v1::StorageClass& object,
                          const storage::v1::StorageClass* old, const Field& root);
void ValidateAttributesClass(const storage::v1::VolumeAttributesClass& object,
                             const storage::v1::VolumeAttributesClass* old, const Field& root);

void DefaultCsiDriver(storage::v1::CSIDriver& driver);
void ValidateCsiDriver(const storage::v1::CSIDriver& driver, const storage::v1::CSIDriver* old,
                       const Field& root);
void ValidateCsiNode(const storage::v1::CSINode& node, const storage::v1::CSINode* old,
                     const Field& root);
void ValidateCsiCapacity(const storage::v1::CSIStorageCapacity& capacity,
                         const storage::v1::CSIStorageCapacity* old, const Field& root);

// For the status too.
void ValidateAttachment(const storage::v1::VolumeAttachment& attachment,
                        const storage::v1::VolumeAttachment* old, const Field& root);

// TooLong, if the keys and values that are handed to a driver come to more than 256 KiB.
void ValidateDriverDataSize(const StringMap& data, const Field& field);

}  // namespace keelson::rules
