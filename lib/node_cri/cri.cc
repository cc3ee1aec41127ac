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
#include "node_cri/calls.h"
#include "node_cri/labels.h"
#include "node_cri/logs.h"
#include "node_cri/probes.h"
#include "node_cri/processes.h"
#include "node_cri/replies.h"
#include "node_cri/specs.h"

namespace keelson::node {
namespace {

using cri::IdMessage;
using cri::UnlessGone;

cri::ImageRequest ImageMessage(const std::string& name) {
  cri::ImageRequest message;
  message.mutable_image()->set_id(name);
  return message;
}

class CriRuntime final : public ContainerRuntime {
 public:
  CriRuntime(CriRuntimeOptions options, const std::string& target)
      : options_(std::move(options)), calls_(options_, target) {}

  absl::StatusOr<RuntimeInfo> Info(const Context& ctx) override {
    KEELSON_ASSIGN_OR_RETURN(const auto version,
                             calls_.Ask<cri::VersionReply>(ctx, KEELSON_CRI_RUNTIME("Version")));
    KEELSON_ASSIGN_OR_RETURN(const cri::StatusReply status, AskStatus(ctx));
    return cri::ToInfo(version, status);
  }

  absl::StatusOr<std::vector<PodState>> ListPods(const Context& ctx) override {
    KEELSON_ASSIGN_OR_RETURN(std::vector<PodState> pods, ListOwn(ctx, {}));
    logs_.Rotate(ctx, pods);
    return pods;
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
    cri::ListContainersRequest request;
    request.mutable_filter()->set_sandbox_id(id);
    cri::AddPair(*request.mutable_filter()->mutable_labels(), cri::kOwnerLabel, options_.owner);
    KEELSON_ASSIGN_OR_RETURN(
        const auto inside,
        calls_.Ask<cri::ListContainersReply>(ctx, KEELSON_CRI_RUNTIME("ListContainers"), request));
    for (const cri::ListContainersReply::Item& item : inside.items()) {
      if (item.sandbox_id() == id) KEELSON_RETURN_IF_ERROR(logs_.Remove(ctx, item.id()));
    }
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
    KEELSON_RETURN_IF_ERROR(logs_.Prepare(ctx, id));
    return calls_.Ask(ctx, KEELSON_CRI_RUNTIME("StartContainer"), IdMessage(id)).status();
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
    auto call = calls_.channel().Send(ctx.WithTimeout(options_.timeout), kMethod, request);
    if (!call.ok()) return calls_.Explain(call.status());
    const std::lock_guard lock(mutex_);
    stopping_[id] = *std::move(call);
    return absl::OkStatus();
  }

  absl::Status RemoveContainer(const Context& ctx, const std::string& id) override {
    KEELSON_RETURN_IF_ERROR(logs_.Remove(ctx, id));
    return End(ctx, KEELSON_CRI_RUNTIME("RemoveContainer"), IdMessage(id));
  }

  absl::StatusOr<ProbeResult> RunProbe(const Context& ctx, const std::string& id,
                                       const Probe& probe) override {
    if (probe.method != Probe::Method::kExec) return ProbeOverNetwork(ctx, probe);
    return cri::ProbeByCommand(ctx, calls_, id, probe);
  }

  absl::Status ReadLog(const Context& ctx, const std::string& id, const LogQuery& query,
                       const LogSink& sink) override {
    return logs_.Read(ctx, id, query, sink);
  }

  absl::StatusOr<int> Exec(const Context& ctx, const std::string& id,
                           const std::vector<std::string>& command,
                           ProcessStreams& streams) override {
    return cri::Exec(ctx, calls_, id, command, streams);
  }

  absl::Status Attach(const Context& ctx, const std::string& id, ProcessStreams& streams) override {
    return cri::Attach(ctx, calls_, id, streams);
  }

  absl::Status ForwardPort(const Context& ctx, const std::string& sandbox_id, std::uint16_t port,
                           http::Duplex& caller) override {
    return cri::ForwardPort(ctx, calls_, sandbox_id, port, caller);
  }

  absl::StatusOr<Image> FindImage(const Context& ctx, const std::string& name) override {
    KEELSON_ASSIGN_OR_RETURN(
        const auto reply,
        calls_.Ask<cri::ImagesReply>(ctx, KEELSON_CRI_IMAGES("ImageStatus"), ImageMessage(name)));
    if (!reply.items().empty()) return cri::ToImage(reply.items(0));
    return absl::NotFoundError(Cat("the image ", Quote(name), " is not on this node"));
  }

  absl::Status PullImage(const Context& ctx, const std::string& name) override {
    cri::Id reply;
    return calls_.Explain(
        calls_.channel().Call(ctx, KEELSON_CRI_IMAGES("PullImage"), ImageMessage(name), reply));
  }

  absl::StatusOr<std::vector<Image>> ListImages(const Context& ctx) override {
    KEELSON_ASSIGN_OR_RETURN(const auto reply,
                             calls_.Ask<cri::ImagesReply>(ctx, KEELSON_CRI_IMAGES("ListImages")));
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
    KEELSON_ASSIGN_OR_RETURN(const auto reply, calls_.Ask<cri::ImageFileSystemsReply>(
                                                   ctx, KEELSON_CRI_IMAGES("ImageFsInfo")));
    if (reply.items().empty()) return absl::InternalError("the runtime names no image file system");
    const std::string& path = reply.items(0).mount_point().id();
    struct statvfs facts{};
    if (::statvfs(path.c_str(), &facts) != 0) return LastFileError("measure", path);
    return FileSystemUsage{facts.f_blocks * facts.f_frsize, facts.f_bavail * facts.f_frsize};
  }

 private:
  absl::StatusOr<cri::StatusReply> AskStatus(const Context& ctx) {
    cri::StatusRequest request;
    request.set_verbose(true);
    return calls_.Ask<cri::StatusReply>(ctx, KEELSON_CRI_RUNTIME("Status"), request);
  }

  // Asked each time, because the runtime may have started again with other settings.
  absl::StatusOr<bool> UsesSystemd(const Context& ctx) {
    const auto config = calls_.Ask<cri::ConfigReply>(ctx, KEELSON_CRI_RUNTIME("RuntimeConfig"));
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
    KEELSON_ASSIGN_OR_RETURN(const cri::Id made, calls_.Ask(ctx, method, request));
    return made.id();
  }

  absl::Status End(const Context& ctx, const char* method, const rpc::WireMessage& request) {
    return UnlessGone(calls_.Ask(ctx, method, request).status());
  }

  absl::StatusOr<std::vector<PodState>> ListOwn(const Context& ctx, cri::Pairs labels) {
    cri::AddPair(labels, cri::kOwnerLabel, options_.owner);
    cri::ListSandboxesRequest of_sandboxes;
    *of_sandboxes.mutable_filter()->mutable_labels() = labels;
    KEELSON_ASSIGN_OR_RETURN(const auto sandboxes,
                             calls_.Ask<cri::ListSandboxesReply>(
                                 ctx, KEELSON_CRI_RUNTIME("ListPodSandbox"), of_sandboxes));
    KEELSON_ASSIGN_OR_RETURN(const auto containers, ListContainers(ctx, labels));
    return cri::ToPods(sandboxes, containers);
  }

  absl::StatusOr<cri::ListContainersReply> ListContainers(const Context& ctx,
                                                          const cri::Pairs& labels) {
    cri::ListContainersRequest request;
    *request.mutable_filter()->mutable_labels() = labels;
    return calls_.Ask<cri::ListContainersReply>(ctx, KEELSON_CRI_RUNTIME("ListContainers"),
                                                request);
  }

  // Completes each of `states`, and drops those that have gone since they were listed.
  template <typename Reply, typename State>
  absl::Status Detail(const Context& ctx, const char* method, std::vector<State>& states) {
    for (State& state : std::exchange(states, {})) {
      const absl::StatusOr<Reply> reply = calls_.Ask<Reply>(ctx, method, IdMessage(state.id));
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
  cri::Calls calls_;
  cri::Logs logs_{options_, calls_};
  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<rpc::PendingCall>> stopping_;  // By container.
};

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
  if (options.log_file_bytes <= 0) {
    return absl::InvalidArgumentError("the size of a log file must be positive");
  }
  std::string target = "unix://";
  http::AppendEscaped(target, path, "/");
  return std::make_shared<CriRuntime>(std::move(options), target);
}

}  // namespace keelson::node
