// SPDX-License-Identifier: Apache-2.0
#include "node/volumes/volume.h"

#include "base/strings.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/base/status_macros.h"

namespace keelson::node {
namespace {

// Such as "configMap".
std::string VolumeTypeName(const core::v1::VolumeSource& source) {
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  source.GetReflection()->ListFields(source, &fields);
  return fields.empty() ? "unknown" : std::string(fields.front()->camelcase_name());
}

}  // namespace

absl::StatusOr<std::string> VolumePlugin::SetUp(const Context& /*ctx*/,
                                                const std::string& /*pod_uid*/,
                                                const core::v1::Volume& /*volume*/) {
  return absl::UnimplementedError("this plug-in sets up a volume only through Prepare");
}

absl::StatusOr<PreparedVolume> VolumePlugin::Prepare(const Context& ctx,
                                                     const VolumeRequest& request) {
  KEELSON_ASSIGN_OR_RETURN(std::string path,
                           SetUp(ctx, request.pod.metadata().uid(), request.volume));
  return PreparedVolume{.path = std::move(path)};
}

absl::StatusOr<std::string> VolumePlugin::SetUpSubPath(const Context& /*ctx*/,
                                                       const VolumeRequest& /*request*/,
                                                       const std::string& /*sub_path*/,
                                                       const std::string& /*mount*/) {
  return absl::UnimplementedError("this plug-in mounts only whole volumes");
}

VolumePlugin* PluginFor(const VolumePlugins& plugins, const core::v1::Volume& volume) {
  for (const auto& plugin : plugins) {
    if (plugin->Handles(volume)) return plugin.get();
  }
  return nullptr;
}

absl::StatusOr<PreparedVolume> PrepareVolume(const Context& ctx, const VolumePlugins& plugins,
                                             const VolumeRequest& request) {
  VolumePlugin* plugin = PluginFor(plugins, request.volume);
  absl::StatusOr<PreparedVolume> prepared =
      plugin != nullptr
          ? plugin->Prepare(ctx, request)
          : absl::UnimplementedError(Cat("this node has no plug-in for the type ",
                                         VolumeTypeName(request.volume.volume_source())));
  if (prepared.ok()) return prepared;
  return absl::Status(prepared.status().code(), Cat("volume ", Quote(request.volume.name()), ": ",
                                                    prepared.status().message()));
}

absl::Status TearDownVolumes(const Context& ctx, const VolumePlugins& plugins,
                             const std::string& pod_uid) {
  absl::Status first;
  for (const auto& plugin : plugins) first.Update(plugin->TearDown(ctx, pod_uid));
  return first;
}

absl::StatusOr<std::set<std::string>> ListPodsWithVolumes(const Context& ctx,
                                                          const VolumePlugins& plugins) {
  std::set<std::string> uids;
  for (const auto& plugin : plugins) {
    KEELSON_ASSIGN_OR_RETURN(std::set<std::string> more, plugin->ListPods(ctx));
    uids.merge(more);
  }
  return uids;
}

}  // namespace keelson::node
