// SPDX-License-Identifier: Apache-2.0
//
// What is allowed in a pod's volumes but is deprecated, or hides one file behind another.
#include <algorithm>
#include <vector>

#include "base/strings.h"
#include "resources/core/pod/topics.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

// A file of a volume, and where a projection takes it from.
struct VolumeFile {
  // With a slash after it, so that it sorts right before those that it hides.
  std::string path;
  std::string origin;

  std::string Describe() const {
    return Cat(Quote(Abbreviate(path.substr(0, path.size() - 1))),
               origin.empty() ? "" : Cat(" (", origin, ")"));
  }
};

// Of a VolumeSource or a VolumeProjection.
template <typename Source>
std::string DescribeFileSource(const Source& source, const std::string& secret) {
  if (source.has_secret()) return Cat("Secret ", Quote(Abbreviate(secret)));
  if (source.has_downward_api()) return "DownwardAPI";
  if (!source.has_config_map()) return "";
  return Cat("ConfigMap ", Quote(Abbreviate(source.config_map().local_object_reference().name())));
}

void WarnOfOverlappingFiles(const core::v1::Volume& volume, const Field& field) {
  const core::v1::VolumeSource& whole = volume.volume_source();
  const auto caution = [&](std::string_view text) {
    const std::string type = whole.has_projected()
                                 ? "Projected"
                                 : DescribeFileSource(whole, whole.secret().secret_name());
    Caution(field.At({}), Cat("volume ", Quote(volume.name()), " (", type, ")", text));
  };
  std::vector<VolumeFile> files;
  const auto add = [&](const std::string& path, const std::string& origin) {
    files.push_back({Cat(path.substr(0, path.find_last_not_of('/') + 1), "/"), origin});
  };
  const auto add_items = [&](const auto& source, const std::string& origin) {
    for (const auto& item : source.config_map().items()) add(item.path(), origin);
    for (const auto& item : source.secret().items()) add(item.path(), origin);
    for (const auto& item : source.downward_api().items()) add(item.path(), origin);
  };
  add_items(whole, "");
  for (const core::v1::VolumeProjection& source : whole.projected().sources()) {
    add_items(source, DescribeFileSource(source, source.secret().local_object_reference().name()));
    if (source.has_service_account_token()) {
      add(source.service_account_token().path(), "ServiceAccountToken");
    }
    if (source.ByteSizeLong() == 0) caution(" has no sources provided");
  }
  std::ranges::sort(files, {}, &VolumeFile::path);
  for (std::size_t i = 1; i < files.size(); ++i) {
    if (!files[i].path.starts_with(files[i - 1].path)) continue;
    caution(Cat(": overlapping paths: ", files[i].Describe(), " with ", files[i - 1].Describe()));
  }
}

}  // namespace

void WarnOfVolume(const core::v1::Volume& volume, const Field& field) {
  const core::v1::VolumeSource& source = volume.volume_source();
  const auto retired = [&](bool set, std::string_view name, int deprecated, int removed) {
    if (!set) return;
    Caution(field / name,
            Cat("deprecated in v1.", deprecated, ", non-functional in v1.", removed, "+"));
  };
  retired(source.has_cephfs(), "cephfs", 28, 31);
  retired(source.has_flocker(), "flocker", 22, 25);
  retired(source.has_glusterfs(), "glusterfs", 25, 26);
  retired(source.has_photon_persistent_disk(), "photonPersistentDisk", 11, 16);
  retired(source.has_quobyte(), "quobyte", 22, 25);
  retired(source.has_rbd(), "rbd", 28, 31);
  retired(source.has_scale_io(), "scaleIO", 16, 22);
  retired(source.has_storageos(), "storageOS", 22, 25);
  if (source.has_git_repo()) {
    Caution(field / "gitRepo", "deprecated in v1.11, and disabled by default in v1.33+");
  }
  WarnOfOverlappingFiles(volume, field);
  if (!source.has_ephemeral()) return;
  const auto& claim = source.ephemeral().volume_claim_template().spec().resources();
  const Field resources = field / "ephemeral" / "volumeClaimTemplate" / "spec" / "resources";
  WarnOfFractionalBytes(claim.requests(), resources / "requests");
  WarnOfFractionalBytes(claim.limits(), resources / "limits");
}

}  // namespace keelson::resources
