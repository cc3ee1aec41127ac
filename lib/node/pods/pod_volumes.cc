// SPDX-License-Identifier: Apache-2.0
#include "node/pods/pod_volumes.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "node/backoff.h"
#include "node/volumes/downward_files.h"
#include "node/volumes/volume.h"

namespace keelson::node {
namespace {

// Real time. A server that does not answer must not keep a worker from the pods that run.
constexpr absl::Duration kRefreshTimeout = absl::Seconds(10);

VolumeRequest RequestFor(const Pass& pass, const core::v1::Volume& volume) {
  return {pass.pod, volume, pass.machine.cluster().client, pass.machine.capacity()};
}

absl::StatusOr<std::string> SubPathOf(const Pass& pass, const core::v1::VolumeMount& mount,
                                      const Environment& environment, const std::string& name) {
  std::string sub_path = mount.sub_path();
  if (sub_path.empty()) {
    KEELSON_ASSIGN_OR_RETURN(sub_path, ExpandVariables(mount.sub_path_expr(), environment));
  }
  for (const core::v1::Volume& volume : pass.pod.spec().volumes()) {
    if (volume.name() != mount.name()) continue;
    return PluginFor(pass.machine.options().volumes, volume)
        ->SetUpSubPath(pass.ctx, RequestFor(pass, volume), sub_path, name);
  }
  return absl::NotFoundError(Cat("the pod has no volume ", Quote(mount.name())));
}

}  // namespace

absl::Status PodVolumes::SetUp(Pass& pass) {
  NoteMetadata(pass.pod);
  for (const core::v1::Volume& volume : pass.pod.spec().volumes()) {
    if (!held_[volume.name()].volume) KEELSON_RETURN_IF_ERROR(Prepare(pass, volume));
  }
  return absl::OkStatus();
}

void PodVolumes::Refresh(Pass& pass) {
  NoteMetadata(pass.pod);
  for (const core::v1::Volume& volume : pass.pod.spec().volumes()) {
    Held& held = held_[volume.name()];
    if (pass.now >= held.due) {
      if (const absl::Status status = Prepare(pass, volume); !status.ok()) {
        held.due = pass.machine.cluster().Now() + kQuickBackoff.max;
        pass.Warn("FailedMount", ToStd(status.message()));
      }
    }
    pass.WakeAt(held.due);
  }
}

absl::StatusOr<std::vector<Mount>> PodVolumes::MountsOf(const Pass& pass,
                                                        const Container& container,
                                                        const Environment& environment) const {
  std::vector<Mount> mounts;
  for (const core::v1::VolumeMount& mount : container.volume_mounts()) {
    const auto held = held_.find(mount.name());
    if (held == held_.end() || !held->second.volume) continue;
    const PreparedVolume& volume = *held->second.volume;
    std::string path = volume.path;
    if (!mount.sub_path().empty() || !mount.sub_path_expr().empty()) {
      KEELSON_ASSIGN_OR_RETURN(
          path, SubPathOf(pass, mount, environment, Cat(container.name(), ".", mounts.size())));
    }
    const char* const root = mount.mount_path().starts_with('/') ? "" : "/";
    mounts.push_back(
        {std::move(path), root + mount.mount_path(), mount.read_only() || volume.read_only});
  }
  return mounts;
}

absl::Status PodVolumes::Prepare(Pass& pass, const core::v1::Volume& volume) {
  Held& held = held_[volume.name()];
  const Context ctx = held.volume ? pass.ctx.WithTimeout(kRefreshTimeout) : pass.ctx;
  KEELSON_ASSIGN_OR_RETURN(
      held.volume, PrepareVolume(ctx, pass.machine.options().volumes, RequestFor(pass, volume)));
  held.due = pass.now + std::max(held.volume->refresh_after, absl::Seconds(1));
  return absl::OkStatus();
}

void PodVolumes::NoteMetadata(const Pod& pod) {
  std::string metadata =
      Cat(FormatPairs(pod.metadata().labels()), "\n\n", FormatPairs(pod.metadata().annotations()));
  if (metadata == metadata_) return;
  metadata_ = std::move(metadata);
  for (auto& [name, held] : held_) {
    if (held.due != absl::InfiniteFuture()) held.due = absl::InfinitePast();
  }
}

}  // namespace keelson::node
