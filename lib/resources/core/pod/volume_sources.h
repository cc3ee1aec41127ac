// SPDX-License-Identifier: Apache-2.0
//
// The volume sources that point at storage outside the cluster's API. `field` is the source.
#pragma once

#include <string_view>

#include "keelson/api/core/v1/volume.pb.h"
#include "resources/vocabulary.h"

namespace keelson::resources {

// Whether a step of the path is "..".
bool HasBacksteps(std::string_view path);
// It has none.
void ValidateNoBacksteps(std::string_view path, const Field& field);
// Likewise, and it is relative.
void ValidateDescendingPath(std::string_view path, const Field& field);
// Likewise, and it can name a file that Kubernetes writes into a volume.
void ValidateVolumeFilePath(std::string_view path, const Field& field);
NameProblems CheckIscsiNodeName(std::string_view name);
void ValidateFlexOptions(const StringMap& options, const Field& field);

void ValidateAwsDisk(const core::v1::AWSElasticBlockStoreVolumeSource& source, const Field& field);
void ValidateAzureDisk(const core::v1::AzureDiskVolumeSource& source, const Field& field);
void ValidateAzureFile(const core::v1::AzureFileVolumeSource& source, const Field& field);
void ValidateCinder(const core::v1::CinderVolumeSource& source, const Field& field);
void ValidateFibreChannel(const core::v1::FCVolumeSource& source, const Field& field);
void ValidateFlex(const core::v1::FlexVolumeSource& source, const Field& field);
void ValidateFlocker(const core::v1::FlockerVolumeSource& source, const Field& field);
void ValidateGceDisk(const core::v1::GCEPersistentDiskVolumeSource& source, const Field& field);
void ValidateGitRepo(const core::v1::GitRepoVolumeSource& source, const Field& field);
void ValidateGlusterfs(const core::v1::GlusterfsVolumeSource& source, const Field& field);
void ValidateHostPath(const core::v1::HostPathVolumeSource& source, const Field& field);
void ValidateInlineCsi(const core::v1::CSIVolumeSource& source, const Field& field);
void ValidateIscsi(const core::v1::ISCSIVolumeSource& source, const Field& field);
void ValidateNfs(const core::v1::NFSVolumeSource& source, const Field& field);
void ValidatePhoton(const core::v1::PhotonPersistentDiskVolumeSource& source, const Field& field);
void ValidatePortworx(const core::v1::PortworxVolumeSource& source, const Field& field);
void ValidateQuobyte(const core::v1::QuobyteVolumeSource& source, const Field& field);
void ValidateRbd(const core::v1::RBDVolumeSource& source, const Field& field);
void ValidateScaleIo(const core::v1::ScaleIOVolumeSource& source, const Field& field);
void ValidateStorageOs(const core::v1::StorageOSVolumeSource& source, const Field& field);
void ValidateVsphere(const core::v1::VsphereVirtualDiskVolumeSource& source, const Field& field);

}  // namespace keelson::resources
