// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "base/activity.h"
#include "base/random.h"
#include "base/strings.h"
#include "keelson/admission/optional.h"
#include "keelson/admission/plugin.h"
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/server/lookup.h"

namespace keelson::admission {
namespace {

using Account = core::v1::ServiceAccount;
using core::v1::Pod;
using core::v1::PodSpec;

constexpr char kTokenVolumePrefix[] = "kube-api-access-";
constexpr char kTokenMountPath[] = "/var/run/secrets/kubernetes.io/serviceaccount";

void FillTokenVolume(core::v1::ProjectedVolumeSource& volume) {
  volume.set_default_mode(0644);
  auto& token = *volume.add_sources()->mutable_service_account_token();
  token.set_path("token");
  token.set_expiration_seconds(3607);

  auto& authority = *volume.add_sources()->mutable_config_map();
  authority.mutable_local_object_reference()->set_name("kube-root-ca.crt");
  auto& certificate = *authority.add_items();
  certificate.set_key("ca.crt");
  certificate.set_path("ca.crt");

  auto& place = *volume.add_sources()->mutable_downward_api()->add_items();
  place.set_path("namespace");
  place.mutable_field_ref()->set_api_version("v1");
  place.mutable_field_ref()->set_field_path("metadata.namespace");
}

void MountToken(PodSpec& spec) {
  const auto own = std::ranges::find_if(spec.volumes(), [](const core::v1::Volume& volume) {
    return volume.name().starts_with(kTokenVolumePrefix);
  });
  const bool has_volume = own != spec.volumes().end();
  const std::string name = has_volume ? own->name() : kTokenVolumePrefix + RandomSuffix();
  bool mounted = false;
  for (auto* containers : {spec.mutable_init_containers(), spec.mutable_containers()}) {
    for (core::v1::Container& container : *containers) {
      if (std::ranges::count(container.volume_mounts(), kTokenMountPath,
                             &core::v1::VolumeMount::mount_path) > 0) {
        continue;
      }
      core::v1::VolumeMount& mount = *container.add_volume_mounts();
      mount.set_name(name);
      mount.set_read_only(true);
      mount.set_mount_path(kTokenMountPath);
      mounted = true;
    }
  }
  if (has_volume || !mounted) return;
  core::v1::Volume& volume = *spec.add_volumes();
  volume.set_name(name);
  FillTokenVolume(*volume.mutable_volume_source()->mutable_projected());
}

bool WantsToken(const PodSpec& spec, const Account& account) {
  if (spec.has_automount_service_account_token()) return spec.automount_service_account_token();
  return !account.has_automount_service_account_token() ||
         account.automount_service_account_token();
}

template <typename Container>
void NoteSecretsInEnvironment(const Container& container, std::vector<std::string>& names) {
  for (const core::v1::EnvVar& variable : container.env()) {
    if (!variable.value_from().has_secret_key_ref()) continue;
    names.push_back(variable.value_from().secret_key_ref().local_object_reference().name());
  }
  for (const core::v1::EnvFromSource& source : container.env_from()) {
    if (!source.has_secret_ref()) continue;
    names.push_back(source.secret_ref().local_object_reference().name());
  }
}

std::vector<std::string> MountedSecrets(const PodSpec& spec) {
  std::vector<std::string> names;
  for (const core::v1::Volume& volume : spec.volumes()) {
    if (!volume.volume_source().has_secret()) continue;
    names.push_back(volume.volume_source().secret().secret_name());
  }
  for (const auto& each : spec.init_containers()) NoteSecretsInEnvironment(each, names);
  for (const auto& each : spec.containers()) NoteSecretsInEnvironment(each, names);
  for (const auto& each : spec.ephemeral_containers()) {
    NoteSecretsInEnvironment(each.ephemeral_container_common(), names);
  }
  return names;
}

// Empty unless the account keeps its pods to the Secrets that it lists, and the pod has another.
std::string UnlistedSecret(const PodSpec& spec, const Account& account) {
  const StringMap& annotations = account.metadata().annotations();
  const auto setting = annotations.find("kubernetes.io/enforce-mountable-secrets");
  bool enforced = false;
  if (setting == annotations.end() || !absl::SimpleAtob(setting->second, &enforced) || !enforced) {
    return "";
  }
  const auto complain = [&](const std::string& name, std::string_view what) {
    return Cat(Quote(Abbreviate(name)), " is not allowed because service account ",
               account.metadata().name(), " does not reference that ", what);
  };
  for (const std::string& name : MountedSecrets(spec)) {
    if (std::ranges::count(account.secrets(), name, &core::v1::ObjectReference::name) == 0) {
      return complain(name, "secret");
    }
  }
  for (const core::v1::LocalObjectReference& pull : spec.image_pull_secrets()) {
    if (std::ranges::count(account.image_pull_secrets(), pull.name(),
                           &core::v1::LocalObjectReference::name) == 0) {
      return complain(pull.name(), "imagePullSecret");
    }
  }
  return "";
}

bool IsMirror(const Pod& pod) {
  return pod.metadata().annotations().contains("kubernetes.io/config.mirror");
}

bool DriverTakesSecret(const core::v1::VolumeSource& source) {
  return source.csi().has_node_publish_secret_ref() || source.iscsi().has_secret_ref() ||
         source.rbd().has_secret_ref() || source.flex_volume().has_secret_ref() ||
         source.cinder().has_secret_ref() || source.cephfs().has_secret_ref() ||
         source.scale_io().has_secret_ref() || source.storageos().has_secret_ref() ||
         !source.azure_file().secret_name().empty();
}

// A kubelet made the pod from a file, so it has no right to what is in the API.
std::string_view MirrorProblem(const PodSpec& spec) {
  if (!spec.service_account_name().empty())
    return "a mirror pod may not reference service accounts";
  bool has_secrets = !MountedSecrets(spec).empty() || !spec.image_pull_secrets().empty();
  for (const core::v1::Volume& volume : spec.volumes()) {
    has_secrets |= DriverTakesSecret(volume.volume_source());
    for (const auto& source : volume.volume_source().projected().sources()) {
      if (source.has_service_account_token()) {
        return "a mirror pod may not use ServiceAccountToken volume projections";
      }
      has_secrets |= source.has_secret();
    }
  }
  return has_secrets ? "a mirror pod may not reference secrets" : "";
}

class ServiceAccountPlugin final : public Admission {
 public:
  explicit ServiceAccountPlugin(std::shared_ptr<Store> accounts) : accounts_(std::move(accounts)) {}

  absl::Status Mutate(const AdmissionRequest& request, Object& object) override {
    if (request.old != nullptr || !IsFor(request, "pods")) return absl::OkStatus();
    Pod& pod = object.As<Pod>();
    if (IsMirror(pod)) return Validate(request, &object);
    PodSpec& spec = *pod.mutable_spec();
    if (spec.service_account_name().empty()) {
      spec.set_service_account_name("default");
      spec.set_service_account("default");
    }
    if (spec.service_account_name() == "default") AwaitDefaultAccount(request);
    return WithAccount(request, object, [&](const Account& account) {
      if (WantsToken(spec, account)) MountToken(spec);
      if (spec.image_pull_secrets().empty()) {
        *spec.mutable_image_pull_secrets() = account.image_pull_secrets();
      }
      return absl::OkStatus();
    });
  }

  absl::Status Validate(const AdmissionRequest& request, const Object* object) override {
    const Pod* pod = object == nullptr ? nullptr : object->TryAs<Pod>();
    if (pod == nullptr ||
        (request.old != nullptr && request.subresource != "ephemeralcontainers")) {
      return absl::OkStatus();
    }
    const auto judge = [&](std::string_view problem) {
      return problem.empty() ? absl::OkStatus() : Refuse(request, *object, problem);
    };
    if (IsMirror(*pod)) return judge(MirrorProblem(pod->spec()));
    return WithAccount(request, *object, [&](const Account& account) {
      return judge(UnlistedSecret(pod->spec(), account));
    });
  }

 private:
  // A new namespace gets it from a controller, in a moment.
  void AwaitDefaultAccount(const AdmissionRequest& request) {
    const Activity::SleepsAre working(Activity::Sleep::kWork);
    const Context ctx = request.call.ctx.WithTimeout(absl::Seconds(2));
    for (absl::Duration pause = absl::Microseconds(100);; pause *= 1.5) {
      const auto found = accounts_.Find(ctx, {request.call.namespace_, "default"});
      if (!found.ok() || *found != nullptr || !ctx.Sleep(pause).ok()) return;
    }
  }

  absl::Status WithAccount(const AdmissionRequest& request, const Object& pod,
                           absl::FunctionRef<absl::Status(const Account&)> use) {
    const ObjectKey key{request.call.namespace_, pod.As<Pod>().spec().service_account_name()};
    return accounts_.WithOne(request.call.ctx, key, [&](const Object* found) {
      if (found != nullptr) return use(found->As<Account>());
      const std::string name = Abbreviate(key.name);
      return Refuse(request, pod,
                    Cat("error looking up service account ", key.namespace_, "/", name,
                        ": serviceaccount ", Quote(name), " not found"));
    });
  }

  Lookup accounts_;
};

}  // namespace

Extension ServiceAccount() { return PluginOver<ServiceAccountPlugin, Account>("ServiceAccount"); }

}  // namespace keelson::admission
