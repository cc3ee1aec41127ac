// SPDX-License-Identifier: Apache-2.0
#include "keelson/node_cri/cri.h"

#include <sys/statvfs.h>
#include <sys/un.h>

#include <map>
#include <mutex>
#include <set>

#include "absl/strings/strip.h"
#include "base/system/open_file.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/escape.h"
#include "keelson/rpc/channel.h"
#include "node_cri/labels.h"
#include "node_cri/replies.h"
#include "node_cri/specs.h"

namespace keelson::node {
namespace {

#define KEELSON_CRI_RUNTIME(method) "/runtime.v1.RuntimeService/" method
#define KEELSON_CRI_IMAGES(method) "/runtime.v1.ImageService/" method

cri::Id IdMessage(const std::string& id) {
  cri::Id message;
  message.set_id(id);
  return message;
}

cri::ImageRequest ImageMessage(const std::string& name) {
  cri::ImageRequest message;
  message.mutable_image()->set_id(name);
  return message;
}

absl::Status UnlessGone(const absl::Status& status) {
  return absl::IsNotFound(status) ? absl::OkStatus() : status;
}

class CriRuntime final : public ContainerRuntime {
 public:
  CriRuntime(CriRuntimeOptions options, const std::string& target)
      : options_(std::move(options)), channel_({.target = target}) {}

  absl::StatusOr<RuntimeInfo> Info(const Context& ctx) override {
    KEELSON_ASSIGN_OR_RETURN(const auto version,
                             Ask<cri::VersionReply>(ctx, KEELSON_CRI_RUNTIME("Version")));
    KEELSON_ASSIGN_OR_RETURN(const cri::StatusReply status, AskStatus(ctx));
    return cri::ToInfo(version, status);
  }

  absl::StatusOr<std::vector<PodState>> ListPods(const Context& ctx) override {
    return ListOwn(ctx, {});
  }

  absl::StatusOr<PodState> GetPod(const Context& ctx, const std::string& uid) override {
    cri::Pairs labels;
    cri::AddPair(labels, cri::kUidLabel, uid);
    KEELSON_ASSIGN_OR_RETURN(std::vector<PodState> pods, ListOwn(ctx, std::move(labels)));
    if (pods.empty()) return PodState{.pod = {.uid = uid}};
    PodState& pod = pods.front();
    KEELSON_RETURN_IF_ERROR(
        Detail<cri::SandboxReply>(ctx, KEELSON_CRI_RUNTIME("PodSandboxStatus"), pod.sandboxes));
    KEELSON_RETURN_IF_ERROR(
        Detail<cri::ContainerReply>(ctx, KEELSON_CRI_RUNTIME("ContainerStatus"), pod.containers));
    return std::move(pod);
  }

  absl::StatusOr<std::string> RunSandbox(const Context& ctx, const SandboxConfig& config) override {
    cri::RunSandboxRequest request;
    KEELSON_ASSIGN_OR_RETURN(*request.mutable_spec(), SpecOf(ctx, config));
    return Make(ctx, KEELSON_CRI_RUNTIME("RunPodSandbox"), request);
  }

  absl::Status StopSandbox(const Context& ctx, const std::string& id) override {
    return End(ctx, KEELSON_CRI_RUNTIME("StopPodSandbox"), IdMessage(id));
  }

  absl::Status RemoveSandbox(const Context& ctx, const std::string& id) override {
    return End(ctx, KEELSON_CRI_RUNTIME("RemovePodSandbox"), IdMessage(id));
  }

  absl::StatusOr<std::string> CreateContainer(const Context& ctx, const std::string& sandbox_id,
                                              const SandboxConfig& sandbox,
                                              const ContainerConfig& config) override {
    cri::CreateContainerRequest request;
    request.set_sandbox_id(sandbox_id);
    *request.mutable_spec() = cri::ToSpec(options_, sandbox, config);
    KEELSON_ASSIGN_OR_RETURN(*request.mutable_sandbox(), SpecOf(ctx, sandbox));
    return Make(ctx, KEELSON_CRI_RUNTIME("CreateContainer"), request);
  }

  absl::Status StartContainer(const Context& ctx, const std::string& id) override {
    return Ask(ctx, KEELSON_CRI_RUNTIME("StartContainer"), IdMessage(id)).status();
  }

  absl::Status StopContainer(const Context& ctx, const std::string& id,
                             absl::Duration grace) override {
    constexpr const char* kMethod = KEELSON_CRI_RUNTIME("StopContainer");
    cri::StopContainerRequest request;
    request.set_id(id);
    if (grace <= absl::ZeroDuration()) return End(ctx, kMethod, request);

    // CRI answers only when the container has gone, and drops the work of a cancelled call.
    if (IsStopping(id)) return absl::OkStatus();
    // Capped, because the runtime counts it in 64 bits of nanoseconds.
    const absl::Duration capped = std::min(grace, absl::Hours(1'000'000));
    request.set_grace_seconds(absl::ToInt64Seconds(absl::Ceil(capped, absl::Seconds(1))));
    auto call = channel_.Send(ctx.WithTimeout(options_.timeout), kMethod, request);
    if (!call.ok()) return Explain(call.status());
    const std::lock_guard lock(mutex_);
    stopping_[id] = *std::move(call);
    return absl::OkStatus();
  }

  absl::Status RemoveContainer(const Context& ctx, const std::string& id) override {
    return End(ctx, KEELSON_CRI_RUNTIME("RemoveContainer"), IdMessage(id));
  }

  absl::StatusOr<Image> FindImage(const Context& ctx, const std::string& name) override {
    KEELSON_ASSIGN_OR_RETURN(
        const auto reply,
        Ask<cri::ImagesReply>(ctx, KEELSON_CRI_IMAGES("ImageStatus"), ImageMessage(name)));
    if (!reply.items().empty()) return cri::ToImage(reply.items(0));
    return absl::NotFoundError(Cat("the image ", Quote(name), " is not on this node"));
  }

  absl::Status PullImage(const Context& ctx, const std::string& name) override {
    cri::Id reply;
    return Explain(channel_.Call(ctx, KEELSON_CRI_IMAGES("PullImage"), ImageMessage(name), reply));
  }

  absl::StatusOr<std::vector<Image>> ListImages(const Context& ctx) override {
    KEELSON_ASSIGN_OR_RETURN(const auto reply,
                             Ask<cri::ImagesReply>(ctx, KEELSON_CRI_IMAGES("ListImages")));
    KEELSON_ASSIGN_OR_RETURN(const std::set<std::string> kept, ImagesToKeep(ctx));
    std::vector<Image> images;
    for (const cri::ImagesReply::Item& item : reply.items()) {
      images.push_back(cri::ToImage(item));
      images.back().pinned |= kept.contains(item.id());
    }
    return images;
  }

  absl::Status RemoveImage(const Context& ctx, const std::string& id) override {
    return End(ctx, KEELSON_CRI_IMAGES("RemoveImage"), ImageMessage(id));
  }

  absl::StatusOr<FileSystemUsage> ImageFileSystem(const Context& ctx) override {
    KEELSON_ASSIGN_OR_RETURN(
        const auto reply, Ask<cri::ImageFileSystemsReply>(ctx, KEELSON_CRI_IMAGES("ImageFsInfo")));
    if (reply.items().empty()) return absl::InternalError("the runtime names no image file system");
    const std::string& path = reply.items(0).mount_point().id();
    struct statvfs facts{};
    if (::statvfs(path.c_str(), &facts) != 0) return LastFileError("measure", path);
    return FileSystemUsage{facts.f_blocks * facts.f_frsize, facts.f_bavail * facts.f_frsize};
  }

 private:
  absl::Status Explain(const absl::Status& status) const {
    if (!absl::IsUnavailable(status) && !absl::IsUnimplemented(status)) return status;
    return absl::UnavailableError(
        Cat("no CRI v1 runtime answers at ", Quote(options_.endpoint), ": ", status.message()));
  }

  template <typename Reply = cri::Id>
  absl::StatusOr<Reply> Ask(const Context& ctx, const char* method,
                            const rpc::WireMessage& request = cri::Id()) {
    Reply reply;
    KEELSON_RETURN_IF_ERROR(
        Explain(channel_.Call(ctx.WithTimeout(options_.timeout), method, request, reply)));
    return reply;
  }

  absl::StatusOr<cri::StatusReply> AskStatus(const Context& ctx) {
    cri::StatusRequest request;
    request.set_verbose(true);
    return Ask<cri::StatusReply>(ctx, KEELSON_CRI_RUNTIME("Status"), request);
  }

  // Asked each time, because the runtime may have started again with other settings.
  absl::StatusOr<bool> UsesSystemd(const Context& ctx) {
    const auto config = Ask<cri::ConfigReply>(ctx, KEELSON_CRI_RUNTIME("RuntimeConfig"));
    if (config.ok() && config->has_platform()) return config->platform().cgroup_driver() == 0;
    // containerd has that call from 2.0 on.
    KEELSON_ASSIGN_OR_RETURN(const cri::StatusReply status, AskStatus(ctx));
    return cri::UsesSystemd(status);
  }

  absl::StatusOr<cri::SandboxSpec> SpecOf(const Context& ctx, const SandboxConfig& sandbox) {
    cri::SandboxSpec spec = cri::ToSpec(options_, sandbox);
    KEELSON_ASSIGN_OR_RETURN(const bool systemd, UsesSystemd(ctx));
    if (systemd) spec.mutable_platform()->set_cgroup_parent(cri::SliceOf(options_.cgroup_parent));
    return spec;
  }

  absl::StatusOr<std::string> Make(const Context& ctx, const char* method,
                                   const rpc::WireMessage& request) {
    KEELSON_ASSIGN_OR_RETURN(const cri::Id made, Ask(ctx, method, request));
    return made.id();
  }

  absl::Status End(const Context& ctx, const char* method, const rpc::WireMessage& request) {
    return UnlessGone(Ask(ctx, method, request).status());
  }

  absl::StatusOr<std::vector<PodState>> ListOwn(const Context& ctx, cri::Pairs labels) {
    cri::AddPair(labels, cri::kOwnerLabel, options_.owner);
    cri::ListSandboxesRequest of_sandboxes;
    *of_sandboxes.mutable_filter()->mutable_labels() = labels;
    KEELSON_ASSIGN_OR_RETURN(
        const auto sandboxes,
        Ask<cri::ListSandboxesReply>(ctx, KEELSON_CRI_RUNTIME("ListPodSandbox"), of_sandboxes));
    KEELSON_ASSIGN_OR_RETURN(const auto containers, ListContainers(ctx, labels));
    return cri::ToPods(sandboxes, containers);
  }

  absl::StatusOr<cri::ListContainersReply> ListContainers(const Context& ctx,
                                                          const cri::Pairs& labels) {
    cri::ListContainersRequest request;
    *request.mutable_filter()->mutable_labels() = labels;
    return Ask<cri::ListContainersReply>(ctx, KEELSON_CRI_RUNTIME("ListContainers"), request);
  }

  // Completes each of `states`, and drops those that have gone since they were listed.
  template <typename Reply, typename State>
  absl::Status Detail(const Context& ctx, const char* method, std::vector<State>& states) {
    for (State& state : std::exchange(states, {})) {
      const absl::StatusOr<Reply> reply = Ask<Reply>(ctx, method, IdMessage(state.id));
      KEELSON_RETURN_IF_ERROR(UnlessGone(reply.status()));
      if (reply.ok()) cri::AddFacts(reply->facts(), states.emplace_back(std::move(state)));
    }
    return absl::OkStatus();
  }

  // containerd 1.6 does not pin the sandbox's image itself.
  absl::StatusOr<std::set<std::string>> ImagesToKeep(const Context& ctx) {
    KEELSON_ASSIGN_OR_RETURN(const RuntimeInfo info, Info(ctx));
    KEELSON_ASSIGN_OR_RETURN(const auto containers, ListContainers(ctx, {}));
    std::set<std::string> ids;
    if (!info.sandbox_image.empty()) {
      const absl::StatusOr<Image> image = FindImage(ctx, info.sandbox_image);
      KEELSON_RETURN_IF_ERROR(UnlessGone(image.status()));
      if (image.ok()) ids.insert(image->id);
    }
    for (const cri::ListContainersReply::Item& item : containers.items()) {
      const bool own = cri::ValueOf(item.labels(), cri::kOwnerLabel) == options_.owner;
      if (!own) ids.insert(item.image_id());
    }
    return ids;
  }

  bool IsStopping(const std::string& id) {
    const std::lock_guard lock(mutex_);
    std::erase_if(stopping_, [](const auto& entry) { return entry.second->Ended(); });
    return stopping_.contains(id);
  }

  const CriRuntimeOptions options_;
  rpc::Channel channel_;
  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<rpc::PendingCall>> stopping_;  // By container.
};

#undef KEELSON_CRI_RUNTIME
#undef KEELSON_CRI_IMAGES

}  // namespace

absl::StatusOr<std::shared_ptr<ContainerRuntime>> MakeCriRuntime(CriRuntimeOptions options) {
  const std::string_view path = ToStd(absl::StripPrefix(options.endpoint, "unix://"));
  if (!path.starts_with('/') || path.size() >= sizeof(sockaddr_un::sun_path) ||
      path.find('\0') != path.npos) {
    return absl::InvalidArgumentError(
        Cat("the runtime endpoint ", Quote(options.endpoint),
            " must be the absolute path of a Unix socket, of at most 107 bytes"));
  }
  if (options.owner.empty()) return absl::InvalidArgumentError("the runtime's owner is empty");
  if (!options.log_directory.empty() && !options.log_directory.starts_with('/')) {
    return absl::InvalidArgumentError(
        Cat("the log directory ", Quote(options.log_directory), " must be an absolute path"));
  }
  if (options.timeout <= absl::ZeroDuration()) {
    return absl::InvalidArgumentError("the runtime's timeout must be positive");
  }
  std::string target = "unix://";
  http::AppendEscaped(target, path, "/");
  return std::make_shared<CriRuntime>(std::move(options), target);
}

}  // namespace keelson::node
